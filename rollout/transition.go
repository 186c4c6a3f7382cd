package rollout

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Transition takes the extended state to the next state, in two parts.
type Transition struct {
	// Predict maps the extended state to what is uncertain about the step, such as a GP's outputs.
	Predict gauss.Map
	// Update maps the extended state, followed by that prediction, to the next state. It has no noise.
	Update gauss.Map
}

// Differences returns the transition that adds a predicted change to each signal.
// The model maps [State.ModelInputs] to those changes.
func (s State) Differences(model gauss.Map) Transition {
	changes := autodiff.Zeros(s.extended()+s.signals(), s.signals())
	for i := range s.signals() {
		changes.Dense().Set(s.extended()+i, i, 1)
	}
	return s.Linear(model, changes)
}

// Linear returns the transition in which the signals change by a matrix product: the extended state
// followed by the model's outputs, times changes.
func (s State) Linear(model gauss.Map, changes autodiff.Value) Transition {
	update := gauss.Lazy(func(g *autodiff.Graph) gauss.Map {
		change, eye := g.Const(changes), g.Eye(changes.Rows)
		next := []autodiff.Expr{eye.Slice(autodiff.Cols, 0, s.signals()).Add(change)}
		if s.History > 0 {
			next = append(next, change)
		}
		older := gauss.Span(s.signals(), s.measured()-s.signals())
		for ago := range s.Delay + s.History {
			older = append(older, s.action(ago)...)
		}
		if len(older) > 0 {
			next = append(next, eye.Take(autodiff.Cols, older...))
		}
		return gauss.Affine{A: autodiff.Concat(autodiff.Cols, next...)}
	})
	return Transition{Predict: gauss.Chain{s.ModelInputs(), model}, Update: update}
}
