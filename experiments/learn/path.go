package learn

import (
	"cmp"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
)

// comesNear reports whether the saturating costs, if there are any, ever fall to half their height on a plan's path.
func (l *Learner) comesNear(loop rollout.Loop) (_ bool, err error) {
	var terms []cost.Term
	height := 0.0
	for _, term := range l.config.Cost {
		if _, ok := term.Cost.(cost.Saturating); ok && term.Weight >= 0 {
			terms, height = append(terms, term), height+cmp.Or(term.Weight, 1)
		}
	}
	if terms == nil {
		return true, nil
	}
	if loop.Cost, err = cost.New(costSignals(l.state.Spec), terms...); err != nil {
		return false, err
	}
	costs, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		return []autodiff.Expr{rollout.Nominal{}.Rollout(g, loop).Costs}
	})
	return err == nil && slices.Min(costs[0].Data) <= height/2, err
}

// follow gives a local policy the laws of a plan, evenly along its path up to the planning horizon, and that path's scales.
func (l *Learner) follow(p policy.Bounded, planned *rollout.Plan) error {
	loop, local := l.planningLoop(), p.Inner.(policy.Local)
	loop.Plan = planned
	var steps []int
	for i := range local.Centers.Rows {
		steps = append(steps, i*l.config.PlanningHorizon/local.Centers.Rows)
	}
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		_, features, outputs := loop.Along(rollout.Nominal{}.Rollout(g, loop))
		center, spread := features.Mean(autodiff.Rows), spreadOf(features, g.Row(p.Spread...))
		return []autodiff.Expr{
			center, spread,
			features.Take(autodiff.Rows, steps...).Sub(center).Div(spread),
			outputs.Take(autodiff.Rows, steps...),
			g.Var(planned.Gains).Take(autodiff.Batch, steps...).Mul(spread.T()),
		}
	})
	if err != nil {
		return err
	}
	for i, entries := range [][]float64{p.Center, p.Spread, local.Centers.Data, local.Outputs.Data, local.Gains.Data} {
		copy(entries, values[i].Data)
	}
	return nil
}

// spreadsAlong returns the spread of each coordinate along a plan. A plant that drifted far in some trial
// would otherwise be held to its goal only loosely.
func (l *Learner) spreadsAlong(planned *rollout.Plan) ([]float64, error) {
	loop := l.planningLoop()
	loop.Plan = planned
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		states, _, _ := loop.Along(rollout.Nominal{}.Rollout(g, loop))
		return []autodiff.Expr{spreadOf(states, g.Row(l.spreadsSeen()...))}
	})
	if err != nil {
		return nil, err
	}
	return values[0].Data, nil
}

// spreadOf returns the standard deviation of each column, kept between a tenth and all of the spread that was seen.
func spreadOf(x, seen autodiff.Expr) autodiff.Expr {
	return x.Sub(x.Mean(autodiff.Rows)).Square().Mean(autodiff.Rows).Sqrt().Max(seen.Scale(0.1)).Min(seen)
}
