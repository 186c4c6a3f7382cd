package rollout

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Gaussian is the Method that holds the state to be Gaussian at every step.
type Gaussian struct {
	// Integrator carries the state through the model, and through any other stage that has no closed form.
	// Nil means moment matching, gauss.Exact{}. If it makes a covariance clearly indefinite, the cost is NaN.
	//
	// Angles, policies and costs keep their closed forms. A few points on a wide angle or a narrow cost
	// would make the objective rough, and a linearised policy would ignore the limits of its actions.
	Integrator gauss.Integrator
}

const (
	// MaxPoints is the most points that an integrator may take for one stage of one step.
	MaxPoints = 10_000
	// fallbackPoints is the default budget for a stage with no closed form. It is spent at every step of every gradient.
	fallbackPoints = 32
)

// Rollout implements Method.
func (m Gaussian) Rollout(g *autodiff.Graph, l Loop) Trajectory {
	l.check(g)
	integrator, matching := m.matching()
	if !matching {
		l.Transition.Predict = withoutClosedForm(l.Transition.Predict)
	}
	start := l.Start.Gaussian(g)
	_, emitted := autodiff.Scan(l.Horizon, []autodiff.Expr{start.Mean, start.Cov}, l.Plan.inputs(g), func(state, input []autodiff.Expr) (next, emit []autodiff.Expr) {
		step, x := l.stages(input), gauss.Gaussian{Mean: state[0], Cov: state[1]}
		if step.noise != nil {
			x = x.Independent(gauss.Gaussian{Mean: g.Const(autodiff.Zeros(1, len(step.noise))), Cov: g.Row(step.noise...).Diagonal()})
		}
		after := integrator.Integrate(step.update, integrator.Integrate(step.predict, x).Gaussian).Gaussian
		after.Cov = after.Cov.Symmetric()
		charge := l.charge(integrator.Integrate(step.cost, after).Gaussian)
		x = gauss.Span(0, l.State.Dim()).Moments(after, nil).Gaussian
		signals := gauss.Span(0, l.State.signals()).Moments(after, nil)
		return []autodiff.Expr{x.Mean, x.Cov}, []autodiff.Expr{signals.Guard(charge, m.Integrator), x.Mean, x.Cov}
	})
	t := l.trajectory(emitted)
	t.Total = t.Total.Mul(gauss.CheckVariances(t.Means.Stack(), t.Covs.Diag().Stack()))
	return t
}

// matching returns the integrator of every stage, and whether the method is moment matching.
func (m Gaussian) matching() (gauss.Exact, bool) {
	exact, ok := m.Integrator.(gauss.Exact)
	if !ok && m.Integrator != nil {
		return gauss.Exact{Fallback: limited{m.Integrator}}, false
	}
	if exact.Fallback == nil {
		exact.Fallback = gauss.Auto{Points: fallbackPoints}
	}
	return exact, true
}

// withoutClosedForm hides a model's closed form. A first choice of inputs stays apart, so that a rule spans only those.
func withoutClosedForm(model gauss.Map) gauss.Map {
	if chain, ok := model.(gauss.Chain); ok && len(chain) > 1 {
		if inputs, ok := chain[0].(gauss.Select); ok {
			return gauss.Chain{inputs, gauss.NoisyFunc(chain[1:].At)}
		}
	}
	return gauss.NoisyFunc(model.At)
}

// limited is an integrator that refuses to take more than MaxPoints.
type limited struct{ gauss.Integrator }

func (l limited) Integrate(f gauss.Map, x gauss.Gaussian) gauss.Moments {
	return l.Integrator.Integrate(gauss.NoisyFunc(func(points autodiff.Expr) (mean, variance autodiff.Expr) {
		if points.Rows() > MaxPoints {
			autodiff.Failf("rollout: the rule needs %d points for %d inputs, and the limit for each step is %d; "+
				"choose a smaller rule, such as the unscented one", points.Rows(), x.Dim(), MaxPoints)
		}
		return f.At(points)
	}), x)
}

// Check reports whether the integrator suits the inputs of a state's model, so that a run can be refused before it
// uses the plant.
func (m Gaussian) Check(s State) error {
	integrator, _ := m.matching()
	return autodiff.Try(func() {
		g, dim := autodiff.NewGraph(), len(s.ModelInputs())
		integrator.Fallback.Integrate(gauss.Select{0}, gauss.Gaussian{Mean: g.Const(autodiff.Zeros(1, dim)), Cov: g.Eye(dim)})
	})
}
