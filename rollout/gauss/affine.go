package gauss

import (
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Affine is y = xA + b, with A of shape D×E and b of shape 1×E or nil.
type Affine struct{ A, B autodiff.Expr }

// At implements Map.
func (f Affine) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	return autodiff.Total(x.MatMul(f.A), f.B), nil
}

// Moments returns the exact moments:
//
//	E[y] = μA + b    Cov[y] = AᵀΣA
func (f Affine) Moments(x Gaussian, _ Integrator) Moments {
	mean, _ := f.At(x.Mean)
	return Moments{Gaussian{mean, x.Cov.Sandwich(f.A)}, f.A}
}

// Linear returns the constant map y = xA.
func Linear(a autodiff.Value) Map {
	return Lazy(func(g *autodiff.Graph) Map { return Affine{A: g.Const(a)} })
}

// Select picks coordinates by position. They may repeat.
type Select []int

// Span selects the positions from ≤ i < to.
func Span(from, to int) (s Select) {
	for i := from; i < to; i++ {
		s = append(s, i)
	}
	return s
}

// At implements Map.
func (s Select) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	return x.Take(autodiff.Cols, s...), nil
}

// Moments implements Analytic.
func (s Select) Moments(x Gaussian, _ Integrator) Moments {
	return Moments{
		Gaussian{x.Mean.Take(autodiff.Cols, s...), x.Cov.Take(autodiff.Rows, s...).Take(autodiff.Cols, s...)},
		x.Graph().Eye(x.Dim()).Take(autodiff.Cols, s...),
	}
}

// Constant is y ~ N(Mean, diag(Variance)) whatever x is. Variance may be nil.
type Constant struct{ Mean, Variance []float64 }

// At implements Map.
func (c Constant) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	g, shape := x.Graph(), autodiff.Shape{Batch: 1, Rows: x.Rows(), Cols: len(c.Mean)}
	if c.Variance != nil {
		variance = g.Row(c.variances()...).Broadcast(shape)
	}
	return g.Row(c.Mean...).Broadcast(shape), variance
}

// Moments implements Analytic.
func (c Constant) Moments(x Gaussian, _ Integrator) Moments {
	g := x.Graph()
	return Moments{Gaussian{g.Row(c.Mean...), g.Row(c.variances()...).Diagonal()}, g.Const(autodiff.Zeros(x.Dim(), len(c.Mean)))}
}

func (c Constant) variances() []float64 {
	if c.Variance == nil {
		return make([]float64, len(c.Mean))
	}
	if len(c.Variance) != len(c.Mean) || slices.ContainsFunc(c.Variance, func(v float64) bool { return v < 0 }) {
		autodiff.Failf("gauss: a constant has the variances %v; give one for each of its %d means, none of them negative", c.Variance, len(c.Mean))
	}
	return c.Variance
}
