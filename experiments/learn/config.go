package learn

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
)

// Config describes a task and how to learn it. Only Env, Cost and Horizon must be set.
type Config struct {
	Env envs.Factory
	// Cost is a weighted sum of terms in the plant's signals and actions.
	Cost []cost.Term
	// Horizon is the number of steps in a trial, and in a prediction.
	Horizon int
	// PlanningHorizon is the number of first steps whose cost the policy search lowers. Zero means all. It saves time
	// if the task is done early in a long trial.
	PlanningHorizon int
	// Discount and Exploration are as in [rollout.Loop].
	Discount, Exploration float64
	// ProcessNoise is the share, from 0 to 1, of the model's noise variance that predictions take to disturb the plant at
	// each step. The rest is put down to the sensors.
	ProcessNoise float64
	// Success says when the task is solved. With none, every trial is run.
	Success *Success

	// Delay and History are as in [rollout.State]. They count steps of the controller.
	Delay, History int
	// Repeat is the number of the plant's time steps for which each action is held. Zero means 1.
	Repeat int

	// Model is the kind of dynamics model. Nil means gpmodel.Auto{}, or gpmodel.Recursive{} for a planner.
	Model gpmodel.Kind
	// Structure is what the model takes from the plant's declaration.
	Structure Structure
	// Fit holds the model's settings. Its Mean maps [rollout.State.ModelInputs] to the change of each signal, and its
	// MinNoiseStd has an entry for each signal. Every structure but Plain turns Smooth on, and raises MinNoiseStd
	// to the sensors' declared noise.
	Fit gpmodel.Settings
	// Policy is the kind of policy. Nil means a [policy.Local] with a law for each step of the planning horizon, if the
	// structure is Mechanics and each angle is declared to start near one value. Otherwise it means an RBF network
	// of DefaultBasis functions.
	Policy policy.Kind
	// Planner, if set, acts in place of a policy.
	Planner *Planner
	// Rollout is the way to predict. Nil means exact moment matching, or particles where that does not suit:
	// for Mechanics, for a local policy or a planner, and if an angle starts too widely for one Gaussian.
	Rollout rollout.Method
	Search  Search

	// Trials is the most trials to run, the random ones included. Zero means 10.
	Trials int
	// RandomTrials is the number of first trials that take random actions. Zero means 1.
	RandomTrials int
	// RandomRange is the share of each action's range, about rest, that they draw from. Zero means 1.
	RandomRange float64
	// KeepGoing runs all the trials, even after the task is solved.
	KeepGoing bool
	// Episodes is the number of fresh starts on which each new policy is evaluated.
	// Zero means 100 for an [envs.Simulator], and none for any other plant or for a planner: the trial itself is then scored.
	Episodes int
	// Seed decides every random draw.
	Seed uint64

	// Record, if set, is given a trial's episode after each new reading, before the next action is sent.
	Record func(trial int, e *Episode) error
	// Progress, if set, hears how the work goes. Calls may come from any goroutine, one at a time.
	Progress func(Progress)
	// Logger, if set, hears of warnings and of the methods chosen.
	Logger *slog.Logger
}

// The sizes of the default policies.
const (
	DefaultBasis = 20  // of an RBF network
	MaxLaws      = 400 // of a local policy
)

// Search sets the effort spent on the policy after each trial.
type Search struct {
	// Evaluations is the most gradients in a descent, of which there are two: from the last policy and from the best sketch.
	// A local policy spends about as many on each plan, and a tenth as many on each descent. Zero means 200.
	Evaluations int
	// Starts is the number of sketches, each on an easier objective with half as many gradients. Zero means 4.
	Starts int
	// Direct searches as the PILCO toolbox does: one policy starts around the first state, in the plant's own units,
	// and descends by BFGS from unit curvature, on predictions with no sensor noise. It makes no sketches, so Starts has no effect.
	Direct bool `yaml:"direct,omitempty"`
}

// Success is a criterion for a solved task: a region to stay in, a return to reach, or both.
type Success struct {
	// An episode succeeds if the formulas Of stay within the distance Within of Target, through its last Seconds.
	Of              []string
	Target          []float64
	Within, Seconds float64
	// Anytime lets those Seconds lie anywhere in the episode.
	Anytime bool
	// Rate is the share of episodes that must do so. Zero means 0.9.
	Rate float64
	// Return, if set, is the sum of the plant's rewards that an episode must reach to succeed.
	// The task is solved when the mean over the episodes reaches it.
	Return *float64
}

// Progress says how far a phase of a trial has come.
type Progress struct {
	Trial       int
	Phase       string // "acting", "fitting", "searching" or "evaluating"
	Done, Total int
}

// Limits on a Config, well above what a real task needs.
const (
	MaxHorizon = 10_000
	MaxMemory  = 100 // for Delay and for History
	MaxCount   = 1_000_000
)

// SettingError is a fault in one field of a Config.
type SettingError struct {
	Field string // its path, such as "Search.Starts"
	Err   error
}

func (e *SettingError) Error() string { return e.Field + ": " + e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }

func within[T int | float64](field string, value, lowest, highest T) error {
	if value >= lowest && value <= highest {
		return nil
	}
	return &SettingError{field, fmt.Errorf("%v is not between %v and %v", value, lowest, highest)}
}

// complete fills in the defaults, and checks all that does not depend on the plant.
func (c *Config) complete() error {
	c.Repeat, c.Trials, c.RandomTrials = cmp.Or(c.Repeat, 1), cmp.Or(c.Trials, 10), cmp.Or(c.RandomTrials, 1)
	c.Search = Search{cmp.Or(c.Search.Evaluations, 200), cmp.Or(c.Search.Starts, 4), c.Search.Direct}
	c.PlanningHorizon, c.RandomRange = cmp.Or(c.PlanningHorizon, c.Horizon), cmp.Or(c.RandomRange, 1)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	c.Fit.Logger = cmp.Or(c.Fit.Logger, c.Logger)
	if c.Planner != nil {
		if err := c.completePlanner(); err != nil {
			return err
		}
	}
	if c.Model == nil {
		c.Model = gpmodel.Auto{}
	}
	if kind, ok := c.Model.(interface{ Check() error }); ok && kind.Check() != nil {
		return &SettingError{"Model", kind.Check()}
	}
	if particles, ok := c.Rollout.(rollout.Particles); ok && c.Horizon <= MaxHorizon && particles.Fits(c.Horizon) != nil {
		return &SettingError{"Rollout", particles.Fits(c.Horizon)}
	}
	if c.Env == nil {
		return &SettingError{"Env", errors.New("there is no plant")}
	}
	if len(c.Cost) == 0 {
		return &SettingError{"Cost", errors.New("there must be at least one term")}
	}
	return cmp.Or(
		within("Horizon", c.Horizon, 1, MaxHorizon),
		within("PlanningHorizon", c.PlanningHorizon, 0, c.Horizon),
		within("Discount", c.Discount, 0, 1),
		within("Exploration", c.Exploration, -math.MaxFloat64, math.MaxFloat64),
		within("ProcessNoise", c.ProcessNoise, 0, 1),
		within("Delay", c.Delay, 0, min(MaxMemory, c.Horizon-1)),
		within("History", c.History, 0, MaxMemory),
		within("Repeat", c.Repeat, 1, MaxHorizon),
		within("Trials", c.Trials, 1, MaxCount),
		within("RandomTrials", c.RandomTrials, 1, MaxCount),
		within("RandomRange", c.RandomRange, 0, 1),
		within("Episodes", c.Episodes, 0, MaxCount),
		within("Search.Evaluations", c.Search.Evaluations, 1, MaxCount),
		within("Search.Starts", c.Search.Starts, 1, 1000),
	)
}

func (c *Config) completePlanner() error {
	if c.Planner = (&Planner{cmp.Or(c.Planner.Iterations, DefaultIterations)}); c.Model == nil {
		c.Model = gpmodel.Recursive{}
	}
	switch {
	case c.Policy != nil:
		return &SettingError{"Policy", errors.New("a planner takes the place of a policy; set only one")}
	case c.Episodes != 0:
		return &SettingError{"Episodes", errors.New("a planner learns as it acts, and is scored on each trial itself; leave this out")}
	}
	return within("Planner.Iterations", c.Planner.Iterations, 1, 10_000)
}
