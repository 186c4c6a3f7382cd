package gpmodel_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

func TestPredictInBlocks(t *testing.T) {
	p, x := surely(ripplesPrior(0.1).Condition(ripples(1, 30, 0.1))), ripples(2, 601, 0).X
	want := surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		mean, variance := p.At(g.Const(autodiff.FromMatrix(x)))
		return []autodiff.Expr{mean, variance}
	}))
	for name, predict := range map[string]func(mat.Matrix) (_, _ *mat.Dense, _ error){
		"once": p.Predict, "small blocks": surely(p.Predictor(7)).Predict, "a block to spare": surely(p.Predictor(700)).Predict,
	} {
		mean, variance, err := predict(x)
		reference.Near(t, name+": means", surely(mean, err).RawMatrix().Data, want[0].Data, 1e-12)
		reference.Near(t, name+": variances", variance.RawMatrix().Data, want[1].Data, 1e-12)
	}
}

func TestPredictNamesFaults(t *testing.T) {
	p := surely(ripplesPrior(0.1).Condition(ripples(1, 30, 0.1)))
	floats.Scale(2, p.Root.Data) // the data now explain more than all of the variance
	for want, x := range map[string]mat.Matrix{
		"no points":                 &mat.Dense{},
		"5 columns":                 mat.NewDense(1, 5, nil),
		"input 0 is NaN in row 0":   mat.NewDense(1, p.Basis.Cols, append([]float64{math.NaN()}, make([]float64, p.Basis.Cols-1)...)),
		"variance of output 0 is -": p.Basis.Dense(),
	} {
		if _, _, err := p.Predict(x); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestLinearTrendExtrapolates(t *testing.T) {
	d := tabulate(100, func(a, _, noise float64) (x0, x1, y float64) { return a + 5, 7, 3*a + 0.01*noise })
	mean := surely(gpmodel.Fit(t.Context(), d, gpmodel.Settings{Mean: gpmodel.LinearTrend{}})).Mean
	got := surely(gauss.Normal{Mean: []float64{105, 7}, Cov: mat.NewSymDense(2, nil)}.Expected(mean, nil))
	reference.Near(t, "far from the data", got, []float64{300}, 0.02)
}

func ExamplePosterior_Predict() {
	prior := gpmodel.GP{Outputs: []gpmodel.Output{gpmodel.NewOutput(kernel.NewMatern52(1, 1), 0.01)}}
	posterior, err := prior.Condition(gpmodel.Data{X: mat.NewVecDense(3, []float64{-1, 0, 1}), Y: mat.NewVecDense(3, []float64{1, 0, 1})})
	if err != nil {
		panic(err)
	}
	mean, variance, _ := posterior.Predict(mat.NewDense(1, 1, []float64{0}))
	fmt.Printf("at 0: mean %.2f, variance %.2f\n", mean.At(0, 0), variance.At(0, 0))
	y, _ := gauss.Scalar(0, 0.25).Through(posterior, nil)
	fmt.Printf("at N(0, 0.25): mean %.2f, variance %.2f\n", y.Mean[0], y.Variance(0))
	// Output:
	// at 0: mean 0.02, variance 0.01
	// at N(0, 0.25): mean 0.32, variance 0.15
}

func TestOneLengthscaleServesAllInputs(t *testing.T) {
	d, x := ripples(1, 12, 0.1), gauss.Normal{Mean: []float64{0.2, 0.3}, Cov: mat.NewDiagDense(2, []float64{0.1, 0.2})}
	results := func(k kernel.SE) (all []float64) {
		given := &gpmodel.GP{Outputs: []gpmodel.Output{gpmodel.NewOutput(k, 0.01), gpmodel.NewOutput(kernel.NewSE(1, 1, 2), 0.01)}}
		for _, prior := range []*gpmodel.GP{given, surely(gpmodel.Fit(t.Context(), d, gpmodel.Settings{Kernel: k}))} {
			for _, in := range []gauss.Integrator{nil, gauss.Unscented{}} {
				y := surely(x.Through(surely(prior.Condition(d)), in))
				all = append(all, y.Mean[0], y.Variance(0))
			}
		}
		return all
	}
	reference.Near(t, "predictions", results(kernel.NewSE(1, 0.7)), results(kernel.NewSE(1, 0.7, 0.7)), 1e-12)
}

func TestConditionNamesAFaultyPrior(t *testing.T) {
	d, outputs := ripples(1, 5, 0.1), ripplesPrior(0.1).Outputs
	for want, c := range map[string]struct {
		prior gpmodel.GP
		data  gpmodel.Data
	}{
		"the prior mean gives 1 numbers for 2 outputs": {gpmodel.GP{Outputs: outputs, Mean: gauss.Constant{Mean: []float64{3}}}, d},
		"output 1 has no kernel":                       {gpmodel.GP{Outputs: []gpmodel.Output{outputs[0], {}}}, d},
		"no data":                                      {gpmodel.GP{Outputs: outputs}, gpmodel.Data{X: (*mat.Dense)(nil), Y: d.Y}},
	} {
		if _, err := c.prior.Condition(c.data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
