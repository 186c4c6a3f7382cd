package rollout

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Plan is a feedback law for each step: outputsₜ = features·Gainsₜ + Offsetsₜ. Both are inputs of the graph.
type Plan struct{ Gains, Offsets *autodiff.Variable }

// NewPlan returns the plan of zeros, with an output for each action.
func NewPlan(s State, horizon int) *Plan {
	zeros := func(name string, rows int) *autodiff.Variable {
		v := autodiff.Zeros(horizon*rows, s.actions())
		v.Batch, v.Rows = horizon, rows
		return autodiff.NewVariable(name, v)
	}
	return &Plan{zeros("gains", len(s.featuresOf(s.Dim()))), zeros("offsets", 1)}
}

// fits reports whether the plan is of the size that NewPlan gives.
func (p *Plan) fits(s State, horizon int) bool {
	want := NewPlan(s, horizon)
	return p.Gains != nil && p.Offsets != nil && p.Gains.Shape == want.Gains.Shape && p.Offsets.Shape == want.Offsets.Shape
}

// Set gives the plan another's laws, from some step of it on. Past the other's end, its last law is repeated.
// The other may be the plan itself.
func (p *Plan) Set(other *Plan, first int) {
	for _, pair := range [][2]*autodiff.Variable{{p.Gains, other.Gains}, {p.Offsets, other.Offsets}} {
		to, from := pair[0], pair[1]
		size := to.Rows * to.Cols
		for t := range to.Batch {
			copy(to.Data[t*size:][:size], from.Data[min(first+t, from.Batch-1)*size:])
		}
	}
}

// Along returns the mean state before each step of a prediction under the loop's plan, its features, and the plan's
// outputs there. Each has a row for each step.
func (l Loop) Along(path Trajectory) (states, features, outputs autodiff.Expr) {
	g := path.Means.Graph()
	states = autodiff.Concat(autodiff.Rows, l.Start.Gaussian(g).Mean, path.Means.Stack()).Slice(autodiff.Rows, 0, l.Horizon)
	features, _ = l.State.Features().At(states)
	return states, features, features.Unstack().MatMul(g.Var(l.Plan.Gains)).Add(g.Var(l.Plan.Offsets)).Stack()
}

// inputs returns what a scan deals out to its steps. A nil plan has none.
func (p *Plan) inputs(g *autodiff.Graph) []autodiff.Expr {
	if p == nil {
		return nil
	}
	return []autodiff.Expr{g.Var(p.Gains), g.Var(p.Offsets)}
}

// Nominal is the Method that leaves out all doubt: it follows the mean model from the mean start, with exact sensors.
type Nominal struct{}

// Rollout implements Method.
func (Nominal) Rollout(g *autodiff.Graph, l Loop) Trajectory {
	l.check(g)
	l.State.Spec, l.Transition.Predict = l.State.Spec.Clone(), gauss.Expected(l.Transition.Predict)
	for i := range l.State.Spec.Signals {
		l.State.Spec.Signals[i].NoiseStd = 0
	}
	inputs, dim := l.Plan.inputs(g), l.State.Dim()
	_, emitted := autodiff.Scan(l.Horizon, []autodiff.Expr{l.Start.Gaussian(g).Mean}, inputs, func(state, input []autodiff.Expr) (next, emit []autodiff.Expr) {
		step := l.stages(input)
		after, _ := gauss.Chain{step.predict, step.update}.At(state[0])
		return []autodiff.Expr{after.Slice(autodiff.Cols, 0, dim)}, []autodiff.Expr{after}
	})
	costs, _ := l.stages(firstStep(inputs)).cost.At(emitted[0].Stack())
	covs := g.Fill(autodiff.Shape{Batch: l.Horizon, Rows: dim, Cols: dim}, 0)
	return l.trajectory([]autodiff.Expr{costs.Unstack(), emitted[0].Slice(autodiff.Cols, 0, dim), covs})
}
