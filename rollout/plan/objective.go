package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout"
)

// Settings say what a planner lowers. With x the nominal state in spreads, and v the plan's outputs on the way, that is
//
//	Σ Weightsₜ E[cₜ] + Effort (vₜ² + vₜ⁴) + (t/H)⁶ Stillness·ln(1 + xₜ²)
//
// The zero value suits a cost and a state of order 1.
type Settings struct {
	// Method gives the expected costs. Nil means rollout.Nominal{}.
	Method rollout.Method
	// Weights has an entry for each step. Nil means the loop's discounts.
	Weights []float64
	// Effort keeps the actions off their limits, which leaves the feedback room to act. Zero means DefaultEffort.
	Effort float64
	// Stillness has an entry for each coordinate of the state. On rates, it makes a plan come to rest at its goal
	// and not swing through it. Nil means zeros.
	Stillness []float64
	// Spreads holds the usual size of each coordinate of the state. Nil means ones.
	Spreads []float64
	// Gentleness is the weight that the gains give to the square of their own action. Zero means DefaultGentleness.
	Gentleness float64
}

// The defaults, for a cost of order 1.
const (
	DefaultEffort     = 0.1
	DefaultGentleness = 30
)

func (s *Settings) complete(l rollout.Loop) error {
	if l.Horizon < 1 {
		return fmt.Errorf("plan: the horizon is %d, and must be at least 1", l.Horizon)
	}
	if s := l.State; min(len(s.Spec.Signals), len(s.Spec.Actions)) < 1 || min(s.Delay, s.History) < 0 {
		return errors.New("plan: the state needs a signal and an action, and neither its delay nor its history may be negative")
	}
	dim := l.State.Dim()
	or := func(given, otherwise []float64) []float64 {
		if given == nil {
			return otherwise
		}
		return given
	}
	s.Effort, s.Gentleness = cmp.Or(s.Effort, DefaultEffort), cmp.Or(s.Gentleness, DefaultGentleness)
	s.Weights, s.Stillness, s.Spreads = or(s.Weights, l.Discounts()), or(s.Stillness, make([]float64, dim)), or(s.Spreads, slices.Repeat([]float64{1}, dim))
	if s.Method == nil {
		s.Method = rollout.Nominal{}
	}
	if len(s.Weights) != l.Horizon || len(s.Stillness) != dim || len(s.Spreads) != dim {
		return fmt.Errorf("plan: there are %d weights for %d steps, and %d of stillness and %d spreads for %d coordinates",
			len(s.Weights), l.Horizon, len(s.Stillness), len(s.Spreads), dim)
	}
	if !(min(s.Effort, s.Gentleness, slices.Min(s.Spreads)) > 0 && slices.Min(slices.Concat(s.Weights, s.Stillness)) >= 0) {
		return errors.New("plan: the effort, the gentleness and the spreads must be above 0, and no weight may be negative")
	}
	return nil
}

// Objective returns what a planner lowers for a loop with a plan, and the prediction by the settings' method.
func (s Settings) Objective(g *autodiff.Graph, l rollout.Loop) (autodiff.Expr, rollout.Trajectory) {
	if err := s.complete(l); err != nil {
		autodiff.Failf("%w", err)
	}
	path := rollout.Nominal{}.Rollout(g, l)
	_, _, outputs := l.Along(path)
	motion := path.Means.Stack().Div(g.Row(s.Spreads...)).Square().Shift(1).Log().Mul(s.stillness(g))
	if _, nominal := s.Method.(rollout.Nominal); !nominal {
		path = s.Method.Rollout(g, l)
	}
	return autodiff.Total(path.Costs.Flat().Mul(g.Row(s.Weights...)).Sum(), s.effort(outputs).Sum(), motion.Sum()), path
}

func (s Settings) effort(v autodiff.Expr) autodiff.Expr {
	return v.Square().Add(v.Square().Square()).Scale(s.Effort)
}

// stillness returns the weight of each coordinate's motion, with a row for each step.
func (s Settings) stillness(g *autodiff.Graph) autodiff.Expr {
	return g.Row(Ramp(len(s.Weights), 6, 1)...).T().Mul(g.Row(s.Stillness...))
}

// Ramp returns the weights last·(t/steps)^power for t = 1…steps.
func Ramp(steps int, power, last float64) (weights []float64) {
	for t := range steps {
		weights = append(weights, last*math.Pow(float64(t+1)/float64(steps), power))
	}
	return weights
}
