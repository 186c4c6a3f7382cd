package cost

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// sum is a weighted sum of maps, each of some of the columns.
type sum []summand

type summand struct {
	name    string
	weight  float64
	columns gauss.Select
	core    gauss.Map
}

func (s summand) unweighted() gauss.Map {
	return gauss.Named{Name: s.name, Map: gauss.Chain{s.columns, s.core}}
}

func (s sum) At(y autodiff.Expr) (mean, variance autodiff.Expr) {
	for _, term := range s {
		m, v := term.unweighted().At(y)
		mean = autodiff.Total(mean, m.Scale(term.weight))
		if v != nil {
			variance = autodiff.Total(variance, v.Scale(term.weight*term.weight))
		}
	}
	return mean, variance
}

func (s sum) Moments(y gauss.Gaussian, parts gauss.Integrator) gauss.Moments {
	var mean, variance, slope autodiff.Expr
	terms := make([]integrated, len(s))
	for i, term := range s {
		a := integrated{term, parts.Integrate(term.unweighted(), y), y, parts}
		mean, slope = autodiff.Total(mean, a.Mean.Scale(a.weight)), autodiff.Total(slope, a.Slope.Scale(a.weight))
		variance = autodiff.Total(variance, a.Cov.Scale(a.weight*a.weight))
		for _, b := range terms[:i] {
			variance = variance.Add(covariance(a, b).Scale(2 * a.weight * b.weight))
		}
		terms[i] = a
	}
	return moments(mean, variance, slope)
}

// integrated is a term with its unweighted moments at y.
type integrated struct {
	summand
	gauss.Moments
	y     gauss.Gaussian
	parts gauss.Integrator
}

func (a integrated) meanAt(y gauss.Gaussian) autodiff.Expr {
	return a.parts.Integrate(a.unweighted(), y).Mean
}

// covariance returns Cov[a, b]. If a is 1 − bump, that is E[bump]·(E[b] − Ẽ[b]), with Ẽ tilted by the bump.
// Otherwise it takes two terms of the Hermite expansion, which ends there if a or b is at most quadratic:
//
//	Cov[a, b] = E[∇a]ᵀ Σ E[∇b] + ½ tr(E[∇²a] Σ E[∇²b] Σ) + …
func covariance(a, b integrated) autodiff.Expr {
	first := a.Slope.T().MatMul(a.y.Cov).MatMul(b.Slope)
	switch {
	case is[line](a) || is[line](b):
		return first
	case is[well](a):
		return a.Mean.Shift(-1).Mul(b.meanAt(tilted(a.y, a.columns)).Sub(b.Mean))
	case is[well](b):
		return covariance(b, a)
	}
	return first.Add(a.curvature().Mul(b.curvature().T()).Sum().Scale(0.5))
}

func is[Core gauss.Map](a integrated) bool {
	_, ok := a.core.(Core)
	return ok
}

// curvature returns E[∇²a] Σ, by Price's theorem: E[∇²a] = 2 ∂E[a]/∂Σ.
func (a integrated) curvature() autodiff.Expr {
	_, hessian := autodiff.Pullback(func(cov autodiff.Expr) autodiff.Expr {
		return a.meanAt(gauss.Gaussian{Mean: a.y.Mean, Cov: cov})
	}, a.y.Cov, a.y.Graph().Row(2))
	return hessian.Symmetric().MatMul(a.y.Cov)
}
