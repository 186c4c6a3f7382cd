// Package learn is the PILCO loop: act on the plant, fit a model to all that was measured,
// improve the policy on the model, and again.
//
// The learner sees only the plant's declaration and its readings. Evaluation may stop a run, but never
// feeds the model or chooses among policies.
package learn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"time"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Learner learns one task. It serves one goroutine at a time.
type Learner struct {
	config   Config
	env      envs.Env
	state    rollout.State // its Spec has the controller's time step
	cost     gauss.Map
	judge    *judge
	dynamics *dynamics
	local    bool // the policy is a policy.Local, and so starts from a plan

	trial     int // the trial under way, or else the last one
	episodes  []*Episode
	last      *Checkpoint
	reporting sync.Mutex
	notes     sync.Map // the messages logged so far
}

// Trial is the outcome of learning from one more trial.
type Trial struct {
	// Number counts the trials seen, the random ones included. The first is 1.
	Number  int
	Episode *Episode
	// Interaction is the plant's time used so far, in seconds.
	Interaction float64

	Equations  *mechanics.Model // nil unless the structure is Mechanics
	Models     []Model          // together they cover each signal once
	Policy     *policy.Stored   // nil for a planner
	Prediction Prediction       // of the new policy, by the model
	Search     SearchSummary
	// Score is of the new policy on fresh starts. If there is no evaluation, it is of the trial itself.
	Score      Score
	Review     Review
	Checkpoint *Checkpoint
	Timing     Timing

	truth *Episode // the episode to score
}

// Timing says where the wall time of a trial went.
type Timing struct {
	Acting, Fitting, Searching, Evaluating time.Duration
	// Decisions holds the time that a planner took to choose each action.
	Decisions []time.Duration
}

// Prediction is the closed loop as the model expects it, at the steps 1…Horizon.
type Prediction struct {
	Cost  float64     `json:"cost"`
	Costs []float64   `json:"costs"`
	Means [][]float64 `json:"means"` // of each signal
	Stds  [][]float64 `json:"stds"`
}

// New checks a configuration and starts its plant. A fault in the configuration is a [*SettingError].
func New(ctx context.Context, c Config) (*Learner, error) {
	if err := c.complete(); err != nil {
		return nil, err
	}
	env, err := c.Env(ctx)
	if err != nil {
		return nil, err
	}
	l := &Learner{config: c, env: env}
	if err := l.prepare(); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Learner) prepare() (err error) {
	c, spec := &l.config, l.env.Spec().Clone()
	if err := spec.Validate(); err != nil {
		return &SettingError{"Env", err}
	}
	spec.TimeStep *= float64(c.Repeat)
	l.state = rollout.State{Spec: spec, Delay: c.Delay, History: c.History}
	if _, ok := l.env.(envs.Simulator); ok && c.Episodes == 0 && c.Planner == nil {
		c.Episodes = DefaultEpisodes
	}
	if given := c.Fit.MinNoiseStd; given != nil && len(given) != len(spec.Signals) {
		return &SettingError{"Fit.MinNoiseStd", fmt.Errorf("it has %d entries; give one for each signal, %d in all", len(given), len(spec.Signals))}
	}
	if c.Structure, err = c.structure(spec); err != nil {
		return &SettingError{"Structure", err}
	}
	if l.choosePolicy(); l.local && c.Search.Direct {
		return &SettingError{"Search.Direct", errors.New("a local policy or a planner starts from sketched plans; choose another policy")}
	}
	if l.cost, err = cost.New(costSignals(spec), c.Cost...); err != nil {
		return &SettingError{"Cost", err}
	}
	if l.judge, err = newJudge(*c, spec, l.cost); err != nil {
		return err
	}
	l.dynamics, err = newDynamics(l.state, *c)
	return err
}

// Close releases the plant.
func (l *Learner) Close() error {
	if closer, ok := l.env.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// State returns the layout of the learner's state. Its Spec is the plant's, with the controller's time step.
func (l *Learner) State() rollout.State { return l.state }

// Trials runs trials until the task is solved, they are used up, or one fails.
func (l *Learner) Trials(ctx context.Context) iter.Seq2[Trial, error] {
	return func(yield func(Trial, error) bool) {
		for !l.Finished() {
			trial, err := l.next(ctx, l.act)
			if !yield(trial, err) || err != nil {
				return
			}
		}
	}
}

// Finished reports whether Trials has nothing left to do.
func (l *Learner) Finished() bool {
	return l.trial >= l.config.Trials || l.last != nil && l.last.Solved && !l.config.KeepGoing
}

// Add hands the model an episode that is not a trial, such as a log. The next trial learns from it too.
func (l *Learner) Add(e *Episode) error {
	if err := e.Check(l.state.Spec); err != nil {
		return err
	}
	for t := range e.Actions {
		if err := l.dynamics.observe(e, t); err != nil {
			return err
		}
	}
	l.episodes = append(l.episodes, e)
	return nil
}

// Learn takes an episode that was measured elsewhere as the next trial. One that it refuses is no trial.
func (l *Learner) Learn(ctx context.Context, e *Episode) (Trial, error) {
	if err := e.Check(l.state.Spec); err != nil {
		return Trial{}, err
	}
	return l.next(ctx, func(_ context.Context, t *Trial) error {
		t.Episode, t.truth = e, e
		return l.Add(e)
	})
}

// act runs the plant for the trial under way, and hands the model each step as it comes.
func (l *Learner) act(ctx context.Context, t *Trial) (err error) {
	c := l.config
	timed := &stopwatch{Controller: explorer{l.state.Spec.Actions, c.RandomRange, stream(c.Seed, l.trial, "explore")}}
	if l.trial > c.RandomTrials {
		if timed.Controller, err = l.Controller(ctx); err != nil {
			return err
		}
	}
	t.Episode, t.truth, err = l.watch(ctx, timed, stream(c.Seed, l.trial, "plant").Uint64(), func(e *Episode) error {
		if c.Record != nil {
			if err := c.Record(l.trial, e); err != nil {
				return err
			}
		}
		if l.report("acting", len(e.Actions), c.Horizon); len(e.Actions) == 0 {
			return nil
		}
		return l.dynamics.observe(e, len(e.Actions)-1)
	})
	if err == nil {
		l.episodes = append(l.episodes, t.Episode)
	}
	if _, planned := timed.Controller.(*planning); planned {
		t.Timing.Decisions = timed.times
	}
	return err
}

// next carries out one trial, whose episode comes from measure.
func (l *Learner) next(ctx context.Context, measure func(context.Context, *Trial) error) (Trial, error) {
	l.trial++
	t, before := Trial{Number: l.trial}, *l.dynamics
	for _, phase := range []struct {
		took *time.Duration
		run  func() error
	}{
		{&t.Timing.Acting, func() error { return measure(ctx, &t) }},
		{&t.Timing.Fitting, func() error { l.report("fitting", 0, 1); return l.dynamics.refit(ctx) }},
		{&t.Timing.Searching, func() error { return l.improve(ctx, &t) }},
		{&t.Timing.Evaluating, func() error { return l.assess(ctx, &t) }},
	} {
		began := time.Now()
		if err := phase.run(); err != nil {
			return t, fmt.Errorf("trial %d: %w", t.Number, err)
		}
		*phase.took = time.Since(began)
	}
	l.review(ctx, &t, &before)
	t.Interaction = float64(Steps(l.episodes)) * l.state.Spec.TimeStep
	return t, nil
}

// loop returns the closed loop on the model as it is now, without a policy.
func (l *Learner) loop() rollout.Loop {
	return rollout.Loop{
		State: l.state, Start: l.start(), Transition: l.dynamics.transition(l.config.ProcessNoise), Cost: l.cost,
		Horizon: l.config.Horizon, Discount: l.config.Discount, Exploration: l.config.Exploration,
	}
}

func (l *Learner) improve(ctx context.Context, t *Trial) (err error) {
	if l.config.Episodes == 0 {
		l.judge.add(&t.Score, t.truth)
		t.Score = l.judge.mean(t.Score)
		t.Score.Solved = t.Score.Solved && l.trial > l.config.RandomTrials && l.last != nil && !t.Episode.Logged
	}
	if t.Score.Solved && !l.config.KeepGoing { // the run ends here, so keep the policy that was seen to work
		t.Checkpoint = new(*l.last)
		t.Checkpoint.Trial = l.trial
	} else if t.Checkpoint, t.Search, err = l.search(ctx); err != nil {
		return err
	}
	l.last, t.Models, t.Equations = t.Checkpoint, l.dynamics.models, l.dynamics.equations.fitted
	if l.config.Planner == nil {
		if t.Policy, err = l.store(); err != nil {
			return err
		}
	}
	loop := l.loop()
	loop.Exploration = 0
	if loop.Policy, err = l.policy(); err != nil {
		return err
	}
	t.Prediction, err = l.predict(loop)
	return err
}

func (l *Learner) predict(loop rollout.Loop) (p Prediction, err error) {
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		path := l.rollout(g, loop, stream(l.config.Seed, l.trial, "predict"))
		return []autodiff.Expr{path.Total, path.Costs, path.Means, path.Covs.Diag().Std()}
	})
	if err != nil {
		return p, err
	}
	p = Prediction{Cost: values[0].Data[0], Costs: values[1].Data}
	for t := range loop.Horizon {
		p.Means = append(p.Means, values[2].Dense().RawRowView(t)[:len(l.state.Spec.Signals)])
		p.Stds = append(p.Stds, values[3].Dense().RawRowView(t)[:len(l.state.Spec.Signals)])
	}
	return p, nil
}

func (l *Learner) assess(ctx context.Context, t *Trial) error {
	if l.config.Episodes > 0 {
		controller, err := t.Policy.Controller()
		if err != nil {
			return err
		}
		if t.Score, err = l.evaluate(ctx, controller, l.config.Episodes, stream(l.config.Seed, l.trial, "evaluate")); err != nil {
			return err
		}
	}
	l.last.Solved = t.Score.Solved
	return nil
}

func (l *Learner) report(phase string, done, total int) {
	if l.config.Progress != nil {
		l.reporting.Lock()
		defer l.reporting.Unlock()
		l.config.Progress(Progress{l.trial, phase, done, total})
	}
}
