package gpmodel

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Posterior is what every kind of GP knows of a function. For each output, on n basis points Z:
//
//	mean(x) = m(x) + β k(Z, x)    variance(x) = k(x, x) − ‖R k(Z, x)‖²
//
// The variables are slow inputs of any graph that uses the posterior: change them in place
// and call [autodiff.Program.Refresh], and nothing need be built again.
type Posterior struct {
	Prior   *GP
	Basis   *autodiff.Variable // Z, n×D
	Weights *autodiff.Variable // β, E×1×n
	Root    *autodiff.Variable // R, E×n×n and lower triangular
}

// NewPosterior returns the posterior on the given basis that has seen nothing, and so equals the prior.
func NewPosterior(prior *GP, basis autodiff.Value) *Posterior {
	slow := func(name string, rows int) *autodiff.Variable {
		shape := autodiff.Shape{Batch: len(prior.Outputs), Rows: rows, Cols: basis.Rows}
		return &autodiff.Variable{Name: name, Value: autodiff.Value{Shape: shape, Data: make([]float64, shape.Size())}, Slow: true}
	}
	return &Posterior{prior, &autodiff.Variable{Name: "basis", Value: basis, Slow: true}, slow("weights", 1), slow("root", basis.Rows)}
}

// set writes β and R of output a.
func (p *Posterior) set(a int, weights, root autodiff.Value) {
	copy(p.Weights.Data[a*weights.Size():], weights.Data)
	copy(p.Root.Data[a*root.Size():], root.Data)
}

// At implements gauss.Map.
func (p *Posterior) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return p.in(x).At(x) }

// Moments implements gauss.Analytic. There is a closed form if every kernel is a [kernel.SE] and the prior mean is affine.
func (p *Posterior) Moments(x gauss.Gaussian, parts gauss.Integrator) gauss.Moments {
	return parts.Integrate(p.in(x.Mean), x)
}

// in returns the posterior as a map in the graph of its input x.
func (p *Posterior) in(x autodiff.Expr) gauss.Map {
	if x.Cols() != p.Basis.Cols {
		autodiff.Failf("gpmodel: the model has %d inputs, and got %d", p.Basis.Cols, x.Cols())
	}
	var deviation gauss.Map = gauss.NoisyFunc(p.deviation)
	if closed, ok := p.expansion(x.Graph()); ok {
		deviation = closed
	}
	if p.Prior.Mean == nil {
		return deviation
	}
	return gauss.Sum{deviation, p.Prior.Mean}
}

func (p *Posterior) expansion(g *autodiff.Graph) (f gauss.Expansion, ok bool) {
	var lengthscales, stds []autodiff.Expr
	for _, output := range p.Prior.Outputs {
		k, ok := output.Kernel.(kernel.SE)
		if !ok {
			return f, false
		}
		perInput := g.Var(k.LogLengthscales).Broadcast(autodiff.Shape{Batch: 1, Rows: 1, Cols: p.Basis.Cols})
		lengthscales, stds = append(lengthscales, perInput), append(stds, g.Var(k.LogStd))
	}
	return gauss.Expansion{
		Centers:      g.Var(p.Basis),
		Lengthscales: autodiff.Concat(autodiff.Batch, lengthscales...).Exp(),
		LogVariance:  autodiff.Concat(autodiff.Batch, stds...).Scale(2),
		Weights:      g.Var(p.Weights),
		Root:         g.Var(p.Root),
	}, true
}

// deviation is the posterior less the prior mean, for any kernels.
func (p *Posterior) deviation(x autodiff.Expr) (mean, variance autodiff.Expr) {
	g := x.Graph()
	var cross, prior []autodiff.Expr
	for _, output := range p.Prior.Outputs {
		cross, prior = append(cross, output.Kernel.Cov(g.Var(p.Basis), x)), append(prior, kernel.Variance(output.Kernel, x).T())
	}
	return gauss.Regress(autodiff.Concat(autodiff.Batch, cross...), autodiff.Concat(autodiff.Batch, prior...), g.Var(p.Weights), g.Var(p.Root))
}
