package kernel

import "github.com/gopilco/pilco/autodiff"

// Matern32 is σ² (1 + s) exp(−s), with s² = 3 Σ (xᵢ − zᵢ)²/ℓᵢ². Its functions have one derivative.
type Matern32 struct{ LogStd, LogLengthscales *autodiff.Variable }

// Matern52 is σ² (1 + s + s²/3) exp(−s), with s² = 5 Σ (xᵢ − zᵢ)²/ℓᵢ². Its functions have two derivatives.
type Matern52 struct{ LogStd, LogLengthscales *autodiff.Variable }

// NewMatern32 returns the Matérn 3/2 kernel of variance σ² and the given lengthscales.
func NewMatern32(variance float64, lengthscales ...float64) Matern32 {
	return Matern32(NewSE(variance, lengthscales...))
}

// NewMatern52 returns the Matérn 5/2 kernel of variance σ² and the given lengthscales.
func NewMatern52(variance float64, lengthscales ...float64) Matern52 {
	return Matern52(NewSE(variance, lengthscales...))
}

// Cov implements Kernel.
func (k Matern32) Cov(x, z autodiff.Expr) autodiff.Expr {
	return matern(3, -1.0/2, func(s, _ autodiff.Expr) autodiff.Expr { return s.Shift(1) }).scaled(SE(k), nil, x, z)
}

// Cov implements Kernel.
func (k Matern52) Cov(x, z autodiff.Expr) autodiff.Expr {
	return matern(5, -1.0/6, func(s, q autodiff.Expr) autodiff.Expr { return s.Add(q.Scale(1.0 / 3)).Shift(1) }).scaled(SE(k), nil, x, z)
}

// Adapt is as for [SE].
func (k Matern32) Adapt(s Scales) (Kernel, []Hyperparameter) {
	sizes, bounded := SE(k).Adapt(s)
	return Matern32(sizes.(SE)), bounded
}

// Adapt is as for [SE].
func (k Matern52) Adapt(s Scales) (Kernel, []Hyperparameter) {
	sizes, bounded := SE(k).Adapt(s)
	return Matern52(sizes.(SE)), bounded
}

// matern returns polynomial(s, q) exp(−s), with q = s² = twiceNu·‖x − z‖².
//
// The root has no derivative at q = 0, although the kernel has. So below a tiny q the kernel goes on as a straight
// line in q with its true slope at zero, which is the same to rounding and has every derivative that exists there.
func matern(twiceNu, slopeAtZero float64, polynomial func(s, q autodiff.Expr) autodiff.Expr) Func {
	return func(x, z autodiff.Expr) autodiff.Expr {
		q := SquaredDistances(x, z).Scale(twiceNu)
		apart := q.Max(x.Graph().Row(1e-10))
		s := apart.Sqrt()
		return polynomial(s, apart).Mul(s.Neg().Exp()).Add(q.Sub(apart).Scale(slopeAtZero))
	}
}
