package gpmodel_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"gonum.org/v1/gonum/mat"
)

// surely takes the results of a call that must succeed.
func surely[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fitcLikelihoods(g *autodiff.Graph, f gpmodel.FITC, d gpmodel.Data) (row autodiff.Expr) {
	x, y := g.Const(autodiff.FromMatrix(d.X)), g.Const(autodiff.FromMatrix(d.Y))
	for a := range f.Prior.Outputs {
		row = autodiff.Concat(autodiff.Cols, row, f.NegLogLikelihood(a, x, y.Col(a)))
	}
	return row
}

// ripples returns rows of two inputs in [−2, 2], and two smooth functions of them with noise of the given size.
func ripples(seed uint64, n int, noise float64) gpmodel.Data {
	random := rand.New(rand.NewPCG(seed, 1))
	x, y := mat.NewDense(n, 2, nil), mat.NewDense(n, 2, nil)
	for i := range n {
		a, b := 4*random.Float64()-2, 4*random.Float64()-2
		x.SetRow(i, []float64{a, b})
		y.SetRow(i, []float64{math.Sin(2*a)*math.Cos(b) + noise*random.NormFloat64(), math.Sin(a+b) + noise*random.NormFloat64()})
	}
	return gpmodel.Data{X: x, Y: y, InputNames: []string{"a", "b"}, OutputNames: []string{"f", "g"}}
}

func ripplesPrior(noise float64) *gpmodel.GP {
	return &gpmodel.GP{Outputs: []gpmodel.Output{
		gpmodel.NewOutput(kernel.NewSE(1, 1, 1.5), noise*noise), gpmodel.NewOutput(kernel.NewSE(2, 2, 2), noise*noise),
	}}
}

func ripplesFITC(points int) gpmodel.FITC {
	return gpmodel.FITC{Prior: ripplesPrior(0.1), Basis: autodiff.NewVariable("basis", autodiff.FromMatrix(ripples(9, points, 0).X))}
}

// onRipples returns a posterior's means and variances at some fresh points, and the root mean square of its error.
func onRipples(p *gpmodel.Posterior) (means, variances []float64, rms float64) {
	d := ripples(99, 200, 0)
	values := surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		mean, variance := p.At(g.Const(autodiff.FromMatrix(d.X)))
		return []autodiff.Expr{mean, variance, mean.Sub(g.Const(autodiff.FromMatrix(d.Y))).Square().Mean().Sqrt()}
	}))
	return values[0].Data, values[1].Data, values[2].Data[0]
}

func TestFITCGradient(t *testing.T) {
	f, d := ripplesFITC(6), ripples(1, 25, 0.1)
	variables := []*autodiff.Variable{f.Basis}
	for _, o := range f.Prior.Outputs {
		variables = append(variables, o.LogNoiseStd, o.Kernel.(kernel.SE).LogStd, o.Kernel.(kernel.SE).LogLengthscales)
	}
	gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return fitcLikelihoods(g, f, d) }, variables...)
}

// The rows fill one block and a part of the next, and the basis is singular.
func TestFITCOnAllRowsIsExact(t *testing.T) {
	d, prior := ripples(1, 300, 0.1), ripplesPrior(0.1)
	f := gpmodel.FITC{Prior: prior, Basis: autodiff.NewVariable("basis", autodiff.FromMatrix(d.X)), Jitter: 1e-9}
	means, variances, _ := onRipples(surely(f.Condition(t.Context(), d)))
	wantMeans, wantVariances, _ := onRipples(surely(prior.Condition(d)))
	reference.Near(t, "means", means, wantMeans, 1e-5)
	reference.Near(t, "variances", variances, wantVariances, 1e-5)
}

func TestFITCWithMorePointsThanRows(t *testing.T) {
	f, d := ripplesFITC(150), ripples(1, 3, 0.1)
	f.Jitter = 1e-10
	means, variances, _ := onRipples(surely(f.Condition(t.Context(), d)))
	wantMeans, wantVariances, _ := onRipples(surely(f.Prior.Condition(d)))
	reference.Near(t, "means", means, wantMeans, 1e-4)
	reference.Near(t, "variances", variances, wantVariances, 1e-4)
}

func TestMovingInducingPointsPredictsBetter(t *testing.T) {
	f, d := ripplesFITC(14), ripples(1, 300, 0.1)
	_, _, before := onRipples(surely(f.Condition(t.Context(), d)))
	if err := f.Optimize(t.Context(), d, 50); err != nil {
		t.Fatal(err)
	}
	if _, _, after := onRipples(surely(f.Condition(t.Context(), d))); after > before/2 {
		t.Errorf("the error went from %v to %v", before, after)
	}
}

func TestFITCRefuses(t *testing.T) {
	d := ripples(1, 10, 0.1)
	for want, spoil := range map[string]func(f *gpmodel.FITC){
		"at least one inducing point": func(f *gpmodel.FITC) { f.Basis = nil },
		"the inducing points 3":       func(f *gpmodel.FITC) { f.Basis.Value = autodiff.Zeros(2, 3) },
		"the jitter is -1":            func(f *gpmodel.FITC) { f.Jitter = -1 },
		`output "f" is not finite`:    func(f *gpmodel.FITC) { f.Basis.Data[0] = math.NaN() },
	} {
		f := ripplesFITC(4)
		spoil(&f)
		if _, err := f.Condition(t.Context(), d); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wide := gpmodel.FITC{Prior: ripplesPrior(0.1), Basis: autodiff.NewVariable("basis", autodiff.Zeros(600, 10))}
	if err := wide.Optimize(t.Context(), gpmodel.Data{X: mat.NewDense(10, 10, nil), Y: d.Y}, 1); err == nil || !strings.Contains(err.Error(), "at most 500") {
		t.Errorf("got %v for too many coordinates", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ripplesFITC(4).Condition(ctx, d); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
