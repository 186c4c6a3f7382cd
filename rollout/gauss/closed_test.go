package gauss_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout/gauss"
)

// valueAndJacobian returns all moments of f, and their derivatives for the input's mean and for a factor of its covariance.
func valueAndJacobian(t *testing.T, f gauss.Map, in gauss.Integrator, mean []float64, factor ...float64) []autodiff.Value {
	dim := len(mean)
	return noError(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		value, jacobian := autodiff.Jacobian(func(p autodiff.Expr) autodiff.Expr {
			a := p.Slice(autodiff.Cols, dim, p.Cols()).Reshape(autodiff.Zeros(dim, dim).Shape)
			return allMoments(f, gauss.Gaussian{Mean: p.Slice(autodiff.Cols, 0, dim), Cov: a.T().MatMul(a)}, in)
		}, g.Row(append(mean, factor...)...))
		return []autodiff.Expr{value, jacobian}
	}))(t)
}

func TestClosedFormsAgreeWithQuadrature(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(rows int) *mat.Dense {
		m := mat.NewDense(rows, 2, nil)
		m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
		return m
	}
	process := func(mean gauss.Map) gauss.Map {
		prior := gpmodel.GP{Mean: mean, Outputs: []gpmodel.Output{
			gpmodel.NewOutput(kernel.NewSE(1, 0.9, 1.4), 0.1), gpmodel.NewOutput(kernel.NewSE(0.5, 1.2, 0.8), 0.05),
		}}
		return noError(prior.Condition(gpmodel.Data{X: draw(8), Y: draw(8)}))(t)
	}
	setup := policy.Setup{Samples: [][]float64{{0, 0}, {1, -1}, {-1, 0.5}}, Actions: 2, Random: random}
	closedOnly := gauss.Exact{Report: func(string, gauss.Integrator) { t.Error("a stage has no closed form") }}
	compare := func(name string, f gauss.Map, closed, rule gauss.Integrator, tolerance float64, mean []float64, factor ...float64) {
		got, want := valueAndJacobian(t, f, closed, mean, factor...), valueAndJacobian(t, gauss.NoisyFunc(f.At), rule, mean, factor...)
		reference.Near(t, name+": moments", got[0].Data, want[0].Data, tolerance)
		reference.Near(t, name+": derivatives", got[1].Data, want[1].Data, tolerance)
	}
	for name, f := range map[string]gauss.Map{
		"affine":         gpmodel.LinearMean(draw(2), 1, 2),
		"constant":       gauss.Constant{Mean: []float64{1}, Variance: []float64{2}},
		"sines":          gauss.Append{Map: gauss.SinCos(0, 1)},
		"process":        process(nil),
		"process + line": process(gpmodel.LinearMean(draw(2), 1, 2)),
		"linear policy":  policy.NewLinear(setup),
		"rbf policy":     policy.NewRBF(4)(setup),
		"squash":         policy.Squash{Lower: []float64{-1, 0}, Upper: []float64{2, 5}},
		"saturating":     cost.Saturating{Target: []float64{0.5, 0}, Width: []float64{0.8, 1.2}},
		"quadratic":      cost.Quadratic{Target: []float64{0.5, 0}, Width: []float64{0.8, 1.2}},
		"linear cost":    cost.Linear{Slope: []float64{2, -1}},
	} {
		compare(name, f, closedOnly, gauss.GaussHermite{Order: 40}, 1e-9, []float64{0.3, -0.4}, 0.4, 0.1, -0.2, 0.3)
	}
	// A kink defeats Gauss-Hermite, and leaves an error in the grid's derivatives of about its step.
	compare("hinge", cost.Hinge{Slope: 2, Lower: -0.2, Upper: 0.5}, closedOnly, trapezoid(180_001), 1e-4, []float64{0.3}, 0.4)
	compare("process + sines", process(gauss.Sine{}), gauss.Exact{}, gauss.GaussHermite{Order: 40}, 1e-8, []float64{0.3, -0.4}, 0.4, 0.1, -0.2, 0.3)
}
