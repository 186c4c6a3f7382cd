package learn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"github.com/gopilco/pilco/rollout/plan"
	"gonum.org/v1/gonum/floats"
)

// planSettings scales a planner to a cost and to the states seen. The declared rates are to die down, unless the cost
// asks for motion: that is, it has a slope for some rate when all are zero.
func (l *Learner) planSettings(loop rollout.Loop) (s plan.Settings, _ error) {
	const stillness = 10
	signals, actions := l.state.Spec.Signals, len(l.state.Spec.Actions)
	var causes [][]float64
	for _, i := range evenly(len(l.dynamics.samples), gpmodel.DefaultSubset) {
		causes = append(causes, l.dynamics.samples[i].Cause)
	}
	isRate := make([]float64, len(signals)+actions)
	for i, signal := range signals {
		if signal.RateOf != "" {
			isRate[i] = 1
		}
	}
	program, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		cost, seen, rates := gauss.Expected(loop.Cost), g.Const(autodiff.FromRows(causes)), g.Row(isRate...)
		_, slopes := autodiff.Pullback(cost, seen.Sub(seen.Mul(rates)), g.Row(1))
		start := autodiff.Concat(autodiff.Cols, loop.Start.Gaussian(g).Mean.Slice(autodiff.Cols, 0, len(signals)), g.Const(autodiff.Zeros(1, actions)))
		// The start's cost is what a plan can save at each step, unless the plant starts at its goal.
		return []autodiff.Expr{cost(start).Abs().Max(cost(seen).Abs().Mean().Scale(0.03)), slopes.Mul(rates).Abs().Sum()}
	})
	if err != nil {
		return s, err
	}
	program.Run()
	unit, moving := cmp.Or(program.Outputs[0].Data[0], 1), program.Outputs[1].Data[0] != 0
	if math.IsNaN(unit - unit) {
		return s, fmt.Errorf("the cost is not finite at the start or at a state seen: %w", program.Trace())
	}
	s = plan.Settings{Effort: plan.DefaultEffort * unit, Gentleness: plan.DefaultGentleness * unit, Spreads: l.spreadsSeen()}
	if s.Stillness = make([]float64, l.state.Dim()); !moving {
		floats.ScaleTo(s.Stillness[:len(signals)], stillness*unit, isRate[:len(signals)])
	}
	return s, nil
}

// spreadsSeen returns a quarter of the range of each coordinate of the state, which trials at rest do not shrink.
// An angle's is 1.
func (l *Learner) spreadsSeen() (spreads []float64) {
	for i := range l.state.Dim() {
		lowest, highest := math.Inf(1), math.Inf(-1)
		for _, s := range l.dynamics.samples {
			lowest, highest = min(lowest, s.State[i]), max(highest, s.State[i])
		}
		if spreads = append(spreads, cmp.Or((highest-lowest)/4, 1)); i < len(l.state.Spec.Signals) && l.state.Spec.Signals[i].Angle {
			spreads[i] = 1
		}
	}
	return spreads
}
