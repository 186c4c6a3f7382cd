package kernel

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// SE is the squared exponential with a lengthscale for each input: σ² exp(−½ Σ (xᵢ − zᵢ)²/ℓᵢ²).
// It is the kernel whose moments have a closed form.
type SE struct{ LogStd, LogLengthscales *autodiff.Variable }

// NewSE returns the squared exponential of variance σ² and the given lengthscales: one for each input, or one for all.
func NewSE(variance float64, lengthscales ...float64) SE {
	return SE{Logs("log_signal_std", math.Sqrt(variance)), Logs("log_lengthscales", lengthscales...)}
}

// Cov implements Kernel.
func (k SE) Cov(x, z autodiff.Expr) autodiff.Expr {
	return gauss.SquaredExponential(x, z, perInput(k.LogLengthscales, x), x.Graph().Var(k.LogStd).Scale(2))
}

// Adapt keeps each lengthscale within a factor of 100 of its input's spread.
func (k SE) Adapt(s Scales) (Kernel, []Hyperparameter) {
	std := NewHyperparameter("log_signal_std", k.LogStd, 100, s.Output)
	lengthscales := NewHyperparameter("log_lengthscales", k.LogLengthscales, 100, s.Spread...)
	lengthscales.Lengths = true
	return SE{std.Variable, lengthscales.Variable}, []Hyperparameter{std, lengthscales}
}
