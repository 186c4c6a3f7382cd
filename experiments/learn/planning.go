package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/internal/parallel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"github.com/gopilco/pilco/rollout/plan"
)

// planningLoop returns the loop for plans. It runs a quarter past the planning horizon, because a plan lets go of
// its goal as its end comes near.
func (l *Learner) planningLoop() rollout.Loop {
	loop := l.loop()
	loop.Horizon, loop.Policy = l.config.PlanningHorizon+(l.config.PlanningHorizon+3)/4, gauss.Chain{policy.Clip, l.limits()}
	return loop
}

// planSettings scales a planner to a cost and to the states seen. Each rate that the cost leaves free is to die down,
// unless the cost asks for motion: that is, it has a slope for some rate when all are zero.
func (l *Learner) planSettings(loop rollout.Loop) (s plan.Settings, _ error) {
	var states, causes [][]float64
	for _, i := range evenly(len(l.dynamics.samples), gpmodel.DefaultSubset) {
		states, causes = append(states, l.dynamics.samples[i].State), append(causes, l.dynamics.samples[i].Cause)
	}
	rates := make([]float64, len(causes[0]))
	for i, signal := range l.state.Spec.Signals {
		if signal.RateOf != "" {
			rates[i] = 1
		}
	}
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		_, urges := autodiff.Pullback(gauss.Expected(loop.Cost), g.Const(autodiff.FromRows(causes)).Mul(g.Row(rates...).Neg().Shift(1)), g.Row(1))
		urge := urges.Mul(g.Row(rates...)).Abs().Sum()
		costs, slopes := autodiff.Pullback(gauss.Expected(loop.Cost), g.Const(autodiff.FromRows(causes)), g.Row(1))
		rest := g.Const(autodiff.Zeros(1, len(l.state.Spec.Actions)))
		start := autodiff.Concat(autodiff.Cols, loop.Start.Gaussian(g).Mean.Slice(autodiff.Cols, 0, len(l.state.Spec.Signals)), rest)
		// The start's cost is what a plan can save at each step, unless the plant starts at its goal.
		return []autodiff.Expr{gauss.Expected(loop.Cost)(start).Abs().Max(costs.Abs().Mean().Scale(0.03)), slopes.Abs().Sum(autodiff.Rows).Add(urge)}
	})
	if err != nil {
		return s, err
	}
	unit := cmp.Or(values[0].Data[0], 1)
	s = plan.Settings{Effort: plan.DefaultEffort * unit, Stiffness: plan.DefaultStiffness * unit, Stillness: make([]float64, l.state.Dim())}
	_, s.Spreads, _ = gpmodel.Spreads(autodiff.FromRows(states).Dense())
	for i, signal := range l.state.Spec.Signals {
		if signal.Angle {
			s.Spreads[i] = 1
		}
		if signal.RateOf != "" && values[1].Data[i] == 0 {
			s.Stillness[i] = 10 * unit
		}
	}
	return s, nil
}

// doubting returns the way for a planner to predict with the model's doubt, by default with this many particles.
func (l *Learner) doubting(count int) rollout.Method {
	method := l.method()
	if particles, ok := method.(rollout.Particles); ok {
		particles.Count, particles.Seed = cmp.Or(particles.Count, count), stream(l.config.Seed, l.trial, "plan").Uint64()
		return particles
	}
	return method
}

// draft is a plan, and how the last search from it went.
type draft struct {
	plan *rollout.Plan
	cost float64
	err  error
}

// bestPlan searches in three rounds, whose plans are improved side by side.
//
//  1. Sketches start from small random actions. Each has a deadline of its own, and a cost so wide as to be quadratic
//     that counts only near that deadline. So it is free to swing away from the goal first.
//  2. They and the last plan are taken to the true cost, on the nominal path.
//  3. The best two go on with the model's doubt and the sensors' noise.
func (l *Learner) bestPlan(ctx context.Context, tally *tally) (*rollout.Plan, error) {
	loop, steps := l.planningLoop(), l.config.Search.Evaluations
	drafts, err := l.sketchPlans(ctx, loop, (steps+1)/2, tally)
	if err != nil {
		return nil, err
	}
	if l.last != nil && l.last.Plan != nil {
		last, err := l.last.plan(l.state, loop.Horizon)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, draft{plan: last})
	}
	settings, err := l.planSettings(loop)
	if err != nil {
		return nil, err
	}
	improvePlans(ctx, drafts, loop, settings, (steps+2)/3, tally)
	drafts, settings.Method = drafts[:min(len(drafts), 2)], l.doubting(64)
	improvePlans(ctx, drafts, loop, settings, (steps+19)/20, tally)
	return drafts[0].plan, drafts[0].err
}

func (l *Learner) sketchPlans(ctx context.Context, loop rollout.Loop, steps int, tally *tally) (drafts []draft, err error) {
	const soonest = 0.3 // of the planning horizon
	if loop.Cost, err = l.widened(20); err != nil {
		return nil, err
	}
	settings, err := l.planSettings(loop)
	if err != nil {
		return nil, err
	}
	drafts = make([]draft, l.config.Search.Starts)
	parallel.For(len(drafts), func(_, k int) {
		loop, settings, random := loop, settings, stream(l.config.Seed, l.trial, fmt.Sprint("plan ", k))
		share := math.Pow(soonest, (float64(k)+random.Float64())/float64(len(drafts)))
		loop.Horizon = l.config.Delay + int(math.Ceil(share*float64(l.config.PlanningHorizon)))
		settings.Weights, drafts[k].plan = plan.Ramp(loop.Horizon, 20, 300), rollout.NewPlan(l.state, loop.Horizon)
		for i := range drafts[k].plan.Offsets.Data {
			drafts[k].plan.Offsets.Data[i] = 0.1 * random.NormFloat64()
		}
		improvePlans(ctx, drafts[k:k+1], loop, settings, steps, tally)
	})
	return drafts, nil
}

// improvePlans takes each draft some Newton steps further, and sorts them by their costs.
func improvePlans(ctx context.Context, drafts []draft, loop rollout.Loop, settings plan.Settings, steps int, tally *tally) {
	planners := make([]*plan.Planner, parallel.Workers())
	parallel.For(len(drafts), func(worker, k int) {
		defer tally.add(steps)
		d := &drafts[k]
		if planners[worker] == nil {
			if planners[worker], d.err = plan.New(loop, settings); d.err != nil {
				d.cost = math.Inf(1)
				return
			}
		}
		p, improved := planners[worker], rollout.NewPlan(loop.State, loop.Horizon)
		p.Plan.Set(d.plan, 0)
		d.cost, d.err = p.Improve(ctx, steps)
		improved.Set(p.Plan, 0)
		d.plan = improved
	})
	slices.SortStableFunc(drafts, func(a, b draft) int { return cmp.Compare(a.cost, b.cost) })
}

// follow sets the laws of a local policy to those of a plan, evenly along its path up to the planning horizon.
func (l *Learner) follow(p policy.Bounded, planned *rollout.Plan) error {
	loop, local := l.planningLoop(), p.Inner.(policy.Local)
	loop.Plan = planned
	var steps []int
	for i := range local.Centers.Rows {
		steps = append(steps, i*l.config.PlanningHorizon/local.Centers.Rows)
	}
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		_, features, outputs := loop.Along(rollout.Nominal{}.Rollout(g, loop))
		return []autodiff.Expr{
			features.Take(autodiff.Rows, steps...).Sub(g.Row(p.Center...)).Div(g.Row(p.Spread...)),
			outputs.Take(autodiff.Rows, steps...),
			g.Var(planned.Gains).Take(autodiff.Batch, steps...).Mul(g.Row(p.Spread...).T()),
		}
	})
	if err != nil {
		return err
	}
	for i, v := range []*autodiff.Variable{local.Centers, local.Outputs, local.Gains} {
		copy(v.Data, values[i].Data)
	}
	return nil
}
