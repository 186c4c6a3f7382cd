package gpmodel_test

import (
	"bytes"
	"log/slog"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// tabulate returns n rows of two inputs and one target, made from three standard normal numbers.
func tabulate(n int, row func(a, b, noise float64) (x0, x1, y float64)) gpmodel.Data {
	random, x, y := rand.New(rand.NewPCG(5, 6)), mat.NewDense(n, 2, nil), mat.NewDense(n, 1, nil)
	for i := range n {
		x0, x1, target := row(random.NormFloat64(), random.NormFloat64(), random.NormFloat64())
		x.SetRow(i, []float64{x0, x1})
		y.Set(i, 0, target)
	}
	return gpmodel.Data{X: x, Y: y, InputNames: []string{"level", "valve"}, OutputNames: []string{"flow"}}
}

func wavyRow(a, b, noise float64) (x0, x1, y float64) {
	return a, b, math.Sin(2*a) + 0.3*b*b + 0.05*noise
}

// fitExact returns the fitted posterior and what was logged.
func fitExact(t *testing.T, d gpmodel.Data) (*gpmodel.Posterior, string) {
	t.Helper()
	var log bytes.Buffer
	prior, err := gpmodel.Fit(t.Context(), d, gpmodel.Settings{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	posterior, err := prior.Condition(d)
	if err != nil {
		t.Fatal(err)
	}
	return posterior, log.String()
}

// momentsAndSlopes returns the mean and the variance at a Gaussian input, and the gradient of the mean.
func momentsAndSlopes(t *testing.T, p *gpmodel.Posterior, mean, std []float64) []float64 {
	t.Helper()
	input := autodiff.NewVariable("input", autodiff.Row(mean...))
	program, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		y := gauss.Exact{}.Integrate(p, gauss.Gaussian{Mean: g.Var(input), Cov: g.Row(std...).Square().Diagonal()})
		_, gradients := autodiff.ValueAndGrad(y.Mean, g.Var(input))
		return []autodiff.Expr{autodiff.Concat(autodiff.Cols, y.Mean, y.Cov, gradients[0])}
	})
	if err == nil {
		err = program.Trace()
	}
	if err != nil {
		t.Fatal(err)
	}
	return program.Outputs[0].Data
}

func TestExactGradients(t *testing.T) {
	d := tabulate(15, wavyRow)
	likelihood, err := gpmodel.NewLikelihood(d, gpmodel.Settings{MaxSignalToNoise: 5, Smooth: true}) // the start is beyond this wall
	if err != nil {
		t.Fatal(err)
	}
	objective := likelihood.Objectives[0]
	point, gradient := autodiff.NewVariable("hyperparameters", autodiff.Row(objective.Point()...)), objective.Point()
	objective.Evaluate(point.Data, gradient)
	worst, err := gradcheck.Compare(func() float64 { return objective.Evaluate(point.Data, objective.Point()) },
		[]*autodiff.Variable{point}, [][]float64{gradient})
	if err != nil || worst.Relative > gradcheck.Tolerance {
		t.Errorf("likelihood: %v, %v", worst, err)
	}

	posterior, _ := fitExact(t, d)
	x := autodiff.NewVariable("x", autodiff.FromRows([][]float64{{0.2, -0.4}, {0.3, 0.1}, {-0.1, 0.5}}))
	gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr {
		mean, variance := posterior.At(g.Var(x))
		y := gauss.Exact{}.Integrate(posterior, gauss.Gaussian{Mean: g.Var(x).Mean(autodiff.Rows), Cov: g.Var(x).T().MatMul(g.Var(x))})
		return autodiff.Concat(autodiff.Rows, mean, variance, y.Mean, y.Cov, y.Slope)
	}, x)
}

func TestFitFindsTheFunctionAndItsNoise(t *testing.T) {
	posterior, log := fitExact(t, tabulate(120, wavyRow))
	_, _, want := wavyRow(0.5, -1, 0)
	reference.Near(t, "mean", momentsAndSlopes(t, posterior, []float64{0.5, -1}, []float64{0, 0})[:1], []float64{want}, 0.04)
	if std := math.Sqrt(posterior.Prior.Outputs[0].NoiseVariance()); math.Abs(std-0.05) > 0.01 || log != "" {
		t.Errorf("noise %v, want 0.05; log %q", std, log)
	}
}

func TestFitIsIndependentOfUnits(t *testing.T) {
	plain, _ := fitExact(t, tabulate(60, wavyRow))
	other, _ := fitExact(t, tabulate(60, func(a, b, noise float64) (float64, float64, float64) {
		x0, x1, y := wavyRow(a, b, noise)
		return 1000 * x0, 101325 + 0.01*x1, 101325 + 50*y // millimetres, and pressures in pascals
	}))
	want := momentsAndSlopes(t, plain, []float64{0.5, -1}, []float64{0.2, 0.3})
	got := momentsAndSlopes(t, other, []float64{500, 101325 - 0.01}, []float64{200, 0.003})
	got[0] -= 101325
	floats.Div(got, []float64{50, 50 * 50, 50.0 / 1000, 50 / 0.01})
	reference.Near(t, "mean, variance and gradient", got, want, 1e-6)
}

func TestFitSurvivesDegenerateData(t *testing.T) {
	for name, c := range map[string]struct {
		data    gpmodel.Data
		warning string
		mean    float64 // at (0.5, 0)
	}{
		"identical rows": {tabulate(50, func(_, _, _ float64) (float64, float64, float64) { return 0.5, 0, 3 }), `input \"level\"`, 3},
		"one row":        {tabulate(1, func(_, _, _ float64) (float64, float64, float64) { return 0.5, 0, 2 }), `output \"flow\"`, 2},
		"no noise":       {tabulate(50, func(x, u, _ float64) (float64, float64, float64) { return x, u, x + 0.1*u }), "", 0.5},
		"idle action":    {tabulate(50, func(x, _, _ float64) (float64, float64, float64) { return x, 0, x * x }), `input \"valve\"`, 0.25},
		"stuck sensor":   {tabulate(50, func(x, u, _ float64) (float64, float64, float64) { return x, u, 0 }), `output \"flow\"`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			posterior, log := fitExact(t, c.data)
			if !strings.Contains(log, c.warning) {
				t.Errorf("the log %q does not name %s", log, c.warning)
			}
			reference.Near(t, "mean", momentsAndSlopes(t, posterior, []float64{0.5, 0}, []float64{0, 0})[:1], []float64{c.mean}, 0.01)
			momentsAndSlopes(t, posterior, []float64{30, -7}, []float64{1, 1})
			output := posterior.Prior.Outputs[0]
			if ratio := math.Exp(output.Kernel.(kernel.SE).LogStd.Data[0] - output.LogNoiseStd.Data[0]); ratio > 1.02*500 {
				t.Errorf("the signal-to-noise ratio is %v", ratio)
			}
		})
	}
}

func TestJitterIsRelativeAndLogged(t *testing.T) {
	for _, size := range []float64{1e-9, 1, 1e9} {
		var log bytes.Buffer
		prior := gpmodel.GP{Outputs: []gpmodel.Output{gpmodel.NewOutput(kernel.NewSE(size*size, 1, 1), 0)}, Logger: slog.New(slog.NewTextHandler(&log, nil))}
		posterior, err := prior.Condition(tabulate(50, func(_, _, _ float64) (float64, float64, float64) { return 1, 2, size }))
		if err != nil {
			t.Fatal(err)
		}
		mean, _ := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			mean, _ := posterior.At(g.Row(1, 2))
			return []autodiff.Expr{mean.Scale(1 / size)}
		})
		reference.Near(t, "mean", mean[0].Data, []float64{1}, 1e-6)
		if !strings.Contains(log.String(), "jitter") {
			t.Errorf("size %v: the log is %q", size, log.String())
		}
	}
}

func TestFitNamesDataThatAreNotFinite(t *testing.T) {
	d := tabulate(10, wavyRow)
	d.X.(*mat.Dense).Set(7, 1, math.NaN())
	if _, err := gpmodel.Fit(t.Context(), d, gpmodel.Settings{}); err == nil || !strings.Contains(err.Error(), `"valve" is NaN in row 7`) {
		t.Errorf("got %v", err)
	}
}
