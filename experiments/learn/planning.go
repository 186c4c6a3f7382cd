package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/internal/parallel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"github.com/gopilco/pilco/rollout/plan"
	"gonum.org/v1/gonum/floats"
)

// planningLoop returns the loop for plans. It runs a quarter past the planning horizon, because a plan lets go of
// its goal as its end comes near.
func (l *Learner) planningLoop() rollout.Loop {
	loop := l.loop()
	loop.Horizon, loop.Policy = l.config.PlanningHorizon+(l.config.PlanningHorizon+3)/4, gauss.Chain{policy.Clip, l.limits()}
	return loop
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
	plan.Result
	err error
}

// bestPlan searches in three rounds, whose plans are improved side by side.
//
//  1. Sketches start from small random actions. Each has a deadline of its own, and a cost so wide as to be quadratic
//     that counts only near that deadline. So it is free to swing away from the goal first.
//  2. They and the last plan are taken to the true cost, on the nominal path.
//  3. The best two go on with the model's doubt and the sensors' noise.
//
// If the best plan does not come near the goal, the model holds that to be out of reach. Such a plan does little, and
// so would teach nothing. The best sketch then takes its place, and scouts toward the goal.
func (l *Learner) bestPlan(ctx context.Context, work *tally) (_ *rollout.Plan, scouting bool, _ error) {
	loop := l.planningLoop()
	sketches, err := l.sketchPlans(ctx, loop, (l.config.Search.Evaluations+1)/2, work)
	if err != nil {
		return nil, false, err
	}
	if loop.Plan, err = l.refinePlans(ctx, loop, slices.Clone(sketches), work); err != nil {
		return nil, false, err
	}
	near, err := l.comesNear(loop)
	if scout := slices.MinFunc(sketches, byObjective); err == nil && !near && scout.err == nil {
		loop.Plan.Set(scout.plan, 0)
		return loop.Plan, true, nil
	}
	return loop.Plan, false, err
}

// refinePlans runs the last two rounds. If doubt and noise cost much, it runs them again with more room for the feedback.
func (l *Learner) refinePlans(ctx context.Context, loop rollout.Loop, drafts []draft, work *tally) (*rollout.Plan, error) {
	const fragile, moreRoom = 0.1, 4
	steps := l.config.Search.Evaluations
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
	var best draft
	for range 2 {
		if improvePlans(ctx, drafts, loop, settings, (steps+2)/3, work); drafts[0].err != nil {
			break
		}
		finalists, doubting := slices.Clone(drafts[:min(len(drafts), 2)]), settings
		if doubting.Spreads, err = l.spreadsAlong(drafts[0].plan); err != nil {
			return nil, err
		}
		improvePlans(ctx, finalists, loop, doubting, (steps+5)/6, work)
		doubting.Method = l.doubting(64)
		improvePlans(ctx, finalists, loop, doubting, (steps+19)/20, work)
		for _, d := range finalists {
			if d.err == nil && (best.plan == nil || d.Cost < best.Cost) {
				best = d
			}
		}
		if best.plan != nil && best.Cost-drafts[0].Cost <= fragile*math.Abs(drafts[0].Cost) {
			break
		}
		settings.Effort *= moreRoom
	}
	if best.plan == nil { // all particles ran away, which more data may mend
		return drafts[0].plan, drafts[0].err
	}
	return best.plan, nil
}

func (l *Learner) sketchPlans(ctx context.Context, loop rollout.Loop, steps int, work *tally) (drafts []draft, err error) {
	const (
		soonest      = 0.3 // deadline, as a share of the planning horizon
		leastStill   = 0.3 // share of the stillness, too much of which keeps a weak plant from moving at all
		width        = 20
		steep, final = 20, 300 // the ramp of the cost's weights
	)
	if loop.Cost, err = l.widened(width); err != nil {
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
		settings.Weights, settings.Stillness = plan.Ramp(loop.Horizon, steep, final), slices.Clone(settings.Stillness)
		floats.Scale(math.Pow(leastStill, random.Float64()), settings.Stillness)
		drafts[k].plan = rollout.NewPlan(l.state, loop.Horizon)
		for i := range drafts[k].plan.Offsets.Data {
			drafts[k].plan.Offsets.Data[i] = 0.1 * random.NormFloat64()
		}
		improvePlans(ctx, drafts[k:k+1], loop, settings, steps, work)
	})
	return drafts, nil
}

// improvePlans takes each draft some Newton steps further, and sorts them by their objectives.
func improvePlans(ctx context.Context, drafts []draft, loop rollout.Loop, settings plan.Settings, steps int, work *tally) {
	planners := make([]*plan.Planner, parallel.Workers())
	parallel.For(len(drafts), func(worker, k int) {
		defer work.add(steps)
		d := &drafts[k]
		if planners[worker] == nil {
			if planners[worker], d.err = plan.New(loop, settings); d.err != nil {
				d.Objective = math.Inf(1)
				return
			}
		}
		p, improved := planners[worker], rollout.NewPlan(loop.State, loop.Horizon)
		p.Plan.Set(d.plan, 0)
		d.Result, d.err = p.Improve(ctx, steps)
		improved.Set(p.Plan, 0)
		d.plan = improved
	})
	slices.SortStableFunc(drafts, byObjective)
}

func byObjective(a, b draft) int { return cmp.Compare(a.Objective, b.Objective) }
