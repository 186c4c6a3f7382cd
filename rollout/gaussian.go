package rollout

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Gaussian is the Method that holds the state to be Gaussian at every step.
type Gaussian struct {
	// Integrator carries the state through the policy and the model, and through any cost that has no closed form.
	// Nil means moment matching, gauss.Exact{}. A step whose covariance comes out clearly indefinite gives NaN.
	Integrator gauss.Integrator
}

// fallbackPoints is the default budget for a stage with no closed form. It is spent at every step of every gradient.
const fallbackPoints = 32

// integrators returns the one for the policy and the model, and the one for all else. A few points miss a narrow
// cost, which makes the objective rough, so the cost keeps its closed form.
func (m Gaussian) integrators() (dynamics gauss.Integrator, rest gauss.Exact) {
	exact, ok := m.Integrator.(gauss.Exact)
	if !ok && m.Integrator != nil {
		return m.Integrator, gauss.Exact{Fallback: m.Integrator}
	}
	if exact.Fallback == nil {
		exact.Fallback = gauss.Auto{Points: fallbackPoints}
	}
	return exact, exact
}

// MaxPoints is the most points that a point rule may take at each step.
const MaxPoints = 10_000

// Check reports whether the integrator suits a state, so that a run can be refused before it uses the plant.
func (m Gaussian) Check(s State) error {
	if _, exact := m.Integrator.(gauss.Exact); exact || m.Integrator == nil {
		return nil
	}
	noise, _ := s.sensors()
	dim := s.Dim() + len(noise)
	return autodiff.Try(func() {
		g := autodiff.NewGraph()
		gauss.Gaussian{Mean: g.Const(autodiff.Zeros(1, dim)), Cov: g.Eye(dim)}.Through(gauss.Func(func(x autodiff.Expr) autodiff.Expr {
			if x.Rows() > MaxPoints {
				autodiff.Failf("rollout: the rule needs %d points for the %d numbers of the state and its sensor noise, "+
					"and the limit for each step is %d; choose a smaller rule, such as the unscented one", x.Rows(), dim, MaxPoints)
			}
			return x.Col(0)
		}), m.Integrator)
	})
}

// Rollout implements Method.
func (m Gaussian) Rollout(g *autodiff.Graph, l Loop) Trajectory {
	if err := m.Check(l.State); err != nil {
		panic(autodiff.Error{Err: err})
	}
	dynamics, rest := m.integrators()
	step, start := l.stages(), l.Start.Gaussian(g)
	_, emitted := autodiff.Scan(l.Horizon, []autodiff.Expr{start.Mean, start.Cov}, nil, func(state, _ []autodiff.Expr) (next, emit []autodiff.Expr) {
		x := gauss.Gaussian{Mean: state[0], Cov: state[1]}
		if step.noise != nil {
			x = x.Independent(gauss.Gaussian{Mean: g.Const(autodiff.Zeros(1, len(step.noise))), Cov: g.Row(step.noise...).Diagonal()})
		}
		after := rest.Integrate(step.update, dynamics.Integrate(step.predict, x).Gaussian).Gaussian
		after = gauss.Gaussian{Mean: after.Mean, Cov: after.Cov.Symmetric()}.CheckedAfter(m.Integrator)
		cost := rest.Integrate(step.cost, after)
		x = gauss.Span(0, l.State.Dim()).Moments(after, nil).Gaussian
		return []autodiff.Expr{x.Mean, x.Cov}, []autodiff.Expr{l.charge(cost.Gaussian), x.Mean, x.Cov}
	})
	return l.trajectory(emitted)
}
