package rollout

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Start is a distribution of the first state.
type Start interface {
	// Gaussian returns its mean and covariance.
	Gaussian(g *autodiff.Graph) gauss.Gaussian
}

// Normal is a Gaussian start. Its mean and covariance are inputs of the graph, so they can change between runs.
type Normal struct{ Mean, Cov *autodiff.Variable }

// NewNormal returns the start whose coordinates are independent, with the given means and standard deviations.
func NewNormal(mean, std []float64) Normal {
	cov := autodiff.Zeros(len(std), len(std))
	for i, s := range std {
		cov.Dense().Set(i, i, s*s)
	}
	return Normal{autodiff.NewVariable("start_mean", autodiff.Row(mean...)), autodiff.NewVariable("start_cov", cov)}
}

// Gaussian implements Start.
func (n Normal) Gaussian(g *autodiff.Graph) gauss.Gaussian {
	return gauss.Gaussian{Mean: g.Var(n.Mean), Cov: g.Var(n.Cov).Symmetric()}
}
