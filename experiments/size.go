package experiments

import (
	"cmp"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Limits on products of settings, each of which may be within its own.
const (
	maxPrediction = 50_000_000 // steps × points × (units + state), to which a gradient's memory is proportional
	maxSketched   = 100_000    // starts × units
)

// checkSize refuses settings that together would run out of memory, before the plant is used. The method has passed its check.
func (e *Experiment) checkSize(s rollout.State, method rollout.Method) error {
	units, state := e.Policy.Basis+e.Policy.Laws, s.Dim()+len(s.Spec.Actions)
	if e.Policy.Kind == "auto" || e.Plans() {
		units = max(learn.DefaultBasis, min(cmp.Or(e.PlanningHorizon, e.Horizon), learn.MaxLaws))
	}
	for _, width := range e.Policy.Hidden {
		units += width
	}
	steps, points := cmp.Or(e.PlanningHorizon, e.Horizon), max(state, pointsOf(method, s))
	switch {
	case float64(steps)*float64(points)*float64(units+state) > maxPrediction:
		return faultf("horizon", "%d steps × %d points × (%d units of the policy + %d numbers of state) is past the limit of %d for a prediction; "+
			"give a shorter planning_horizon or history, fewer particles or samples, or a smaller policy", steps, points, units, state, maxPrediction)
	case e.Search.Starts*units > maxSketched:
		return faultf("search.starts", "%d starts × %d units of the policy is past the limit of %d; give fewer", e.Search.Starts, units, maxSketched)
	case e.Model.Kind == "exact" && e.Horizon > gpmodel.MaxExactRows:
		return faultf("model.kind", "an exact model takes at most %d steps, and one trial has %d; choose auto", gpmodel.MaxExactRows, e.Horizon)
	}
	return nil
}

// pointsOf returns the most points at which a method visits the model in one step.
func pointsOf(method rollout.Method, s rollout.State) (points int) {
	switch m := method.(type) {
	case nil: // the learner may choose particles
		return rollout.DefaultParticles
	case rollout.Particles:
		return m.Count
	case rollout.Gaussian:
		if m.Integrator != nil {
			g, dim := autodiff.NewGraph(), len(s.ModelInputs())
			m.Integrator.Integrate(gauss.Func(func(x autodiff.Expr) autodiff.Expr {
				points = max(points, x.Rows())
				return x.Col(0)
			}), gauss.Gaussian{Mean: g.Const(autodiff.Zeros(1, dim)), Cov: g.Eye(dim)})
		}
	}
	return points
}
