package kernel

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
)

// Periodic is σ² exp(−2 Σ sin²(π (xᵢ − zᵢ)/pᵢ)/ℓᵢ²). The periods p are in the inputs' units, and ℓ has none.
type Periodic struct{ LogStd, LogLengthscales, LogPeriods *autodiff.Variable }

// NewPeriodic returns the periodic kernel of variance σ², with one lengthscale and one period for each input.
func NewPeriodic(variance float64, lengthscales, periods []float64) Periodic {
	sizes := NewSE(variance, lengthscales...)
	return Periodic{sizes.LogStd, sizes.LogLengthscales, Logs("log_periods", periods...)}
}

// Cov implements Kernel. It is the squared exponential of the inputs, each wrapped around a circle.
func (k Periodic) Cov(x, z autodiff.Expr) autodiff.Expr {
	frequencies, lengthscales := perInput(k.LogPeriods, x).Reciprocal().Scale(2*math.Pi), perInput(k.LogLengthscales, x)
	wrapped := func(x autodiff.Expr) autodiff.Expr {
		angles := x.Mul(frequencies)
		return autodiff.Concat(autodiff.Cols, angles.Sin().Div(lengthscales), angles.Cos().Div(lengthscales))
	}
	return SquaredDistances(wrapped(x), wrapped(z)).Scale(-0.5).Add(x.Graph().Var(k.LogStd).Scale(2)).Exp()
}

// Adapt starts an unset period at about the range of its input. The likelihood has a peak near every multiple
// of a true period, and fitting climbs the nearest: set the period if you know it roughly.
func (k Periodic) Adapt(s Scales) (Kernel, []Hyperparameter) {
	std := NewHyperparameter("log_signal_std", k.LogStd, 100, s.Output)
	lengthscales := NewHyperparameter("log_lengthscales", k.LogLengthscales, 100, s.each(func(float64) float64 { return 1 })...)
	periods := NewHyperparameter("log_periods", k.LogPeriods, 1000, s.each(func(spread float64) float64 { return 4 * spread })...)
	return Periodic{std.Variable, lengthscales.Variable, periods.Variable}, []Hyperparameter{std, lengthscales, periods}
}
