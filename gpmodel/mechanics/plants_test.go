package mechanics_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func builtIn(name string, parameters map[string]float64) *envs.ODE {
	return must(must(envs.FindPlant(name)).New(parameters)).(*envs.ODE)
}

// exact returns a plant with perfect sensors.
func exact(plant *envs.ODE) *envs.ODE {
	spec := plant.Spec().Clone()
	for i := range spec.Signals {
		spec.Signals[i].NoiseStd = 0
	}
	return must(plant.Redeclare(spec))
}

// nearTheTop returns a plant with perfect sensors that starts about half a turn from where it did.
func nearTheTop(plant *envs.ODE) *envs.ODE {
	spec := exact(plant).Spec().Clone()
	for i, s := range spec.Signals {
		if s.Angle {
			spec.Signals[i].Start = &envs.Start{Mean: s.Start.Mean + math.Pi, Std: 0.3}
		}
	}
	return must(plant.Redeclare(spec))
}

// record is some steps of a plant.
type record struct {
	spec            envs.Spec
	inputs, changes *mat.Dense
}

// randomTrials records a plant under actions that are uniform within their limits.
func randomTrials(t *testing.T, plant envs.Env, seed uint64, trials, steps int) record {
	spec, random := plant.Spec(), rand.New(rand.NewPCG(seed, 0))
	var inputs, changes [][]float64
	for range trials {
		reading := must(plant.Reset(t.Context(), random.Uint64()))
		for range steps {
			var action []float64
			for _, a := range spec.Actions {
				action = append(action, a.Lower+(a.Upper-a.Lower)*random.Float64())
			}
			next := must(plant.Step(t.Context(), action)).Reading
			inputs, changes = append(inputs, slices.Concat(reading, action)), append(changes, floats.SubTo(slices.Clone(next), next, reading))
			reading = next
		}
	}
	return record{spec, autodiff.FromRows(inputs).Dense(), autodiff.FromRows(changes).Dense()}
}

func (r record) fit(t *testing.T) *mechanics.Model {
	t.Helper()
	model, err := mechanics.Fit(t.Context(), r.spec, r.inputs, r.changes)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// predict returns a model's means and standard deviations at the record's inputs.
func (r record) predict(model gauss.Map) (means, stds autodiff.Value) {
	values := must(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		mean, variance := model.At(g.Const(autodiff.FromMatrix(r.inputs)))
		return []autodiff.Expr{mean, variance.Sqrt()}
	}))
	return values[0], values[1]
}

// missed returns the greatest share of any signal's changes that a model misses, by root mean squares.
func (r record) missed(model *mechanics.Model) (worst float64) {
	means := must(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		return []autodiff.Expr{gauss.Expected(model)(g.Const(autodiff.FromMatrix(r.inputs)))}
	}))[0]
	for i := range means.Cols {
		want := mat.Col(nil, i, r.changes)
		worst = max(worst, floats.Distance(mat.Col(nil, i, means.Dense()), want, 2)/floats.Norm(want, 2))
	}
	return worst
}

// cart is a mass on a spring, pushed by a force, beside any other signals.
func cart(noise float64, others ...envs.Signal) envs.Spec {
	return envs.Spec{
		Signals:  append([]envs.Signal{{Name: "x", NoiseStd: noise}, {Name: "v", RateOf: "x", NoiseStd: noise}}, others...),
		Actions:  []envs.Action{{Name: "u", Lower: -1, Upper: 1}},
		TimeStep: 0.1,
	}
}

func spring(rate, x, u []float64) { rate[0], rate[1] = x[1], 5*u[0]-4*x[0]-x[1] }
