package policy

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Linear is v = Wx + b.
type Linear struct {
	Weights *autodiff.Variable // one row for each action
	Bias    *autodiff.Variable // a row
}

// NewLinear is the Kind of linear policy. It starts with small random weights.
func NewLinear(s Setup) Policy {
	return Linear{randomVariable("weights", s.Actions, len(s.Samples[0]), 0.01, s.Random), autodiff.NewVariable("bias", autodiff.Zeros(1, s.Actions))}
}

// Variables implements Policy.
func (p Linear) Variables() []*autodiff.Variable { return []*autodiff.Variable{p.Weights, p.Bias} }

// At implements gauss.Map.
func (p Linear) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return p.in(x.Graph()).At(x) }

// Moments implements gauss.Analytic.
func (p Linear) Moments(x gauss.Gaussian, parts gauss.Integrator) gauss.Moments {
	return p.in(x.Graph()).Moments(x, parts)
}

func (p Linear) in(g *autodiff.Graph) gauss.Affine {
	return gauss.Affine{A: g.Var(p.Weights).T(), B: g.Var(p.Bias)}
}
