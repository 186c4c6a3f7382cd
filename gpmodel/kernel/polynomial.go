package kernel

import (
	"cmp"
	"math"

	"github.com/gopilco/pilco/autodiff"
)

// Linear is Σ sᵢ² (xᵢ − cᵢ)(zᵢ − cᵢ): a plane through the centre c, whose slopes have standard deviations s.
// A nil Center is the origin, and Adapt moves it to the data's mean.
type Linear struct {
	LogSlopeStds *autodiff.Variable
	Center       []float64
}

// NewLinear returns the linear kernel about the origin, with the given standard deviation of each slope.
func NewLinear(slopeStds ...float64) Linear {
	return Linear{LogSlopeStds: Logs("log_slope_stds", slopeStds...)}
}

// Cov implements Kernel.
func (k Linear) Cov(x, z autodiff.Expr) autodiff.Expr {
	return centered(x, k.Center).Mul(perInput(k.LogSlopeStds, x).Square()).MatMul(centered(z, k.Center).T())
}

// Adapt starts with the inputs sharing the output's variance equally.
func (k Linear) Adapt(s Scales) (Kernel, []Hyperparameter) {
	share := s.Output / math.Sqrt(float64(len(s.Spread)))
	slopes := NewHyperparameter("log_slope_stds", k.LogSlopeStds, 1000, s.each(func(spread float64) float64 { return share / spread })...)
	return Linear{slopes.Variable, s.centerOr(k.Center)}, []Hyperparameter{slopes}
}

// MaxDegree is the highest degree of a [Polynomial].
const MaxDegree = 10

// Polynomial is σ² (1 + Σ (xᵢ − cᵢ)(zᵢ − cᵢ)/ℓᵢ²)^Degree. Its Center is as in [Linear].
type Polynomial struct {
	// Degree is 2 if it is left at 0.
	Degree                  int
	LogStd, LogLengthscales *autodiff.Variable
	Center                  []float64
}

// NewPolynomial returns the polynomial kernel about the origin, with variance σ² there.
func NewPolynomial(degree int, variance float64, lengthscales ...float64) Polynomial {
	sizes := NewSE(variance, lengthscales...)
	return Polynomial{Degree: degree, LogStd: sizes.LogStd, LogLengthscales: sizes.LogLengthscales}
}

// Cov implements Kernel.
func (k Polynomial) Cov(x, z autodiff.Expr) autodiff.Expr {
	if k.Degree < 0 || k.Degree > MaxDegree {
		autodiff.Failf("kernel: a polynomial's degree is %d, and must be from 1 to %d", k.Degree, MaxDegree)
	}
	return Func(func(x, z autodiff.Expr) autodiff.Expr {
		base := x.MatMul(z.T()).Shift(1)
		power := base
		for range cmp.Or(k.Degree, 2) - 1 {
			power = power.Mul(base)
		}
		return power
	}).scaled(SE{k.LogStd, k.LogLengthscales}, k.Center, x, z)
}

// Adapt starts with lengthscales at which the variance over the data is a few times σ², whatever the degree.
func (k Polynomial) Adapt(s Scales) (Kernel, []Hyperparameter) {
	stretch := math.Sqrt(float64(len(s.Spread) * max(k.Degree, 2)))
	s.Spread = s.each(func(spread float64) float64 { return stretch * spread })
	sizes, bounded := SE{k.LogStd, k.LogLengthscales}.Adapt(s)
	return Polynomial{k.Degree, sizes.(SE).LogStd, sizes.(SE).LogLengthscales, s.centerOr(k.Center)}, bounded
}
