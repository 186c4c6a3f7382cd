package learn

import (
	"context"
	"errors"

	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/plan"
)

// Planner is model-predictive control: at every step it improves its plan from the new reading, with the model
// as it is by then, and takes the plan's first action. Its work is set by a count, so that runs repeat.
type Planner struct {
	// Iterations is the most Newton steps on the nominal path at each step. A quarter as many follow with the model's
	// doubt and the sensors' noise. Zero means DefaultIterations.
	Iterations int
}

// DefaultIterations is the default of [Planner.Iterations].
const DefaultIterations = 8

// planning is a Planner at work.
type planning struct {
	*observer
	ctx        context.Context
	dynamics   *dynamics
	iterations int

	models            []Model // what the planners read, which follows the dynamics if they learn online
	start             rollout.Normal
	opening           *rollout.Plan
	nominal, doubting *plan.Planner // they share one plan
}

func (l *Learner) newPlanning(ctx context.Context) (c *planning, err error) {
	loop := l.planningLoop()
	c = &planning{ctx: ctx, dynamics: l.dynamics, iterations: l.config.Planner.Iterations}
	if c.opening, err = l.last.plan(l.state, loop.Horizon); err != nil {
		return nil, err
	}
	if c.observer, err = newObserver(l.state); err != nil {
		return nil, err
	}
	if c.models, err = l.dynamics.online(); err != nil {
		return nil, err
	}
	if c.models != nil {
		loop.Transition = l.dynamics.transitionOf(c.models, l.dynamics.equations.now, l.config.ProcessNoise)
	}
	settings, err := l.planSettings(loop)
	if err != nil {
		return nil, err
	}
	if settings.Spreads, err = l.spreadsAlong(c.opening); err != nil {
		return nil, err
	}
	errorStds := make([]float64, l.state.Dim())
	for i, signal := range l.state.Spec.Signals {
		errorStds[i] = signal.NoiseStd
	}
	c.start = rollout.NewNormal(make([]float64, l.state.Dim()), errorStds)
	loop.Start, loop.Plan = c.start, rollout.NewPlan(l.state, loop.Horizon)
	eager := settings
	eager.Gentleness /= 30 // its gains never act, and only damp its few steps
	if c.nominal, err = plan.New(loop, eager); err != nil {
		return nil, err
	}
	settings.Method = l.doubting(16)
	c.doubting, err = plan.New(loop, settings)
	return c, err
}

func (c *planning) Reset() {
	c.reset()
	c.nominal.Plan.Set(c.opening, 0)
}

func (c *planning) Act(reading []float64) ([]float64, error) {
	if err := c.catchUp(); err != nil {
		return nil, err
	}
	copy(c.start.Mean.Data, c.see(reading))
	planned := c.nominal.Plan
	if err := c.improve(); errors.Is(err, plan.ErrNotFinite) {
		planned.Set(rollout.NewPlan(c.state, 1), 0) // the old feedback has run away from this reading, so start afresh
		if err := c.improve(); err != nil {
			return nil, err
		}
	} else if err != nil {
		return nil, err
	}
	action := c.nominal.Actions().Dense().RawRowView(0)
	c.step(reading, action)
	planned.Set(planned, 1)
	return action, nil
}

func (c *planning) improve() error {
	if _, err := c.nominal.Improve(c.ctx, c.iterations); err != nil {
		return err
	}
	_, err := c.doubting.Improve(c.ctx, (c.iterations+3)/4)
	return err
}

// catchUp takes in what the dynamics have learned since the last step.
func (c *planning) catchUp() error {
	now, err := c.dynamics.online()
	for k, model := range now {
		copy(c.models[k].Posterior.Weights.Data, model.Posterior.Weights.Data)
		copy(c.models[k].Posterior.Root.Data, model.Posterior.Root.Data)
	}
	if now != nil {
		c.nominal.Refresh()
		c.doubting.Refresh()
	}
	return err
}

// online returns new posteriors with every step so far in them, or nil if the models learn only when they are refitted.
func (d *dynamics) online() ([]Model, error) {
	if !d.isOnline() {
		return nil, nil
	}
	return d.posteriors(func(m gpmodel.Model) (*gpmodel.Posterior, error) { return m.(gpmodel.Online).Posterior() })
}

func (d *dynamics) isOnline() bool {
	_, online := d.parts[0].learner.(gpmodel.Online)
	return online
}
