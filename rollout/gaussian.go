package rollout

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Gaussian is the Method that holds the state to be Gaussian at every step.
type Gaussian struct {
	// Integrator carries the state through the policy and the model, and then through the cost.
	// Nil means exact moment matching.
	Integrator gauss.Integrator
}

// Rollout implements Method.
func (m Gaussian) Rollout(g *autodiff.Graph, l Loop) Trajectory {
	integrator, step, start := m.Integrator, l.stages(), l.Start.Gaussian(g)
	if integrator == nil {
		integrator = gauss.Exact{}
	}
	_, emitted := autodiff.Scan(l.Horizon, []autodiff.Expr{start.Mean, start.Cov}, nil, func(state, _ []autodiff.Expr) (next, emit []autodiff.Expr) {
		x := gauss.Gaussian{Mean: state[0], Cov: state[1]}
		if step.noise != nil {
			x = x.Independent(gauss.Gaussian{Mean: g.Const(autodiff.Zeros(1, len(step.noise))), Cov: g.Row(step.noise...).Diagonal()})
		}
		predicted := integrator.Integrate(step.predict, x)
		after := gauss.Exact{Fallback: integrator}.Integrate(step.update, predicted.Gaussian).Gaussian
		after.Cov = after.Cov.Symmetric()
		cost := integrator.Integrate(step.cost, after)
		x = gauss.Span(0, l.State.Dim()).Moments(after, nil).Gaussian
		return []autodiff.Expr{x.Mean, x.Cov}, []autodiff.Expr{l.charge(cost.Gaussian), x.Mean, x.Cov}
	})
	return l.trajectory(emitted)
}
