package bench

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// task is the baseline's synthetic problem: smooth noisy transitions, with one angle below 6 states and
// two from there, and two actions from 12 states.
type task struct {
	state  rollout.State
	data   gpmodel.Data
	kernel kernel.Kernel // nil means the squared exponential
	random *rand.Rand
}

func newTask(n, states int) task {
	t := task{random: rand.New(rand.NewPCG(1, 2))}
	angles, actions := 1+min(states/6, 1), 1+min(states/12, 1)
	for i := range states {
		t.state.Spec.Signals = append(t.state.Spec.Signals, envs.Signal{Name: fmt.Sprint("x", i), Angle: i >= states-angles})
	}
	for i := range actions {
		t.state.Spec.Actions = append(t.state.Spec.Actions, envs.Action{Name: fmt.Sprint("u", i), Lower: -10, Upper: 10})
	}
	inputs := states + angles + actions
	x := mat.NewDense(n, inputs, nil)
	for i := range n {
		row := t.features(1)
		for range actions {
			row = append(row, 20*t.random.Float64()-10)
		}
		x.SetRow(i, row)
	}
	_, spreads, _ := gpmodel.Spreads(x)
	mixing, y := mat.NewDense(inputs, states, nil), &mat.Dense{}
	mixing.Apply(func(i, _ int, _ float64) float64 {
		return t.random.NormFloat64() / (2 * spreads[i] * math.Sqrt(float64(inputs)))
	}, mixing)
	y.Mul(x, mixing)
	y.Apply(func(_, _ int, s float64) float64 { return 0.1*math.Sin(s) + 0.002*t.random.NormFloat64() }, y)
	t.data = gpmodel.Data{X: x, Y: y}
	return t
}

// features returns those of a random state with the given spread.
func (t task) features(std float64) (row []float64) {
	for _, signal := range t.state.Spec.Signals {
		if x := std * t.random.NormFloat64(); signal.Angle {
			row = append(row, math.Sin(x), math.Cos(x))
		} else {
			row = append(row, x)
		}
	}
	return row
}

// posterior returns the exact GP on all the data, with the baseline's hyperparameters.
func (t task) posterior(b testing.TB) *gpmodel.Posterior {
	_, lengthscales, _ := gpmodel.Spreads(t.data.X)
	floats.Scale(4, lengthscales)
	_, sizes, _ := gpmodel.Spreads(t.data.Y)
	var prior gpmodel.GP
	for _, s := range sizes {
		k, _ := cmp.Or[kernel.Kernel](t.kernel, kernel.SE{}).Adapt(kernel.Scales{Spread: lengthscales, Output: 2 * s})
		prior.Outputs = append(prior.Outputs, gpmodel.NewOutput(k, s*s/400))
	}
	return must(prior.Condition(t.data))(b)
}

// loop returns the closed loop with an untrained RBF policy, and that policy.
func (t task) loop(b testing.TB, horizon, basis int) (rollout.Loop, policy.Policy) {
	spec := t.state.Spec
	setup := policy.Setup{Actions: len(spec.Actions), Random: t.random}
	for range basis {
		setup.Samples = append(setup.Samples, t.features(0.1))
	}
	fill := func(n int, x float64) []float64 { xs := make([]float64, n); floats.AddConst(x, xs); return xs }
	features := len(setup.Samples[0])
	p := policy.Bounded{
		Inner: policy.NewRBF(basis)(setup), Center: fill(features, 0), Spread: fill(features, 1),
		Limits: policy.Squash{Lower: fill(setup.Actions, -10), Upper: fill(setup.Actions, 10)},
	}

	var signals []cost.Signal
	for _, name := range append(spec.SignalNames(), spec.ActionNames()...) {
		signals = append(signals, cost.Signal{Name: name})
	}
	of := make([]string, 2)
	for k := range of {
		var terms []string
		for _, name := range t.state.Names(t.state.ModelInputs())[:features] {
			terms = append(terms, fmt.Sprintf("%.3f*%s", t.random.NormFloat64()/math.Sqrt(float64(len(spec.Signals))), name))
		}
		of[k] = strings.Join(terms, " + ")
	}
	return rollout.Loop{
		State: t.state, Start: rollout.NewNormal(fill(t.state.Dim(), 0), fill(t.state.Dim(), 0.1)),
		Policy: p, Transition: t.state.Differences(t.posterior(b)), Horizon: horizon,
		Cost: must(cost.New(signals, cost.Term{Of: of, Cost: cost.Saturating{Target: fill(2, 0.2), Width: []float64{0.25}}}))(b),
	}, p
}

func compileGradient(b *testing.B, method rollout.Method, loop rollout.Loop, p policy.Policy) *autodiff.Objective {
	return must(autodiff.NewObjective(p.Variables(), func(g *autodiff.Graph) autodiff.Expr {
		return method.Rollout(g, loop).Total
	}))(b)
}

// timeGradient times the expected cost and its gradient for the policy.
func timeGradient(b *testing.B, method rollout.Method, loop rollout.Loop, p policy.Policy) {
	objective := compileGradient(b, method, loop, p)
	if err := objective.Trace(); err != nil {
		b.Fatal(err)
	}
	x, gradient := objective.Point(), objective.Point()
	b.ReportAllocs()
	for b.Loop() {
		objective.Evaluate(x, gradient)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(b testing.TB) T {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
		return value
	}
}
