package plan_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"github.com/gopilco/pilco/rollout/plan"
	"gonum.org/v1/gonum/mat"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The linear plant is x′ = Ax + Bu, which is unstable. Each step costs x′ᵀQx′ + uᵀRu.
var (
	a = mat.NewDense(3, 3, []float64{1.1, 0.2, 0, 0, 0.9, 0.3, 0.1, 0, 1})
	b = mat.NewDense(3, 2, []float64{0, 0.1, 0.5, 0, 0.2, -0.4})
	q = mat.NewDiagDense(3, []float64{1, 0.25, 4})
	r = mat.NewDiagDense(2, []float64{0.25, 1})

	first = []float64{1, -0.5, 0.3}
)

func linearLoop(horizon int) rollout.Loop {
	state := rollout.State{Spec: envs.Spec{
		Signals: []envs.Signal{{Name: "x"}, {Name: "y"}, {Name: "z"}},
		Actions: []envs.Action{{Name: "u", Lower: -9, Upper: 9}, {Name: "v", Lower: -1, Upper: 3}},
	}}
	var change mat.Dense
	change.Stack(a.T(), b.T())
	for i := range 3 {
		change.Set(i, i, change.At(i, i)-1)
	}
	return rollout.Loop{
		State: state, Start: rollout.NewNormal(first, make([]float64, 3)), Policy: gauss.Chain{}, Horizon: horizon,
		Transition: state.Differences(gauss.Linear(autodiff.FromMatrix(&change))),
		Cost:       cost.Quadratic{Width: []float64{1, 2, 0.5, 2, 1}},
	}
}

func product(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

// riccati returns the best gains u = −Kₜx of the linear plant, and the matrix of the least cost.
func riccati(q, r mat.Matrix, horizon int) (gains []*mat.Dense, toGo *mat.Dense) {
	gains, toGo = make([]*mat.Dense, horizon), mat.NewDense(3, 3, nil)
	for t := range slices.Backward(gains) {
		var p, curvature, k, closed mat.Dense
		p.Add(q, toGo)
		curvature.Add(r, product(b.T(), &p, b))
		must(0, k.Solve(&curvature, product(b.T(), &p, a)))
		closed.Sub(a, product(b, &k))
		toGo.Add(product(closed.T(), &p, &closed), product(k.T(), r, &k))
		gains[t] = &k
	}
	return gains, toGo
}

// slight settings leave the loop's own cost as all that matters, and damp the Newton steps little.
var slight = plan.Settings{Effort: 1e-10, Gentleness: 1e-3}

func TestAFewStepsOnALinearPlantGiveTheRiccatiSolution(t *testing.T) {
	const horizon = 12
	gains, toGo := riccati(q, r, horizon)
	x := mat.NewDense(3, 1, slices.Clone(first))
	least := product(x.T(), toGo, x).At(0, 0)
	var actions []float64
	for _, k := range gains {
		u := product(k, x)
		u.Scale(-1, u)
		x.Add(product(a, x), product(b, u))
		actions = append(actions, u.RawMatrix().Data...)
	}
	for _, spreads := range [][]float64{nil, {0.1, 3, 20}} {
		settings := slight
		settings.Spreads = spreads
		p := must(plan.New(linearLoop(horizon), settings))
		reference.Near(t, "cost", []float64{must(p.Improve(t.Context(), 5)).Objective}, []float64{least}, 1e-6)
		reference.Near(t, "actions", p.Actions().Data, actions, 1e-6)
	}
}

func TestEvenTheLastGainsAreThoseOfAnEndlessHorizon(t *testing.T) {
	// A gentleness of 2 is the curvature of one more square for each output and, at rest, of 0.12 for each coordinate in its spreads.
	loop := linearLoop(4)
	loop.Start = rollout.NewNormal(make([]float64, 3), make([]float64, 3))
	endless, _ := riccati(mat.NewDiagDense(3, []float64{1 + 0.12*4, 0.25 + 0.12, 4 + 0.12/4}), mat.NewDiagDense(2, []float64{0.25 + 1, 1 + 1}), 500)
	endless[0].Scale(-1, endless[0])
	p := must(plan.New(loop, plan.Settings{Effort: 1e-10, Gentleness: 2, Spreads: []float64{0.5, 1, 2}}))
	must(p.Improve(t.Context(), 1))
	for gains := range slices.Chunk(p.Plan.Gains.Data, 6) {
		reference.Near(t, "gains", gains, autodiff.FromMatrix(endless[0].T()).Data, 0.01)
	}
}

// The plant has two modes, askew to its signals so that rounding mixes them. The action reaches only the first.
func TestAnUnstableModeOutOfReachDoesNotSpoilTheGainsOfAnother(t *testing.T) {
	gains := func(growth float64) []float64 {
		state := rollout.State{Spec: envs.Spec{Signals: []envs.Signal{{Name: "x"}, {Name: "y"}}, Actions: []envs.Action{{Name: "u", Lower: -1, Upper: 1}}}}
		modes := mat.NewDense(2, 2, []float64{0.6, 0.8, -0.8, 0.6})
		var change mat.Dense
		change.Stack(product(modes.T(), mat.NewDiagDense(2, []float64{0.1, growth}), modes), modes.RowView(0).T())
		p := must(plan.New(rollout.Loop{
			State: state, Start: rollout.NewNormal(make([]float64, 2), make([]float64, 2)), Policy: gauss.Chain{}, Horizon: 20,
			Transition: state.Differences(gauss.Linear(autodiff.FromMatrix(&change))), Cost: cost.Quadratic{},
		}, plan.Settings{}))
		if _, err := p.Improve(t.Context(), 1); err != nil {
			t.Fatalf("with a growth of %v in each step: %v", growth, err)
		}
		return p.Plan.Gains.Data
	}
	want := gains(-0.5)
	if closed := 1.1 + 0.6*want[0] + 0.8*want[1]; !(math.Abs(closed) < 1) {
		t.Fatalf("beside a stable mode, the first still grows by a factor of %v", closed)
	}
	reference.Near(t, "gains", gains(1), want, 1e-3)
}

// swingStep moves a pendulum on by 0.1 s. Its motor can hold half its weight.
func swingStep(theta, spin, torque float64) (float64, float64) {
	spin += 0.1 * (5*torque - 10*math.Sin(theta))
	return theta + 0.1*spin, spin
}

func swingLoop(horizon int) rollout.Loop {
	state := rollout.State{Spec: envs.Spec{
		Signals: []envs.Signal{{Name: "theta", Angle: true, NoiseStd: 0.01}, {Name: "spin", RateOf: "theta", NoiseStd: 0.01}},
		Actions: []envs.Action{{Name: "torque", Lower: -1, Upper: 1}},
	}}
	// From spin, sin θ, cos θ and the torque.
	changes := autodiff.FromRows([][]float64{{0.1, 0}, {-0.1, -1}, {0, 0}, {0.05, 0.5}})
	return rollout.Loop{
		State: state, Start: rollout.NewNormal([]float64{0.1, 0}, []float64{0.02, 0.02}), Horizon: horizon,
		Policy:     gauss.Chain{policy.Clip, policy.Squash{Lower: []float64{-1}, Upper: []float64{1}}},
		Transition: state.Differences(gauss.Linear(changes)),
		Cost:       gauss.Chain{gauss.SinCos(0), cost.Quadratic{Target: []float64{0, -1}}},
	}
}

func TestAPendulumIsSwungUpAndTheGainsHoldItToThePlan(t *testing.T) {
	const horizon = 40
	loop := swingLoop(horizon)
	p := must(plan.New(loop, plan.Settings{Weights: plan.Ramp(horizon, 10, 100), Stillness: []float64{0, 10}}))
	must(p.Improve(t.Context(), 100))
	for _, start := range [][2]float64{{0.1, 0}, {0.2, 0.1}, {0, -0.2}} {
		theta, spin := start[0], start[1]
		for step := range 3 * horizon { // the last law goes on
			k := min(step, horizon-1)
			gains := p.Plan.Gains.Data[3*k:]
			v := gains[0]*spin + gains[1]*math.Sin(theta) + gains[2]*math.Cos(theta) + p.Plan.Offsets.Data[k]
			v = min(max(v, -math.Pi/2), math.Pi/2)
			theta, spin = swingStep(theta, spin, (9*math.Sin(v)+math.Sin(3*v))/8)
			if miss := math.Remainder(theta-math.Pi, 2*math.Pi); k == horizon-1 && !(math.Abs(miss) < 0.1) {
				t.Fatalf("from %v, it is %.3f from the top at step %d", start, miss, step+1)
			}
		}
	}
}

// With x′ = 1 + u + σuε at the cost x′², the best action is −1/(1 + σ²).
func TestDoubtAboutAnActionMakesThePlanUseLessOfIt(t *testing.T) {
	state := rollout.State{Spec: envs.Spec{Signals: []envs.Signal{{Name: "x"}}, Actions: []envs.Action{{Name: "u", Lower: -1, Upper: 1}}}}
	loop := rollout.Loop{
		State: state, Start: rollout.Marginals{{Mean: 1}}, Policy: gauss.Chain{}, Horizon: 1, Cost: gauss.Chain{gauss.Select{0}, cost.Quadratic{}},
		Transition: state.Differences(gauss.NoisyFunc(func(x autodiff.Expr) (mean, variance autodiff.Expr) {
			return x.Col(1), x.Col(1).Square().Scale(0.5).Shift(1e-9)
		})),
	}
	for _, c := range []struct {
		method       rollout.Method
		want, within float64
	}{{nil, -1, 1e-6}, {rollout.Gaussian{}, -2.0 / 3, 0.01}, {rollout.Particles{Count: 8000}, -2.0 / 3, 0.03}} {
		settings := slight
		settings.Method = c.method
		p := must(plan.New(loop, settings))
		must(p.Improve(t.Context(), 20))
		reference.Near(t, fmt.Sprintf("the action by %T", c.method), p.Actions().Data, []float64{c.want}, c.within)
	}
}

func TestTheObjectiveByHand(t *testing.T) {
	loop := swingLoop(2)
	loop.Plan = rollout.NewPlan(loop.State, 2)
	loop.Policy, loop.Discount = gauss.Chain{}, 0.5
	copy(loop.Plan.Offsets.Data, []float64{2, -1})
	theta1, spin1 := swingStep(0.1, 0, 2)
	theta2, spin2 := swingStep(theta1, spin1, -1)
	want := (2+2*math.Cos(theta1))/2 + (2+2*math.Cos(theta2))/4 + 0.3*(4+16+1+1) + 7*(math.Log1p(spin1*spin1/4)/64+math.Log1p(spin2*spin2/4))
	got := must(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		total, _ := plan.Settings{Effort: 0.3, Stillness: []float64{0, 7}, Spreads: []float64{1, 2}}.Objective(g, loop)
		return []autodiff.Expr{total}
	}))
	reference.Near(t, "objective", got[0].Data, []float64{want}, 1e-13)
}

func TestObjectiveGradient(t *testing.T) {
	loop, random := swingLoop(4), rand.New(rand.NewPCG(1, 2))
	loop.Plan = rollout.NewPlan(loop.State, loop.Horizon)
	for _, entries := range [][]float64{loop.Plan.Gains.Data, loop.Plan.Offsets.Data} {
		for i := range entries {
			entries[i] = 0.3 * random.NormFloat64()
		}
	}
	for _, method := range []rollout.Method{rollout.Nominal{}, rollout.Gaussian{}, rollout.Particles{Count: 5}} {
		t.Run(fmt.Sprintf("%T", method), func(t *testing.T) {
			s := plan.Settings{Method: method, Weights: plan.Ramp(4, 2, 3), Stillness: []float64{0.5, 2}, Spreads: []float64{1, 0.5}}
			gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { total, _ := s.Objective(g, loop); return total },
				loop.Plan.Gains, loop.Plan.Offsets, loop.Start.(rollout.Normal).Mean)
		})
	}
}

func TestRefreshTakesInAChangedModel(t *testing.T) {
	loop, strength := linearLoop(5), autodiff.NewVariable("strength", autodiff.Row(0))
	strength.Slow = true
	loop.Policy = gauss.Func(func(v autodiff.Expr) autodiff.Expr { return v.Mul(v.Graph().Var(strength).Exp()) })
	p := must(plan.New(loop, plan.Settings{}))
	p.Actions()
	strength.Data[0] = 1
	p.Refresh()
	fresh := must(plan.New(loop, plan.Settings{}))
	if got, want := must(p.Improve(t.Context(), 3)), must(fresh.Improve(t.Context(), 3)); got != want {
		t.Errorf("the cost is %v, and %v by a new planner", got, want)
	}
}

func TestImproveSaysWhyItFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, method := range []rollout.Method{nil, rollout.Particles{Count: 4}} {
		p := must(plan.New(linearLoop(3), plan.Settings{Method: method}))
		if cost, err := p.Improve(ctx, 1); !errors.Is(err, context.Canceled) || !math.IsInf(cost.Objective, 1) {
			t.Errorf("cancelled: got %v, %v", cost, err)
		}
		p.Plan.Offsets.Data[0] = math.NaN()
		if cost, err := p.Improve(t.Context(), 1); !errors.Is(err, plan.ErrNotFinite) || !math.IsInf(cost.Objective, 1) {
			t.Errorf("from NaN: got %v, %v", cost, err)
		}
	}
}

func TestBadSettingsAndLoopsAreRefused(t *testing.T) {
	for _, c := range []struct {
		want     string
		settings plan.Settings
		spoil    func(l *rollout.Loop)
	}{
		{want: "2 weights for 3 steps", settings: plan.Settings{Weights: []float64{1, 1}}},
		{want: "1 of stillness", settings: plan.Settings{Stillness: []float64{1}}},
		{want: "0 spreads for 3", settings: plan.Settings{Spreads: []float64{}}},
		{want: "above 0", settings: plan.Settings{Effort: -1}},
		{want: "above 0", settings: plan.Settings{Gentleness: math.NaN()}},
		{want: "above 0", settings: plan.Settings{Spreads: []float64{1, 0, 1}}},
		{want: "negative", settings: plan.Settings{Weights: []float64{1, -1, 1}}},
		{want: "negative", settings: plan.Settings{Stillness: []float64{0, 0, math.NaN()}}},
		{want: "not 1", settings: plan.Settings{Method: rollout.Particles{Count: 1}}},
		{want: "the horizon is 0", spoil: func(l *rollout.Loop) { l.Horizon = 0 }},
		{want: "needs a Start, a Policy", spoil: func(l *rollout.Loop) { l.Policy = nil }},
		{want: "the plan is not", spoil: func(l *rollout.Loop) { l.Plan = rollout.NewPlan(l.State, 4) }},
		{want: "delay", spoil: func(l *rollout.Loop) { l.State.Delay = -2 }},
		{want: "signal", spoil: func(l *rollout.Loop) { l.State = rollout.State{} }},
		{want: "action", spoil: func(l *rollout.Loop) { l.State.Spec.Actions = nil }},
	} {
		t.Run(c.want, func(t *testing.T) {
			loop := linearLoop(3)
			if c.spoil != nil {
				c.spoil(&loop)
			}
			if _, err := plan.New(loop, c.settings); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
