// Package experiments reads experiment files: YAML that names a plant and a goal, and says how to learn it.
//
// [Load] checks a file and fills in its defaults, and [Experiment.Learner] sets it to work. Every fault in a
// file is an [*Error] that gives the file, the line and the mend. Package folder runs an experiment into a folder.
package experiments

//go:generate go test -run TestReferenceIsCurrent -update

import (
	"bytes"

	"gopkg.in/yaml.v3"

	"github.com/gopilco/pilco/experiments/learn"
)

// Experiment is the content of an experiment file. It serves one goroutine at a time.
type Experiment struct {
	// Summary says in one line what the experiment is.
	Summary string `yaml:"summary,omitempty"`
	// Env is the plant.
	Env Env `yaml:"env" need:"the plant, such as {name: cartpole}"`
	// Horizon is the number of steps in a trial, and in a prediction.
	Horizon int `yaml:"horizon" need:"the number of steps in a trial"`
	// PlanningHorizon is the number of first steps whose cost the search lowers, which saves time if the task is done
	// early in a long trial. A planner looks this far ahead from each step, and a quarter more. Left out, it is the horizon.
	PlanningHorizon int `yaml:"planning_horizon,omitempty" min:"1"`
	// Cost holds the terms whose sum is charged at each step.
	Cost []Cost `yaml:"cost" max:"100" need:"the goal, such as [{of: [x], target: [1], width: 0.5}]"`
	// Discount multiplies the cost once more at each step. It is above 0 and at most 1.
	Discount float64 `yaml:"discount"`
	// Exploration is the weight of each step's standard deviation of cost. A negative one favours uncertain
	// outcomes, and a positive one is cautious.
	Exploration float64 `yaml:"exploration"`
	// ProcessNoise is the share of the model's noise variance that predictions take to disturb the plant at each step.
	// The rest is put down to the sensors. Raise it for a plant that is pushed about, or whose state is only partly measured.
	ProcessNoise float64 `yaml:"process_noise,omitempty" min:"0" max:"1"`
	// Success says when the task is solved. Without it, every trial is run.
	Success *Success `yaml:"success,omitempty"`
	// Delay is the number of steps before an action takes effect, for which the learner plans.
	Delay int `yaml:"delay"`
	// History is the number of past readings and actions that stand in for what is not measured, such as velocities.
	History int `yaml:"history"`
	// Repeat is the number of the plant's time steps for which each action is held. Together they are one step.
	Repeat int `yaml:"repeat"`
	// Model is how the dynamics are learned.
	Model Model `yaml:"model"`
	// Policy is the feedback law.
	Policy Policy `yaml:"policy"`
	// Rollout is how the closed loop is predicted.
	Rollout Rollout `yaml:"rollout"`
	// Search is the effort spent on the policy after each trial.
	Search learn.Search `yaml:"search"`
	// Trials is the most trials to run, the random ones included.
	Trials int `yaml:"trials"`
	// RandomTrials is the number of first trials that take random actions.
	RandomTrials int `yaml:"random_trials"`
	// RandomRange is the share of each action's range, about rest, that random actions are drawn from. Left out, it is 1.
	RandomRange float64 `yaml:"random_range,omitempty" above:"0" max:"1"`
	// Episodes is the number of fresh starts on which each new policy is scored. Left out, it is 100 for a simulator
	// in Go or in equations. Any other plant then gets none, as does a planner, and the trial itself is scored.
	Episodes int `yaml:"episodes,omitempty" min:"1"`
	// Stop says whether a run ends once the task is solved.
	Stop string `yaml:"stop" oneof:"solved,never"`
	// Seed decides every random draw.
	Seed uint64 `yaml:"seed"`

	name     string
	source   *source
	registry Registry
}

// Success is a region to stay in, a return to reach, or both.
type Success struct {
	// Of holds the formulas that must end near the target.
	Of []string `yaml:"of,omitempty,flow"`
	// Target has an entry for each formula. Left out, it is zeros.
	Target []float64 `yaml:"target,omitempty,flow"`
	// Within is the greatest distance from the target that counts as success.
	Within float64 `yaml:"within,omitempty" above:"0"`
	// Seconds is for how long, up to the end of an episode, that must hold, and at most the whole episode.
	// Left out, it is the last step alone.
	Seconds float64 `yaml:"seconds,omitempty" min:"0"`
	// Anytime lets those seconds lie anywhere in the episode.
	Anytime bool `yaml:"anytime,omitempty"`
	// Rate is the share of episodes that must succeed.
	Rate float64 `yaml:"rate,omitempty" above:"0" max:"1"`
	// Return is the sum of the plant's own rewards that episodes must reach on average.
	Return *float64 `yaml:"return,omitempty"`
}

// Name returns the name of a shipped experiment, or that of the file without its folder and extension.
func (e *Experiment) Name() string { return e.name }

// YAML returns the experiment as a file with every default filled in, which loads as the same experiment.
func (e *Experiment) YAML() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(e)
	return text.Bytes(), err
}

// Registry returns the registry with which the experiment was read.
func (e *Experiment) Registry() Registry { return e.registry }
