package rollout_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/testlong"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

var integrators = map[string]gauss.Integrator{
	"moments":         nil,
	"taylor":          gauss.Taylor{},
	"taylor 2":        gauss.Taylor{Order: 2},
	"unscented":       gauss.Unscented{},
	"cubature":        gauss.Cubature{},
	"cubature 5":      gauss.Cubature{Degree: 5},
	"gauss-hermite":   gauss.GaussHermite{Order: 3},
	"monte carlo":     gauss.MonteCarlo{Samples: 12},
	"assumed density": gauss.AssumedDensity{Rule: gauss.MonteCarlo{Samples: 12}, Regularization: 1e-13},
}

// methods returns every way to roll out.
func methods() map[string]rollout.Method {
	all := map[string]rollout.Method{
		"function samples":  rollout.Particles{Count: 4},
		"independent draws": rollout.Particles{Count: 4, Independent: true},
	}
	for name, in := range integrators {
		all[name] = rollout.Gaussian{Integrator: in}
	}
	return all
}

var twoSignals = rollout.State{Spec: envs.Spec{
	Signals: []envs.Signal{{Name: "x"}, {Name: "v"}},
	Actions: []envs.Action{{Name: "u", Lower: -1, Upper: 2}},
}}

// kernelFamilies returns one kernel of each family, for three inputs.
func kernelFamilies() map[string]kernel.Kernel {
	se := kernel.NewSE(0.2, 1.5, 2, 2.5)
	return map[string]kernel.Kernel{
		"se":         se,
		"matern32":   kernel.Matern32(se),
		"matern52":   kernel.Matern52(se),
		"periodic":   kernel.NewPeriodic(0.2, []float64{1.5}, []float64{5, 6, 7}),
		"linear":     kernel.NewLinear(0.3),
		"polynomial": kernel.NewPolynomial(3, 0.1, 3),
		"composite":  kernel.Sum{se, kernel.Product{kernel.Subset{Inputs: []int{2}, Kernel: kernel.NewLinear(0.3)}, se}},
		"function":   kernel.Func(func(x, z autodiff.Expr) autodiff.Expr { return kernel.SquaredDistances(x, z).Shift(5).Reciprocal() }),
	}
}

// Every method meets every kernel family, in a loop that adds up every kind of policy and every kind of cost.
func TestEveryCombinationHasTheRightGradient(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(6, 3, nil), mat.NewDense(6, 2, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	y.Apply(func(i, j int, _ float64) float64 { return 0.3 * math.Sin(x.At(i, j)+x.At(i, 2)) }, y)
	terms := []cost.Term{
		{Of: []string{"x", "v"}, Cost: cost.Saturating{Width: []float64{0.7}}},
		{Of: []string{"v", "u"}, Cost: cost.Quadratic{}},
		{Of: []string{"x"}, Cost: cost.Linear{}},
		{Of: []string{"x"}, Cost: cost.Hinge{Slope: 1, Lower: -0.1, Upper: 0.2}},
		{Of: []string{"tanh(x*u)"}, Cost: cost.Linear{}},
		{Cost: gauss.Func(func(x autodiff.Expr) autodiff.Expr { return x.Square().Sum(autodiff.Cols).Shift(1).Log() })},
	}
	everyCost, err := cost.New([]cost.Signal{{Name: "x"}, {Name: "v"}, {Name: "u"}}, terms...)
	if err != nil {
		t.Fatal(err)
	}
	for family, k := range kernelFamilies() {
		output := gpmodel.NewOutput(k, 0.01)
		model, err := (&gpmodel.GP{Outputs: []gpmodel.Output{output, output}}).Condition(gpmodel.Data{X: x, Y: y})
		if err != nil {
			t.Fatal(err)
		}
		for name, method := range methods() {
			t.Run(name+"/"+family, func(t *testing.T) {
				if t.Parallel(); name != "moments" && family != "se" {
					testlong.Only(t)
				}
				p, variables := everyPolicy()
				start := rollout.NewNormal([]float64{0.2, -0.1}, []float64{0.1, 0.15})
				loop := rollout.Loop{State: twoSignals, Start: start, Policy: p, Transition: twoSignals.Differences(model), Cost: everyCost, Horizon: 2}
				gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return method.Rollout(g, loop).Total }, append(variables, start.Mean, start.Cov)...)
			})
		}
	}
}

// everyPolicy returns the squashed sum of one policy of each kind, and their variables.
func everyPolicy() (p gauss.Map, variables []*autodiff.Variable) {
	setup := policy.Setup{Samples: [][]float64{{0, 0}, {1, -1}}, Actions: 1, Random: rand.New(rand.NewPCG(3, 4))}
	var sum gauss.Apart
	for _, kind := range []policy.Kind{policy.NewLinear, policy.NewRBF(2), policy.NewMLP(2)} {
		part := kind(setup)
		sum, variables = append(sum, part), append(variables, part.Variables()...)
	}
	return gauss.Chain{sum, gauss.Linear(autodiff.FromRows([][]float64{{1}, {1}, {1}})), policy.Squash{Lower: []float64{-1}, Upper: []float64{2}}}, variables
}

// The loop x′ = x + (x, u)B + noise with u = xK has the moments μ′ = μA and Σ′ = AᵀΣA + Q, as in a Kalman filter.
func TestLinearPlantGivesTheKalmanResult(t *testing.T) {
	const horizon = 6
	gain, plant := autodiff.FromRows([][]float64{{-0.8}, {-0.5}}), autodiff.FromRows([][]float64{{0, -0.2}, {0.1, 0}, {0.05, 0.3}})
	var a mat.Dense
	a.Mul(gain.Dense(), plant.Dense().Slice(2, 3, 0, 2))
	a.Add(&a, plant.Dense().Slice(0, 2, 0, 2))
	a.Add(&a, mat.NewDiagDense(2, []float64{1, 1}))
	for _, c := range []struct{ std, noise []float64 }{
		{[]float64{0.3, 0.2}, []float64{0.01, 0.02}},
		{[]float64{0, 0}, []float64{0, 0.02}},
		{[]float64{0.3, 0}, []float64{0, 0}},
		{[]float64{0, 0}, []float64{0, 0}},
	} {
		start := rollout.NewNormal([]float64{1, -0.5}, c.std)
		var means, covs []float64
		mean, cov := mat.DenseCopyOf(start.Mean.Dense()), mat.DenseCopyOf(start.Cov.Dense())
		for range horizon {
			mean.Mul(mean, &a)
			cov.Product(a.T(), mat.DenseCopyOf(cov), &a)
			cov.Add(cov, mat.NewDiagDense(2, c.noise))
			means, covs = append(means, mean.RawMatrix().Data...), append(covs, cov.RawMatrix().Data...)
		}
		loop := rollout.Loop{
			State: twoSignals, Start: start, Policy: gauss.Linear(gain), Cost: cost.Quadratic{}, Horizon: horizon,
			Transition: twoSignals.Differences(gauss.Sum{gauss.Linear(plant), gauss.Constant{Mean: []float64{0, 0}, Variance: c.noise}}),
		}
		for name, in := range integrators {
			got, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
				path := rollout.Gaussian{Integrator: in}.Rollout(g, loop)
				return []autodiff.Expr{path.Means, path.Covs}
			})
			if err != nil {
				t.Fatal(err)
			}
			reference.Near(t, fmt.Sprint(name, c), slices.Concat(got[0].Data, got[1].Data), slices.Concat(means, covs), 1e-11)
		}
	}
}

func TestLargeRulesAreRefusedWithTheirCount(t *testing.T) {
	if err := (rollout.Gaussian{Integrator: gauss.GaussHermite{Order: 30}}).Check(twoSignals); err == nil || !strings.Contains(err.Error(), "27000 points") {
		t.Errorf("got %v", err)
	}
}

func TestCertainStartHasAFiniteGradient(t *testing.T) {
	for name, in := range integrators {
		loop, p := swingLoop(t, 10, 3, 1, 0)
		clear(loop.Start.(rollout.Normal).Cov.Data)
		loop.State.Spec.Signals = []envs.Signal{{Name: "theta", Angle: true}, {Name: "spin"}}
		loop.Exploration = 0
		t.Run(name, func(t *testing.T) {
			gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return rollout.Gaussian{Integrator: in}.Rollout(g, loop).Total }, p.Variables()...)
		})
	}
}

func TestNegativeVarianceSpoilsTheRollout(t *testing.T) {
	totalWith := func(method rollout.Method, startVariance float64, model gauss.Map) (float64, error) {
		start := rollout.NewNormal([]float64{0, 0}, []float64{1, 1})
		start.Cov.Data[0] = startVariance
		loop := rollout.Loop{
			State: twoSignals, Start: start, Policy: gauss.Select{0}, Transition: twoSignals.Differences(model), Cost: cost.Quadratic{}, Horizon: 1,
		}
		objective, err := autodiff.NewObjective([]*autodiff.Variable{start.Mean}, func(g *autodiff.Graph) autodiff.Expr {
			return method.Rollout(g, loop).Total
		})
		if err != nil {
			t.Fatal(err)
		}
		return objective.Evaluate(objective.Point(), objective.Point()), objective.Trace()
	}
	spoils := func(what string, method rollout.Method, startVariance float64, model gauss.Map) {
		var fault *autodiff.NonFinite
		total, trace := totalWith(method, startVariance, model)
		if !math.IsNaN(total) || !errors.As(trace, &fault) || !strings.Contains(fault.Scope, "negative variance") {
			t.Errorf("%s: the total is %v, and the trace %v", what, total, trace)
		}
	}
	noise := func(variance float64) gauss.Map {
		return gauss.NoisyFunc(func(x autodiff.Expr) (_, _ autodiff.Expr) {
			zeros := x.Slice(autodiff.Cols, 0, 2).Scale(0)
			return zeros, zeros.Shift(variance)
		})
	}
	bowl := gauss.Func(func(x autodiff.Expr) autodiff.Expr { return x.Slice(autodiff.Cols, 0, 2).Square().Scale(3) })
	spoils("negative weights", rollout.Gaussian{Integrator: gauss.Unscented{Kappa: new(-2.5)}}, 1, bowl)

	output := gpmodel.NewOutput(kernel.NewSE(1, 9), 0.01)
	overconfident := gpmodel.NewPosterior(&gpmodel.GP{Outputs: []gpmodel.Output{output, output}}, autodiff.Row(0, 0, 0))
	copy(overconfident.Root.Data, []float64{2, 2})
	spoils("a closed form", rollout.Gaussian{}, 1, overconfident)

	for name, method := range methods() {
		spoils(name+", in the model", method, 1, noise(-0.01))
		spoils(name+", at the start", method, -0.01, noise(1))
		if total, trace := totalWith(method, -1e-17, noise(-1e-17)); math.IsNaN(total) {
			t.Errorf("%s: a rounding error spoils the total: %v", name, trace)
		}
	}
}
