package learn

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/rollout"
)

// Episode is what was measured in one run of the plant. Action t was chosen after reading t, and reading t+1
// followed it, so there is one reading more than there are actions.
type Episode struct {
	Readings [][]float64
	// Actions are as the plant applied them.
	Actions [][]float64
	// Rewards has an entry for each action if the plant gives rewards.
	Rewards []float64
	// Terminated says that the plant ended the task at the last reading.
	Terminated bool
	// Done says that the run was not interrupted.
	Done bool
	// Midway says that the episode was cut from the middle of a run. Its first reading is then no start,
	// and what came before it is unknown.
	Midway bool
	// Logged says that it comes from a log. The model then passes over the steps in which nothing moves.
	Logged bool
}

// Part returns the steps from ≤ t < to, without their rewards.
func (e *Episode) Part(from, to int) *Episode {
	return &Episode{Readings: e.Readings[from : to+1], Actions: e.Actions[from:to], Done: e.Done, Midway: e.Midway || from > 0, Logged: e.Logged}
}

// Check returns an error unless the episode has at least one step, and finite values for all that a plant declares.
func (e *Episode) Check(spec envs.Spec) error {
	if len(e.Actions) == 0 || len(e.Readings) != len(e.Actions)+1 {
		return fmt.Errorf("an episode has %d readings and %d actions; it needs at least one action, and one reading more",
			len(e.Readings), len(e.Actions))
	}
	for t, action := range e.Actions {
		if err := errors.Join(spec.CheckReading(e.Readings[t]), spec.CheckAction(action), spec.CheckReading(e.Readings[t+1])); err != nil {
			return fmt.Errorf("step %d: %w", t+1, err)
		}
	}
	return nil
}

// Steps returns the number of steps in some episodes.
func Steps(episodes []*Episode) (steps int) {
	for _, e := range episodes {
		steps += len(e.Actions)
	}
	return steps
}

// firstKnown returns the first step whose past readings and actions are known. Before a start, the plant was at rest.
func (e *Episode) firstKnown(s rollout.State) int {
	if e.Midway {
		return s.Delay + s.History
	}
	return 0
}

// Controller chooses actions. It may remember what it has seen since Reset.
type Controller interface {
	Reset()
	// Act returns the action for a reading. The slice is valid until the next call.
	Act(reading []float64) ([]float64, error)
}

// drive runs the plant once, and calls measured after each new reading. However that goes, it then ends the trial.
func (l *Learner) drive(ctx context.Context, c Controller, seed uint64, measured func(*Episode) error) (_ *Episode, err error) {
	defer func() { err = errors.Join(err, envs.End(ctx, l.env)) }()
	spec := l.state.Spec
	if plant, ok := l.env.(envs.Changing); ok {
		plant.SetTrial(l.trial)
	}
	reading, err := l.env.Reset(ctx, seed)
	if err == nil {
		err = spec.CheckReading(reading)
	}
	if err != nil {
		return nil, fmt.Errorf("at the start: %w", err)
	}
	c.Reset()
	e := &Episode{Readings: [][]float64{slices.Clone(reading)}}
	for {
		if err := measured(e); err != nil || e.Done {
			return e, err
		}
		step, err := l.hold(ctx, c, e.Readings[len(e.Actions)])
		if err != nil {
			return e, fmt.Errorf("step %d: %w", len(e.Actions)+1, err)
		}
		e.Readings, e.Actions = append(e.Readings, slices.Clone(step.Reading)), append(e.Actions, slices.Clone(step.Applied))
		if spec.Reward {
			e.Rewards = append(e.Rewards, step.Reward)
		}
		e.Terminated, e.Done = step.Terminated, step.Terminated || step.Truncated || len(e.Actions) == l.config.Horizon
	}
}

// hold chooses an action and holds it for Repeat time steps, whose rewards it adds up.
func (l *Learner) hold(ctx context.Context, c Controller, reading []float64) (step envs.Step, err error) {
	spec := l.state.Spec
	action, err := c.Act(reading)
	if err != nil {
		return step, err
	}
	if action, err = spec.Clip(action); err != nil {
		return step, err
	}
	reward := 0.0
	for range l.config.Repeat {
		if err := ctx.Err(); err != nil {
			return step, err
		}
		if step, err = l.env.Step(ctx, slices.Clone(action)); err != nil {
			return step, err
		}
		if err := spec.CheckReading(step.Reading); err != nil {
			return step, err
		}
		if reward += step.Reward; step.Terminated || step.Truncated {
			break
		}
	}
	if step.Reward = reward; step.Applied == nil {
		step.Applied = action
	}
	if math.IsNaN(reward - reward) {
		return step, fmt.Errorf("the reward is %v", reward)
	}
	return step, spec.CheckAction(step.Applied)
}

// stopwatch is a controller that notes how long each action took to choose.
type stopwatch struct {
	Controller
	times []time.Duration
}

func (s *stopwatch) Act(reading []float64) ([]float64, error) {
	defer func(began time.Time) { s.times = append(s.times, time.Since(began)) }(time.Now())
	return s.Controller.Act(reading)
}

// explorer draws each action uniformly within its limits, and keeps a share of its distance from rest.
type explorer struct {
	limits []envs.Action
	share  float64
	random *rand.Rand
}

func (explorer) Reset() {}

func (e explorer) Act([]float64) (action []float64, _ error) {
	for _, a := range e.limits {
		drawn, rest := a.Lower+(a.Upper-a.Lower)*e.random.Float64(), min(max(0, a.Lower), a.Upper)
		action = append(action, e.share*drawn+(1-e.share)*rest)
	}
	return action, nil
}

// stream returns the random numbers for one purpose in one trial. Streams are independent of one another,
// so what happens in a trial does not depend on how much was drawn before it.
func stream(seed uint64, trial int, purpose string) *rand.Rand {
	hash := fnv.New128a()
	_, _ = fmt.Fprintln(hash, seed, trial, purpose)
	var key [32]byte
	copy(key[:], hash.Sum(nil))
	return rand.New(rand.NewChaCha8(key))
}

// Unwrap returns a copy of the readings in which each angle is continuous. Of the changes that are whole turns apart,
// it takes the one nearest to what the angle's declared rate implies, or to zero if it has none.
func Unwrap(spec envs.Spec, readings [][]float64) (continuous [][]float64) {
	for t, reading := range readings {
		next := slices.Clone(reading)
		for i, signal := range spec.Signals {
			if t == 0 || !signal.Angle {
				continue
			}
			expected := continuous[t-1][i]
			if rate := rateOf(spec, i); rate >= 0 {
				expected += spec.TimeStep * (readings[t-1][rate] + reading[rate]) / 2
			}
			next[i] += 2 * math.Pi * math.Round((expected-next[i])/(2*math.Pi))
		}
		continuous = append(continuous, next)
	}
	return continuous
}

// rateOf returns the position of the signal that is declared as the rate of signal i, or −1.
func rateOf(spec envs.Spec, i int) int {
	return slices.IndexFunc(spec.Signals, func(s envs.Signal) bool { return s.RateOf == spec.Signals[i].Name })
}
