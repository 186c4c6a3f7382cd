package experiments

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Limits on products of settings, each of which may be within its own.
const (
	maxPrediction = 80_000_000 // steps × points × numbers at a point, each of which takes about 10 bytes
	maxSketched   = 100_000    // starts × units
)

// otherAngleUnits are the spellings of degrees and of turns.
var otherAngleUnits = []string{"°", "º", "deg", "degree", "degrees", "rev", "turn", "turns"}

// CheckLearnable refuses an experiment that a learner with this state would take, but would learn wrongly, in vain,
// or until it ran out of memory. Call it before the plant is used. Reading a stored run does not need it.
func (e *Experiment) CheckLearnable(s rollout.State) error {
	for _, signal := range s.Spec.Signals {
		if signal.Angle && slices.Contains(otherAngleUnits, strings.ToLower(signal.Unit)) {
			return e.source.locate(faultf("env.signals", "the angle %q has the unit %q; angles are in radians, so convert it and its rate", signal.Name, signal.Unit))
		}
	}
	if e.PlanningHorizon > 0 && e.PlanningHorizon <= e.Delay {
		return e.source.locate(faultf("planning_horizon", "ends before the first action takes effect; give more than the delay of %d", e.Delay))
	}
	return e.source.locate(e.checkSize(s))
}

func (e *Experiment) checkSize(s rollout.State) error {
	method, err := e.rollout()
	if err != nil {
		return err
	}
	steps, state := cmp.Or(e.PlanningHorizon, e.Horizon), s.Dim()+len(s.Spec.Actions)
	units := e.Policy.Basis + e.Policy.Laws
	if e.Policy.Kind == "auto" || e.Plans() {
		units = max(learn.DefaultBasis, min(steps, learn.MaxLaws))
	}
	for _, width := range e.Policy.Hidden {
		units += width
	}
	// The model keeps some fifty numbers for each one of the state, or else the state's Jacobian.
	points, numbers := max(state, pointsOf(method, s)), units+state*max(state, 50)
	switch {
	case e.Model.Kind == "exact" && e.Horizon > gpmodel.MaxExactRows:
		return faultf("model.kind", "an exact model takes at most %d steps, and one trial has %d; choose auto", gpmodel.MaxExactRows, e.Horizon)
	case float64(steps)*float64(points)*float64(numbers) > maxPrediction:
		return faultf("horizon", "%d steps × %d points × %d numbers (for a state of %d and a policy of %d units) is past the limit of %d for a prediction; "+
			"give a shorter planning_horizon, history or delay, fewer particles or samples, or a smaller policy", steps, points, numbers, state, units, maxPrediction)
	case e.Search.Starts*units > maxSketched:
		return faultf("search.starts", "%d starts × %d units of the policy is past the limit of %d; give fewer", e.Search.Starts, units, maxSketched)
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
