package rollout

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

// Transition takes the extended state to the next state, in two parts.
type Transition struct {
	// Predict maps the extended state to what is uncertain about the step, such as a GP's outputs.
	Predict gauss.Map
	// Update maps the extended state, followed by that prediction, to the next state. It has no noise.
	Update gauss.Map
}

// Next returns the state that is expected after each extended state.
func (t Transition) Next(extended autodiff.Expr) autodiff.Expr {
	return gauss.MeanOf(gauss.Chain{gauss.Append{Map: gauss.Expected(t.Predict)}, t.Update})(extended)
}

// Differences returns the transition that adds a predicted change to each signal.
// The model maps [State.ModelInputs] to those changes.
func (s State) Differences(model gauss.Map) Transition {
	changes := mat.NewDense(s.Dim()+s.signals(), s.signals(), nil)
	for i := range s.signals() {
		changes.Set(s.Dim()+i, i, 1)
	}
	return s.Linear(model, changes)
}

// Linear returns the transition in which the signals change by a matrix product: the state
// followed by the model's outputs, times changes.
func (s State) Linear(model gauss.Map, changes mat.Matrix) Transition {
	update := gauss.Lazy(func(g *autodiff.Graph) gauss.Map {
		outputs, _ := changes.Dims()
		outputs -= s.Dim()
		eye := g.Eye(s.extended() + outputs)
		read := append(gauss.Span(0, s.Dim()), gauss.Span(s.extended(), s.extended()+outputs)...)
		change := eye.Take(autodiff.Cols, read...).MatMul(g.Const(autodiff.FromMatrix(changes)))
		next := []autodiff.Expr{eye.Slice(autodiff.Cols, 0, s.signals()).Add(change)}
		if s.History > 0 {
			next = append(next, change)
		}
		older := append(gauss.Span(s.signals(), s.measured()-s.signals()), s.keptActions()...)
		if len(older) > 0 {
			next = append(next, eye.Take(autodiff.Cols, older...))
		}
		return gauss.Affine{A: autodiff.Concat(autodiff.Cols, next...)}
	})
	return Transition{Predict: gauss.Chain{s.ModelInputs(), model}, Update: update}
}
