package rollout_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

// swingLoop returns a loop with an angle, sensor noise, a GP on n points, an RBF policy, a discount and exploration.
func swingLoop(t *testing.T, n, horizon, delay, history int) (rollout.Loop, policy.Policy) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	state := rollout.State{Delay: delay, History: history, Spec: envs.Spec{
		Signals: []envs.Signal{{Name: "theta", Angle: true, NoiseStd: 0.05}, {Name: "spin", NoiseStd: 0.1}},
		Actions: []envs.Action{{Name: "torque", Lower: -1, Upper: 2}},
	}}
	inputs, features := len(state.ModelInputs()), state.Dim()+1
	x, y := mat.NewDense(n, inputs, nil), mat.NewDense(n, 2, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, x)
	y.Apply(func(i, j int, _ float64) float64 { return 0.3 * math.Sin(x.At(i, j)+x.At(i, inputs-1)) }, y)
	prior := gpmodel.GP{Outputs: []gpmodel.Output{
		gpmodel.NewOutput(kernel.NewSE(0.1, slices.Repeat([]float64{2}, inputs)...), 0.01),
		gpmodel.NewOutput(kernel.NewSE(0.2, slices.Repeat([]float64{3}, inputs)...), 0.01),
	}}
	model, err := prior.Condition(gpmodel.Data{X: x, Y: y})
	upright, err2 := cost.New([]cost.Signal{{Name: "theta", Angle: true}, {Name: "spin"}, {Name: "torque"}},
		cost.Term{Of: []string{"theta"}, Cost: cost.Saturating{Target: []float64{1}, Width: []float64{0.7}}},
		cost.Term{Of: []string{"torque"}, Cost: cost.Quadratic{}, Weight: 0.1})
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	p := policy.Bounded{
		Inner:  policy.NewRBF(3)(policy.Setup{Samples: [][]float64{make([]float64, features), slices.Repeat([]float64{0.5}, features)}, Actions: 1, Random: random}),
		Center: make([]float64, features), Spread: slices.Repeat([]float64{1}, features),
		Limits: policy.Squash{Lower: []float64{-1}, Upper: []float64{2}},
	}
	return rollout.Loop{
		State: state, Start: rollout.NewNormal(state.Rest([]float64{0.2, 0}), slices.Repeat([]float64{0.1}, state.Dim())),
		Policy: p, Transition: state.Differences(model), Cost: upright, Horizon: horizon, Discount: 0.95, Exploration: -0.2,
	}, p
}

func totalOf(l rollout.Loop) func(*autodiff.Graph) autodiff.Expr {
	return func(g *autodiff.Graph) autodiff.Expr { return rollout.Gaussian{}.Rollout(g, l).Total }
}

func totalAndGradient(l rollout.Loop, p policy.Policy) func(*autodiff.Graph) []autodiff.Expr {
	return func(g *autodiff.Graph) []autodiff.Expr {
		v := p.Variables()
		total, gradients := autodiff.ValueAndGrad(totalOf(l)(g), g.Var(v[0]), g.Var(v[1]), g.Var(v[2]))
		return []autodiff.Expr{autodiff.Concat(autodiff.Cols, total, gradients[0].Flat(), gradients[1].Flat(), gradients[2])}
	}
}

func TestWholeRolloutGradient(t *testing.T) {
	for _, memory := range [][2]int{{0, 0}, {2, 0}, {1, 2}} {
		t.Run(fmt.Sprintf("delay %d history %d", memory[0], memory[1]), func(t *testing.T) {
			loop, p := swingLoop(t, 20, 15, memory[0], memory[1])
			start := loop.Start.(rollout.Normal)
			gradcheck.Test(t, totalOf(loop), append(p.Variables(), start.Mean, start.Cov)...)
		})
	}
}

func TestTapeMachineAgreesOnAnUnrolledRollout(t *testing.T) {
	build := totalAndGradient(swingLoop(t, 12, 6, 0, 0))
	tape, err := autodiff.Interpret(build)
	compiled, err2 := autodiff.Evaluate(build)
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	reference.Near(t, "value and gradient", compiled[0].Data, tape[0].Data, 1e-11)
}

func TestRolloutIsTheSameOnAnyNumberOfCoresAndDoesNotAllocate(t *testing.T) {
	program, err := autodiff.Compile(totalAndGradient(swingLoop(t, 90, 10, 0, 0)))
	if err != nil {
		t.Fatal(err)
	}
	if allocations := testing.AllocsPerRun(2, program.Run); allocations != 0 { // this runs on one core
		t.Errorf("a run allocates %v times", allocations)
	}
	want := slices.Clone(program.Outputs[0].Data)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{2, 5} {
		runtime.GOMAXPROCS(cores)
		program.Run()
		reference.Near(t, fmt.Sprint(cores, " cores"), program.Outputs[0].Data, want, 0)
	}
}

// integratorLoop is x′ = x + u with u = −gain·(x as sensed), from x = 1 exactly, at the cost x².
func integratorLoop(s rollout.State, noiseStd float64, gain ...float64) rollout.Loop {
	s.Spec = envs.Spec{Signals: []envs.Signal{{Name: "x", NoiseStd: noiseStd}}, Actions: []envs.Action{{Name: "u", Lower: -9, Upper: 9}}}
	weights := autodiff.Zeros(s.Dim(), 1)
	copy(weights.Data, gain)
	return rollout.Loop{
		State: s, Start: rollout.NewNormal(s.Rest([]float64{1}), make([]float64, s.Dim())), Horizon: 3,
		Policy:     gauss.Linear(weights),
		Transition: s.Differences(gauss.Select{1 + s.History}),
		Cost:       gauss.Chain{gauss.Select{0}, cost.Quadratic{}},
	}
}

func TestLinearLoopsByHand(t *testing.T) {
	for name, c := range map[string]struct {
		loop             rollout.Loop
		means, variances []float64
	}{
		"plain":        {integratorLoop(rollout.State{}, 0, -0.5), []float64{0.5, 0.25, 0.125}, []float64{0, 0, 0}},
		"sensor noise": {integratorLoop(rollout.State{}, 2, -0.5), []float64{0.5, 0.25, 0.125}, []float64{1, 1.25, 1.3125}},
		"delay":        {integratorLoop(rollout.State{Delay: 1}, 0, -0.5), []float64{1, 0.5, 0}, []float64{0, 0, 0}},
		"history":      {integratorLoop(rollout.State{History: 1}, 0, -0.5, 1), []float64{0.5, -0.25, -0.875}, []float64{0, 0, 0}},
	} {
		got, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			path := rollout.Gaussian{}.Rollout(g, c.loop)
			return []autodiff.Expr{path.Means.Col(0), path.Covs.Diag().Col(0)}
		})
		if err != nil {
			t.Fatal(err)
		}
		reference.Near(t, name+" means", got[0].Data, c.means, 1e-14)
		reference.Near(t, name+" variances", got[1].Data, c.variances, 1e-14)
	}
}

func TestNaNIsTracedToItsOperationAndStep(t *testing.T) {
	loop := integratorLoop(rollout.State{}, 0, -0.5) // x is 0.5, 0.25, 0.125
	loop.Cost = gauss.Func(func(x autodiff.Expr) autodiff.Expr { return x.Col(0).Shift(-0.2).Log() })
	objective, err := autodiff.NewObjective([]*autodiff.Variable{loop.Start.(rollout.Normal).Mean}, totalOf(loop))
	if err != nil {
		t.Fatal(err)
	}
	if err := objective.Trace(); err == nil || err.Error() != "log gave NaN in cost at step 3" {
		t.Errorf("got %v", err)
	}
}

func TestFaultyLoopsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(l *rollout.Loop){
		"needs a Start, a Policy":                     func(l *rollout.Loop) { l.Policy = nil },
		"the horizon is 0":                            func(l *rollout.Loop) { l.Horizon = 0 },
		"the discount is -1":                          func(l *rollout.Loop) { l.Discount = -1 },
		"the delay is -1":                             func(l *rollout.Loop) { l.State.Delay = -1 },
		"the start has 2 coordinates":                 func(l *rollout.Loop) { l.Start = rollout.Marginals{{}, {}} },
		"the policy gives 2 numbers, and must give 1": func(l *rollout.Loop) { l.Policy = gauss.Select{0, 0} },
		"the cost gives 2 numbers, and must give 1":   func(l *rollout.Loop) { l.Cost = gauss.Select{0, 1} },
	} {
		loop := integratorLoop(rollout.State{}, 0)
		spoil(&loop)
		for _, method := range everyMethod {
			if err := autodiff.Try(func() { method.Rollout(autodiff.NewGraph(), loop) }); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%T: got %v, want an error that says %q", method, err, want)
			}
		}
	}
}

func Example() {
	// The plant is x′ = x + u, and the policy is u = kx.
	state := rollout.State{Spec: envs.Spec{Signals: []envs.Signal{{Name: "x"}}, Actions: []envs.Action{{Name: "u", Lower: -1, Upper: 1}}}}
	gain := autodiff.NewVariable("k", autodiff.Row(-0.5))
	loop := rollout.Loop{
		State: state, Start: rollout.NewNormal([]float64{1}, []float64{0}), Horizon: 2,
		Policy:     policy.Linear{Weights: gain, Bias: autodiff.NewVariable("bias", autodiff.Row(0))},
		Transition: state.Differences(gauss.Select{1}),
		Cost:       gauss.Chain{gauss.Select{0}, cost.Quadratic{}},
	}
	objective, _ := autodiff.NewObjective([]*autodiff.Variable{gain}, func(g *autodiff.Graph) autodiff.Expr {
		return rollout.Gaussian{}.Rollout(g, loop).Total
	})
	gradient := []float64{0}
	fmt.Println(objective.Evaluate([]float64{-0.5}, gradient), gradient)
	// Output: 0.3125 [1.5]
}
