package mechanics_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/testlong"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// wrongTerms returns an error unless a model has each of some terms, and few others.
func wrongTerms(model *mechanics.Model, want []string) error {
	const others = 3
	var names []string
	for _, term := range model.Terms() {
		names = append(names, term.Name)
	}
	if len(names) > len(want)+others || slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(names, name) }) {
		return fmt.Errorf("the terms are %q, want %q and at most %d more", names, want, others)
	}
	return nil
}

// failures fits a plant from each of the first seeds. It returns an error for each model that has the wrong terms,
// or that misses a fifth of the motion at the top.
func failures(t *testing.T, plant *envs.ODE, terms []string, seeds uint64, trials, steps int) (errs []error) {
	top := randomTrials(t, nearTheTop(plant), 0, 30, 1)
	for seed := range seeds {
		model := randomTrials(t, plant, seed, trials, steps).fit(t)
		if missed, err := top.missed(model), wrongTerms(model, terms); err != nil || !(missed < 0.2) {
			errs = append(errs, errors.Join(fmt.Errorf("seed %d misses %.3f of the changes at the top", seed, missed), err))
		}
	}
	return errs
}

// Friction is left out of these, because it is too slight to show in every trial.
var (
	pendulumTerms = []string{"potential cos(theta)", "inertia theta_dot, theta_dot: 1", "force on theta_dot: torque"}
	cartPoleTerms = []string{
		"potential cos(theta)", "inertia x_dot, x_dot: 1", "inertia theta_dot, theta_dot: 1",
		"inertia x_dot, theta_dot: cos(theta)", "force on x_dot: force",
	}
	rodsTerms = []string{
		"potential cos(theta1)", "potential cos(theta2)", "inertia theta1_dot, theta1_dot: 1", "inertia theta2_dot, theta2_dot: 1",
		"inertia theta1_dot, theta2_dot: cos(theta1 - theta2)",
	}
)

func TestOneRandomTrialTellsTheTermsOfOneRodAndItsMotionAtTheTop(t *testing.T) {
	for _, c := range []struct {
		plant      string
		parameters map[string]float64
		terms      []string
	}{
		{"pendulum", nil, pendulumTerms},
		{"pendulum", map[string]float64{"mass": 2, "length": 0.6}, pendulumTerms},
		{"cartpole", nil, cartPoleTerms},
		{"cartpole", map[string]float64{"cart_mass": 1.2, "pole_mass": 0.3, "pole_length": 0.9}, cartPoleTerms},
	} {
		for _, err := range failures(t, builtIn(c.plant, c.parameters), c.terms, 3, 1, 40) {
			t.Errorf("%s %v: %v", c.plant, c.parameters, err)
		}
	}
}

// From one trial, about half the fits of two rods settle on wrong terms.
func TestTwoRandomTrialsMostlyTellTheTermsOfTwoRods(t *testing.T) {
	testlong.Only(t)
	twoTorques := slices.Concat(rodsTerms, []string{"force on theta1_dot: torque1", "force on theta2_dot: torque2"})
	for _, c := range []struct {
		plant      string
		parameters map[string]float64
		steps      int
		terms      []string
	}{
		{"double-pendulum", nil, 30, twoTorques},
		{"double-pendulum", map[string]float64{"mass1": 1, "mass2": 0.7, "length1": 0.4, "length2": 0.8}, 30, twoTorques},
		{"pendubot", nil, 60, slices.Concat(rodsTerms, []string{"force on theta1_dot: torque"})},
	} {
		errs := failures(t, builtIn(c.plant, c.parameters), c.terms, 10, 2, c.steps)
		if t.Logf("%s %v: %d of 10 fits fail", c.plant, c.parameters, len(errs)); len(errs) > 4 {
			t.Error(errors.Join(errs...))
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	plant := builtIn("cartpole", nil)
	train, test := randomTrials(t, plant, 1, 1, 40), randomTrials(t, nearTheTop(plant), 2, 5, 1)
	wantMeans, wantStds := test.predict(train.fit(t))
	for name, c := range map[string]struct{ length, time, force float64 }{
		"millimetres": {1e3, 1, 1}, "minutes": {1, 1.0 / 60, 1}, "meganewtons": {1, 1, 1e-6}, "all at once": {1e-6, 1e3, 1e9},
	} {
		factors := []float64{c.length, c.length / c.time, 1 / c.time, 1, c.force}
		scaled := func(m mat.Matrix, power float64) *mat.Dense {
			var out mat.Dense
			out.Apply(func(_, j int, x float64) float64 { return x * math.Pow(factors[j], power) }, m)
			return &out
		}
		spec := train.spec.Clone()
		spec.TimeStep *= c.time
		spec.Actions[0].Lower, spec.Actions[0].Upper = -10*c.force, 10*c.force
		for i := range spec.Signals {
			spec.Signals[i].NoiseStd *= factors[i]
		}
		model := record{spec, scaled(train.inputs, 1), scaled(train.changes, 1)}.fit(t)
		means, stds := record{inputs: scaled(test.inputs, 1)}.predict(model)
		reference.Near(t, name+": means", scaled(means.Dense(), -1).RawMatrix().Data, wantMeans.Data, 1e-6)
		reference.Near(t, name+": deviations", scaled(stds.Dense(), -1).RawMatrix().Data, wantStds.Data, 1e-6)
	}
}

func TestPlantsOfOtherForms(t *testing.T) {
	heat := envs.Signal{Name: "heat", NoiseStd: 0.001}
	heated := builtIn("pendulum", nil).Spec().Clone()
	heated.Signals = append(heated.Signals, heat)
	springTerms := []string{"force on v: x", "force on v: v", "force on v: u"}
	for name, c := range map[string]struct {
		plant  *envs.ODE
		terms  []string
		missed float64
	}{
		"no angle": {must(envs.NewODE(cart(0.002), spring)), springTerms, 0.03},
		"no noise": {exact(builtIn("cartpole", nil)), append([]string{"force on x_dot: x_dot"}, cartPoleTerms...), 0.05},
		"a stiff spring": {
			must(envs.NewODE(cart(0.0002), func(rate, x, u []float64) { rate[0], rate[1] = x[1], 50*u[0]-500*x[0]-x[1] })), springTerms, 0.03,
		},
		"a first-order signal": {
			must(envs.NewODE(cart(0.002, heat), func(rate, x, u []float64) { spring(rate, x, u); rate[2] = 2*u[0] - 3*x[2] })),
			append([]string{"force on heat: u", "force on heat: heat"}, springTerms...), 0.03,
		},
		"a first-order signal beside an angle": {
			must(envs.NewODE(heated, func(rate, x, u []float64) { rate[0], rate[1], rate[2] = 3*u[0]-15*math.Sin(x[1]), x[0], u[0]*u[0]-x[2] })),
			append([]string{"force on heat: torque*torque", "force on heat: heat"}, pendulumTerms...), 0.15,
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := randomTrials(t, c.plant, 1, 1, 60).fit(t)
			if err := wrongTerms(model, c.terms); err != nil {
				t.Error(err)
			}
			missed := randomTrials(t, exact(c.plant), 2, 2, 20).missed(model)
			if !(missed < c.missed) {
				t.Errorf("it misses %.3f of the changes in other trials", missed)
			}
		})
	}
}

func TestALagThatSettlesWithinAStepIsFitted(t *testing.T) {
	plant := must(envs.NewODE(cart(0.002, envs.Signal{Name: "current", NoiseStd: 0.002}), func(rate, x, u []float64) {
		spring(rate, x, x[2:])
		rate[2] = 500 * (u[0] - x[2])
	}))
	test := randomTrials(t, exact(plant), 9, 2, 20)
	for seed := range uint64(3) {
		if missed := test.missed(randomTrials(t, plant, seed, 1, 60).fit(t)); !(missed < 0.03) {
			t.Errorf("seed %d misses %.3f of the changes", seed, missed)
		}
	}
}

func TestAConstantSignalStaysAndSpoilsNothing(t *testing.T) {
	for _, level := range []float64{0, 0.1, -300} {
		plant := must(envs.NewODE(cart(0.002, envs.Signal{Name: "level", Start: &envs.Start{Mean: level}}), func(rate, x, u []float64) { spring(rate, x, u); rate[2] = 0 }))
		test := randomTrials(t, exact(plant), 2, 1, 20)
		means, stds := test.predict(randomTrials(t, plant, 1, 1, 40).fit(t))
		reference.Near(t, fmt.Sprint("changes at ", level), means.Data, test.changes.RawMatrix().Data, 0.01)
		reference.Near(t, fmt.Sprint("deviations at ", level), stds.Data, make([]float64, len(stds.Data)), 0.01)
	}
}

func TestScantDataGiveAFiniteModel(t *testing.T) {
	still := func(rate, _, _ []float64) { clear(rate) }
	pendulum := builtIn("pendulum", nil)
	for name, r := range map[string]record{
		"one row":                  randomTrials(t, builtIn("cartpole", nil), 1, 1, 1),
		"one row and no angle":     randomTrials(t, must(envs.NewODE(cart(0.01), spring)), 1, 1, 1),
		"noise alone":              randomTrials(t, must(envs.NewODE(pendulum.Spec(), still)), 1, 1, 30),
		"noise alone and no angle": randomTrials(t, must(envs.NewODE(cart(0.01), still)), 1, 30, 1),
		"zeros":                    {pendulum.Spec(), mat.NewDense(20, 3, nil), mat.NewDense(20, 2, nil)},
		"zeros and no angle":       {cart(0), mat.NewDense(20, 3, nil), mat.NewDense(20, 2, nil)},
	} {
		t.Run(name, func(t *testing.T) {
			means, stds := r.predict(r.fit(t))
			if sum := floats.Sum(means.Data) + floats.Sum(stds.Data); math.IsNaN(sum - sum) {
				t.Errorf("it predicts %v ± %v", means.Data, stds.Data)
			}
		})
	}
}

func TestBadInputIsRefused(t *testing.T) {
	type data struct {
		spec            envs.Spec
		inputs, changes mat.Matrix
	}
	for _, c := range []struct {
		want  string
		spoil func(d *data)
	}{
		{"declares no rate", func(d *data) { d.spec.Signals[1].RateOf = "" }},
		{"too many signals", func(d *data) {
			for i := range 60 {
				d.spec.Signals = append(d.spec.Signals, envs.Signal{Name: fmt.Sprint("s", i)})
			}
		}},
		{`"y"`, func(d *data) { d.spec.Signals[1].RateOf = "y" }},
		{`"u"`, func(d *data) { d.spec.Signals[1].RateOf = "u" }},
		{"name", func(d *data) { d.spec.Actions[0].Name = "" }},
		{"time", func(d *data) { d.spec.TimeStep = 0 }},
		{"signal", func(d *data) { d.spec = envs.Spec{} }},
		{"no data", func(d *data) { d.inputs = nil }},
		{"0×0", func(d *data) { d.inputs, d.changes = &mat.Dense{}, &mat.Dense{} }},
		{"the inputs are 2×2", func(d *data) { d.inputs = mat.NewDense(2, 2, nil) }},
		{"the changes 3×2", func(d *data) { d.changes = mat.NewDense(3, 2, nil) }},
		{"the changes 2×3", func(d *data) { d.changes = d.inputs }},
		{"not all finite", func(d *data) { d.inputs.(*mat.Dense).Set(1, 2, math.NaN()) }},
		{"not all finite", func(d *data) { d.changes.(*mat.Dense).Set(0, 1, math.Inf(1)) }},
	} {
		t.Run(c.want, func(t *testing.T) {
			d := data{cart(0), mat.NewDense(2, 3, nil), mat.NewDense(2, 2, nil)}
			c.spoil(&d)
			if _, err := mechanics.Fit(t.Context(), d.spec, d.inputs, d.changes); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAFitCanBeCancelled(t *testing.T) {
	r := randomTrials(t, builtIn("pendulum", nil), 1, 1, 10)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := mechanics.Fit(ctx, r.spec, r.inputs, r.changes); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
