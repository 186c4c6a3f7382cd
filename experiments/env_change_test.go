package experiments_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
)

const changingPlant = `
env:
  ode: {x: gain*u - x}
  parameters: {gain: 1}
  actions: [{name: u, lower: -1, upper: 1}]
  time_step: 0.5
  change: {trial: 2, parameters: {gain: -1}}
horizon: 12
cost: [{kind: quadratic, of: [x], target: [0.5]}]
model: {kind: recursive, forgetting: true}
policy: {kind: linear}
episodes: 1
random_trials: 2
trials: 3
`

// runChanging returns the trials of a run that goes on from those given.
func runChanging(t *testing.T, earlier ...learn.Trial) (trials []learn.Trial) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	e, err := experiments.Parse("plant.yaml", []byte(changingPlant), experiments.Registry{})
	check(err)
	env, err := e.Open(t.Context(), nil)
	check(err)
	l, err := e.Learner(t.Context(), env, nil)
	check(err)
	var episodes []*learn.Episode
	for _, trial := range earlier {
		episodes = append(episodes, trial.Episode)
	}
	if earlier != nil {
		check(l.Resume(t.Context(), earlier[len(earlier)-1].Checkpoint, episodes))
	}
	for trial, err := range l.Trials(t.Context()) {
		check(err)
		trials = append(trials, trial)
	}
	return trials
}

func TestChangeHoldsFromItsTrialAndAfterResuming(t *testing.T) {
	trials := runChanging(t)
	for i, gain := range []float64{1, -1, -1} {
		if e := trials[i].Episode; e.Readings[1][0]*e.Actions[0][0]*gain <= 0 {
			t.Errorf("trial %d: the action %v led to %v", i+1, e.Actions[0], e.Readings[1])
		}
	}
	if cost := trials[1].Score.Cost; cost > 0.5 {
		t.Errorf("the policy costs %v on the changed plant, where doing nothing costs 3", cost)
	}
	if resumed := runChanging(t, trials[:2]...); !reflect.DeepEqual(resumed[0].Checkpoint, trials[2].Checkpoint) || resumed[0].Score != trials[2].Score {
		t.Errorf("resuming gave %+v, and the whole run %+v", resumed[0].Score, trials[2].Score)
	}
}

func TestChangeAndModelRefuse(t *testing.T) {
	for set, want := range map[string]string{
		"env.change.parameters={cart_mas: 1}":   `did you mean "cart_mass"`,
		"env.change.parameters={cart_mass: -1}": "env.change.parameters.cart_mass",
		"env.change={trial: 3}":                 "env.change.parameters: is missing",
		"env.change={parameters: {gravity: 1}}": "env.change.trial: is missing",
		"env.simulated=false":                   "only a simulated plant",
		"model.kind=auto":                       "model.forgetting",
		"model.memory=10":                       "memory is 10",
	} {
		if _, err := experiments.Load("cartpole-drift", experiments.Registry{}, set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}
