package cost

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Quadratic is the squared distance to a target. Its fields are those of [Saturating].
//
//	c(x) = (x − Target) W (x − Target)ᵀ
type Quadratic struct {
	Target, Width []float64
	Weight        mat.Symmetric
}

// At implements gauss.Map.
func (c Quadratic) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	return asMap(c, x.Cols()).At(x)
}

// Moments implements gauss.Analytic.
func (c Quadratic) Moments(x gauss.Gaussian, _ gauss.Integrator) gauss.Moments {
	return closedForm.Integrate(asMap(c, x.Dim()), x)
}

func (c Quadratic) form(inputs int) (form, *Error) {
	return distance(bowl{}, c.Target, c.Width, c.Weight, inputs)
}

// bowl is ‖u‖².
type bowl struct{}

func (bowl) At(u autodiff.Expr) (mean, variance autodiff.Expr) {
	return u.Square().Sum(autodiff.Cols), nil
}

// Moments returns E = ‖μ‖² + tr Σ and Var = 4μΣμᵀ + 2 tr Σ².
func (b bowl) Moments(u gauss.Gaussian, _ gauss.Integrator) gauss.Moments {
	atMean, _ := b.At(u.Mean)
	slope := u.Mean.T().Scale(2)
	return moments(atMean.Add(u.Cov.Trace()), u.Cov.Sandwich(slope).Add(u.Cov.Square().Sum().Scale(2)), slope)
}
