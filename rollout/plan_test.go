package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

var everyMethod = []rollout.Method{rollout.Nominal{}, rollout.Gaussian{}, rollout.Particles{Count: 7}}

// plannedSwing is swingLoop under a random plan.
func plannedSwing(t *testing.T, delay, history int) rollout.Loop {
	loop, p := swingLoop(t, 12, 4, delay, history)
	loop.Policy, loop.Plan = p.(policy.Bounded).Limits, rollout.NewPlan(loop.State, loop.Horizon)
	random := rand.New(rand.NewPCG(3, 4))
	for _, entries := range [][]float64{loop.Plan.Gains.Data, loop.Plan.Offsets.Data} {
		for i := range entries {
			entries[i] = 0.3 * random.NormFloat64()
		}
	}
	return loop
}

func TestGradientsUnderAPlan(t *testing.T) {
	for _, method := range everyMethod {
		for memory := range 2 {
			t.Run(fmt.Sprintf("%T, delay and history %d", method, memory), func(t *testing.T) {
				loop := plannedSwing(t, memory, memory)
				gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return method.Rollout(g, loop).Total },
					loop.Plan.Gains, loop.Plan.Offsets, loop.Start.(rollout.Normal).Mean)
			})
		}
	}
}

// plannedIntegrator is x′ = x + u from x = 1, with u = −x/2, then 1, then 2 − 2x.
func plannedIntegrator(noiseStd float64) rollout.Loop {
	loop := integratorLoop(rollout.State{}, noiseStd, 1)
	loop.Plan = rollout.NewPlan(loop.State, loop.Horizon)
	copy(loop.Plan.Gains.Data, []float64{-0.5, 0, -2})
	copy(loop.Plan.Offsets.Data, []float64{0, 1, 2})
	return loop
}

func TestEachStepTakesItsOwnLaw(t *testing.T) {
	loop := plannedIntegrator(0)
	loop.Discount = 0.5
	for _, method := range everyMethod {
		path := pathOf(t, method, loop)
		reference.Near(t, fmt.Sprintf("%T: means", method), path[2].Data, []float64{0.5, 1.5, 0.5}, 1e-14)
		reference.Near(t, fmt.Sprintf("%T: total", method), path[0].Data, []float64{0.25/2 + 2.25/4 + 0.25/8}, 1e-14)
	}
}

func TestAPlanReadsTheSensors(t *testing.T) {
	for _, method := range []rollout.Method{rollout.Gaussian{}, rollout.Particles{Count: 40_000}} {
		reference.Near(t, fmt.Sprintf("%T: variances", method), pathOf(t, method, plannedIntegrator(1))[3].Data, []float64{0.25, 0.25, 4.25}, 0.03)
	}
}

func TestNominalLeavesOutAllDoubt(t *testing.T) {
	loop := integratorLoop(rollout.State{}, 2, -0.5)
	loop.Start, loop.Exploration = rollout.NewNormal([]float64{1}, []float64{3}), 1
	loop.Transition = loop.State.Differences(gauss.Sum{gauss.Select{1}, gauss.Constant{Mean: []float64{0}, Variance: []float64{5}}})
	path := pathOf(t, rollout.Nominal{}, loop)
	reference.Near(t, "costs", path[1].Data, []float64{1.0 / 4, 1.0 / 16, 1.0 / 64}, 1e-14)
	reference.Near(t, "variances", path[3].Data, []float64{0, 0, 0}, 0)
	if loop.State.Spec.Signals[0].NoiseStd != 2 {
		t.Error("it changed the caller's declaration")
	}
}

func TestAlongAndNextRetraceTheNominalPath(t *testing.T) {
	loop := plannedSwing(t, 2, 1)
	values := valuesOf(t, func(g *autodiff.Graph) []autodiff.Expr {
		path := rollout.Nominal{}.Rollout(g, loop)
		states, _, outputs := loop.Along(path)
		return []autodiff.Expr{loop.Transition.Next(loop.State.Extend(states, gauss.MeanOf(loop.Policy)(outputs))), path.Means}
	})
	reference.Near(t, "next states", values[0].Data, values[1].Data, 1e-13)
}

func TestTheCauseHoldsTheActionThatTakesEffect(t *testing.T) {
	for delay, action := range []string{"torque", "torque[-1]", "torque[-2]"} {
		s := plannedSwing(t, delay, 1).State
		if names := s.Names(s.Cause()); !slices.Equal(names, []string{"theta", "spin", action}) {
			t.Errorf("delay %d: the cause is %q", delay, names)
		}
	}
}

func TestSetMovesAPlanOnAndRepeatsItsLastLaw(t *testing.T) {
	loop := plannedIntegrator(0)
	longer, shorter := rollout.NewPlan(loop.State, 5), rollout.NewPlan(loop.State, 2)
	longer.Set(loop.Plan, 0)
	shorter.Set(loop.Plan, 0)
	loop.Plan.Set(loop.Plan, 1)
	for p, want := range map[*rollout.Plan][]float64{
		longer: {-0.5, 0, -2, -2, -2, 0, 1, 2, 2, 2}, shorter: {-0.5, 0, 0, 1}, loop.Plan: {0, -2, -2, 1, 2, 2},
	} {
		reference.Near(t, "gains and offsets", slices.Concat(p.Gains.Data, p.Offsets.Data), want, 0)
	}
}

func TestAPlanOfTheWrongSizeIsRefused(t *testing.T) {
	loop := plannedIntegrator(0.1)
	right, wider := loop.Plan, loop.State
	wider.Delay = 1
	for name, p := range map[string]*rollout.Plan{
		"too few steps":     rollout.NewPlan(loop.State, 2),
		"too many steps":    rollout.NewPlan(loop.State, 6),
		"too many features": rollout.NewPlan(wider, 3),
		"too many offsets":  {Gains: right.Gains, Offsets: rollout.NewPlan(loop.State, 6).Offsets},
		"no offsets":        {Gains: right.Gains},
		"nothing":           {},
	} {
		loop.Plan = p
		for _, method := range everyMethod {
			if err := autodiff.Try(func() { method.Rollout(autodiff.NewGraph(), loop) }); err == nil || !strings.Contains(err.Error(), "the plan") {
				t.Errorf("%s, %T: got %v", name, method, err)
			}
		}
	}
}
