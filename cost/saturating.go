package cost

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Saturating is 0 at the target and rises to 1 far from it:
//
//	c(x) = 1 − exp(−½ (x − Target) W (x − Target)ᵀ)
type Saturating struct {
	// Target is zero if nil.
	Target []float64
	// Width gives W = diag(1/Width²). It has one entry for all inputs, or one for each.
	Width []float64
	// Weight gives W in full, in place of Width. It may be singular. With neither, W is the identity.
	Weight mat.Symmetric
}

// At implements gauss.Map.
func (c Saturating) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	return asMap(c, x.Cols()).At(x)
}

// Moments implements gauss.Analytic.
func (c Saturating) Moments(x gauss.Gaussian, _ gauss.Integrator) gauss.Moments {
	return closedForm.Integrate(asMap(c, x.Dim()), x)
}

func (c Saturating) form(inputs int) (form, *Error) {
	return distance(well{}, c.Target, c.Width, c.Weight, inputs)
}

// well is 1 − b(u), for the bump b(u) = exp(−½‖u‖²).
type well struct{}

func (well) At(u autodiff.Expr) (mean, variance autodiff.Expr) {
	return u.Graph().Row(1).Sub(u.Square().Sum(autodiff.Cols).Scale(-0.5).Exp()), nil
}

// Moments uses b(u)² = b(√2 u) for the variance.
func (well) Moments(u gauss.Gaussian, _ gauss.Integrator) gauss.Moments {
	bump, pull := expectedBump(u, 1)
	squared, _ := expectedBump(u, 2)
	return moments(u.Graph().Row(1).Sub(bump), squared.Sub(bump.Square()), pull.Mul(bump))
}

// expectedBump returns E[b(u)ᵏ] = |I + kΣ|^−½ exp(−½ k μ·pull), and pull = (I + kΣ)⁻¹μᵀ.
func expectedBump(u gauss.Gaussian, k float64) (bump, pull autodiff.Expr) {
	wide := u.Cov.Scale(k).Add(u.Graph().Eye(u.Dim()))
	pull = wide.Solve(u.Mean.T())
	return u.Mean.MatMul(pull).Scale(k).Add(wide.LogDet()).Scale(-0.5).Exp(), pull
}

// tilted returns the distribution whose density is that of y times b(u), normalised, where u is some of y's
// coordinates. It is what a Kalman filter believes after reading u as 0, with unit noise.
func tilted(y gauss.Gaussian, u gauss.Select) gauss.Gaussian {
	cross := y.Cov.Take(autodiff.Rows, u...)
	gain := cross.Take(autodiff.Cols, u...).Add(y.Graph().Eye(len(u))).Solve(cross)
	return gauss.Gaussian{
		Mean: y.Mean.Sub(y.Mean.Take(autodiff.Cols, u...).MatMul(gain)),
		Cov:  y.Cov.Sub(cross.T().MatMul(gain)).Symmetric(),
	}
}

// Widened returns the cost that is as high at factor times the distance.
func (c Saturating) Widened(factor float64) Saturating {
	if c.Weight != nil {
		var weight mat.SymDense
		weight.ScaleSym(1/(factor*factor), c.Weight)
		c.Weight = &weight
		return c
	}
	if c.Width == nil {
		c.Width = []float64{1}
	}
	c.Width = floats.ScaleTo(make([]float64, len(c.Width)), factor, c.Width)
	return c
}
