package gauss_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

func cubic(x autodiff.Expr) autodiff.Expr { return x.Square().Shift(-2).Mul(x) }

// noError returns a value, or stops the test that it is handed.
func noError[T any](value T, err error) func(t *testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

var everyIntegrator = map[string]gauss.Integrator{
	"default":         gauss.Exact{},
	"taylor":          gauss.Taylor{},
	"taylor 2":        gauss.Taylor{Order: 2},
	"unscented":       gauss.Unscented{},
	"scaled":          gauss.Unscented{Alpha: 0.5, Beta: 2},
	"cubature":        gauss.Cubature{},
	"cubature 5":      gauss.Cubature{Degree: 5},
	"gauss-hermite":   gauss.GaussHermite{Order: 4},
	"monte carlo":     gauss.MonteCarlo{Samples: 31},
	"assumed density": gauss.AssumedDensity{Rule: gauss.MonteCarlo{Samples: 30}},
}

// curved is a smooth, noisy map from three inputs to two outputs.
func curved(x autodiff.Expr) (mean, variance autodiff.Expr) {
	s := x.MatMul(x.Graph().Const(autodiff.FromRows([][]float64{{1, 0.3}, {-0.5, 0.8}, {0.4, -0.6}})))
	return s.Sin().Mul(x.Col(0).Shift(2)), s.Square().Scale(0.1)
}

// allMoments returns the mean, the covariance and the cross-covariance in one row.
func allMoments(f gauss.Map, x gauss.Gaussian, in gauss.Integrator) autodiff.Expr {
	y := in.Integrate(f, x)
	return autodiff.Concat(autodiff.Cols, y.Mean, y.Cov.Flat(), x.Cov.MatMul(y.Slope).Flat())
}

func TestIntegratorGradientsAtEveryRank(t *testing.T) {
	for name, in := range everyIntegrator {
		for rank := range 4 {
			t.Run(fmt.Sprint(name, "/rank ", rank), func(t *testing.T) {
				mean := autodiff.NewVariable("mean", autodiff.Row(0.3, -0.2, 0.5))
				factor := autodiff.NewVariable("factor", autodiff.FromRows([][]float64{{0.4, 0.1, -0.2}, {0.1, -0.3, 0.1}, {0.05, 0.1, 0.3}}))
				gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr {
					a := g.Var(factor).Mul(g.Row([]float64{1, 1, 1, 0, 0, 0}[3-rank:][:3]...).T())
					return allMoments(gauss.NoisyFunc(curved), gauss.Gaussian{Mean: g.Var(mean), Cov: a.T().MatMul(a)}, in)
				}, mean, factor)
			})
		}
	}
}

func standardNormal(dim int, variance float64) gauss.Normal {
	return gauss.Normal{Mean: make([]float64, dim), Cov: mat.NewDiagDense(dim, slices.Repeat([]float64{variance}, dim))}
}

func TestDefaultWorksInAnyDimension(t *testing.T) {
	sineOfSum := gauss.Func(func(x autodiff.Expr) autodiff.Expr { return x.Sum(autodiff.Cols).Shift(1).Sin() })
	for _, dim := range []int{1, 2, 4, 6, 7, 20, 200} {
		const variance = 0.5 // of the sum
		y := noError(standardNormal(dim, variance/float64(dim)).Through(sineOfSum, nil))(t)
		reference.Near(t, fmt.Sprint("mean with ", dim, " inputs"), y.Mean, []float64{math.Sin(1) * math.Exp(-variance/2)}, 0.03)
		if weights := (gauss.Auto{}).Table(dim).Weights; slices.Min(weights) < 0 || len(weights) > 1024 {
			t.Errorf("the rule for %d inputs has %d points, and a weight of %v", dim, len(weights), slices.Min(weights))
		}
	}
}

func TestExactReportsItsFallback(t *testing.T) {
	var reports []string
	in := gauss.Exact{Report: func(stage string, used gauss.Integrator) {
		reports = append(reports, fmt.Sprintf("%s %#v", stage, used))
	}}
	f := gauss.Chain{gauss.Named{Name: "closed", Map: gauss.Sine{}}, gauss.Named{Name: "open", Map: gauss.Func(cubic)}}
	noError(gauss.Scalar(0, 1).Through(f, in))(t)
	if want := []string{"open gauss.GaussHermite{Order:20}"}; !slices.Equal(reports, want) {
		t.Errorf("got %q, want %q", reports, want)
	}
}

func TestRegularizationAndConditioning(t *testing.T) {
	twice := gauss.Select{0, 0}
	for absolute, ridge := range map[bool]float64{false: 4e-3, true: 1e-3} {
		d := noError(gauss.Scalar(0, 4).Diagnose(twice, gauss.AssumedDensity{Regularization: 1e-3, Absolute: absolute}))(t)
		reference.Near(t, "conditioning", []float64{d.MinEigenvalue / ridge, d.Condition * ridge}, []float64{1, 8 + ridge}, 1e-9)
	}
}

func TestShapeCountsTheMapsOwnNoise(t *testing.T) {
	noisy := gauss.Sum{gauss.Select{0}, gauss.Constant{Mean: []float64{1}, Variance: []float64{2}}}
	d := noError(gauss.Scalar(0, 1).Diagnose(noisy, gauss.AssumedDensity{Rule: gauss.GaussHermite{}, Regularization: 1e-15}))(t)
	reference.Near(t, "shape of a Gaussian", []float64{d.Skewness[0], d.Kurtosis[0]}, []float64{0, 3}, 1e-9)
}

func TestForecastWithActions(t *testing.T) {
	step := gauss.Linear(autodiff.FromRows([][]float64{{0.5}, {1}}))
	for _, in := range []gauss.Integrator{nil, gauss.Unscented{}} {
		path := noError(gauss.Scalar(4, 0).Forecast(step, 2, mat.NewVecDense(2, []float64{1, -1}), []float64{0.4}, in))(t)
		got := []float64{path[1].Mean[0], path[1].Variance(0), path[2].Mean[0], path[2].Variance(0)}
		reference.Near(t, "path", got, []float64{3, 0.4, 0.5, 0.5}, 1e-12)
	}
}

func TestFaultsAreErrors(t *testing.T) {
	fault := func(_ any, err error) error { return err }
	one, sine, square := gauss.Scalar(0, 1), gauss.Func(autodiff.Expr.Sin), gauss.Func(autodiff.Expr.Square)
	hill := gauss.NoisyFunc(func(x autodiff.Expr) (_, _ autodiff.Expr) { return x.Scale(0), x.Square().Scale(-3).Exp() })
	pair := gauss.Func(func(x autodiff.Expr) autodiff.Expr {
		return autodiff.Concat(autodiff.Cols, x.Square().Add(x), x.Square().Sub(x))
	})
	for _, c := range []struct {
		want string
		err  error
	}{
		{"needs 64000000 points", fault(standardNormal(6, 1).Through(sine, gauss.GaussHermite{}))},
		{"needs 1.048576e+26 points", fault(standardNormal(20, 1).Through(sine, gauss.GaussHermite{}))},
		{"needs 2000000000 points", fault(one.Through(sine, gauss.MonteCarlo{Samples: 2e9}))},
		{"at least 6", fault(standardNormal(3, 1).Through(sine, gauss.MonteCarlo{Samples: 5}))},
		{"must be 1 or 2", fault(one.Through(sine, gauss.Taylor{Order: 3}))},
		{"must be 3 or 5", fault(one.Through(sine, gauss.Cubature{Degree: 4}))},
		{"from 2 to 200", fault(one.Through(sine, gauss.GaussHermite{Order: 1}))},
		{"α²(d + κ) > 0", fault(one.Through(sine, gauss.Unscented{Kappa: new(-1.0)}))},
		{"does not suit", fault(one.Through(sine, gauss.Table{}))},
		{"regularization", fault(one.Through(sine, gauss.AssumedDensity{Regularization: -1}))},
		{"negative variance", fault(one.Through(square, gauss.Unscented{Kappa: new(-0.5)}))},
		{"negative variance", fault(one.Through(hill, gauss.Taylor{Order: 2}))},
		{"negative variance", fault(one.Through(gauss.NoisyFunc(func(x autodiff.Expr) (_, _ autodiff.Expr) { return x, x.Graph().Row(-0.5) }), nil))},
		{"none of them negative", fault(one.Through(gauss.Constant{Mean: []float64{0}, Variance: []float64{-1}}, nil))},
		{"each of its 2 means", fault(one.Through(gauss.Constant{Mean: []float64{0, 0}, Variance: []float64{1}}, nil))},
		{"at least one map", fault(one.Through(gauss.Sum{}, nil))},
		{"at step 1", fault(one.Forecast(square, 3, nil, nil, gauss.Unscented{Kappa: new(-0.5)}))},
		{"covariance is positive semidefinite", fault(one.Through(pair, gauss.Unscented{Kappa: new(-0.5)}))},
		{"the input must be", fault(gauss.Scalar(0, -0.1).Through(sine, nil))},
		{"the input must be", fault(gauss.Scalar(math.NaN(), 1).Through(sine, nil))},
		{"the input must be", fault(gauss.Normal{Mean: []float64{0, 0}, Cov: mat.NewSymDense(2, []float64{1, 2, 2, 1})}.Through(sine, nil))},
		{"same size", fault(gauss.Normal{Mean: []float64{0}}.Through(sine, nil))},
		{"no map", fault(one.Through(nil, nil))},
		{"one row for each", fault(one.Through(gauss.Func(func(x autodiff.Expr) autodiff.Expr { return x.Sum() }), nil))},
		{"Stein", fault(gauss.Scalar(0, 0).ExpectedGradient(sine, nil))},
		{"must give one", fault(one.ExpectedCost(sine, pair, nil))},
		{"above 0", fault(one.ExpectedLogLikelihood(sine, []float64{1}, []float64{0}, nil))},
		{"next state", fault(one.Forecast(pair, 2, nil, nil, nil))},
		{"0 steps", fault(one.Forecast(sine, 0, nil, nil, nil))},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", c.err, c.want)
		}
	}
}

func ExampleNormal() {
	x, sine := gauss.Scalar(1, 0.5), gauss.Func(autodiff.Expr.Sin)
	for _, integrator := range []gauss.Integrator{gauss.Exact{}, gauss.Unscented{}, gauss.Taylor{}} {
		y, err := x.Through(sine, integrator)
		if err != nil {
			panic(err)
		}
		fmt.Printf("mean %.4f, variance %.4f\n", y.Mean[0], y.Variance(0))
	}
	// Output:
	// mean 0.6553, variance 0.1471
	// mean 0.6561, variance 0.1548
	// mean 0.8415, variance 0.1460
}
