package folder

import (
	"cmp"
	"context"
	"errors"

	"github.com/gofrs/flock"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
)

// enoughEpisodes is the fewest from which a policy is judged, unless its experiment is content with fewer.
const enoughEpisodes = 10

// Evaluation is the score of a stored policy.
type Evaluation struct {
	Score
	// Needed is the fewest episodes that can tell whether the task is solved.
	Needed int `json:"-"`
	// Solved is nil if there were fewer.
	Solved *bool `json:"solved"`
}

// UsualEpisodes returns the experiment's number of episodes, or else one that suits what an episode costs.
func (f *Folder) UsualEpisodes() int {
	switch {
	case f.Experiment.Episodes > 0:
		return f.Experiment.Episodes
	case !f.Simulated:
		return 1
	case f.Experiment.Plans():
		return enoughEpisodes
	}
	return learn.DefaultEpisodes
}

// Evaluate starts the plant, and runs the latest policy from fresh starts that learning never used.
// It changes nothing in the folder. A plant that is not simulated is refused while a run is using it.
func (f *Folder) Evaluate(ctx context.Context, episodes int, hooks Hooks) (_ Evaluation, err error) {
	if episodes < 1 || episodes > learn.MaxCount {
		return Evaluation{}, experiments.Refusef("--episodes", "give from 1 to %d", learn.MaxCount)
	}
	controller, err := f.controller(ctx)
	if err != nil {
		return Evaluation{}, err
	}
	if !f.Simulated {
		lock := flock.New(f.path(lockFile))
		if err := take(lock); err != nil {
			return Evaluation{}, err
		}
		defer func() { err = errors.Join(err, lock.Close()) }()
	}
	env, l, err := hooks.start(ctx, f.Experiment, f, nil)
	if err != nil {
		return Evaluation{}, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	if err := f.checkPlant(env.Spec()); err != nil {
		return Evaluation{}, err
	}
	if plant, ok := env.(envs.Changing); ok {
		plant.SetTrial(len(f.Trials))
	}
	score, err := l.Evaluate(ctx, controller, episodes)
	result := Evaluation{Score: newScore(score, f.Spec), Needed: min(cmp.Or(f.Experiment.Episodes, enoughEpisodes), enoughEpisodes)}
	if result.Score.Solved = score.Solved && episodes >= result.Needed; episodes >= result.Needed {
		result.Solved = &score.Solved
	}
	return result, err
}

// controller returns the latest policy's controller, or the planner on the latest model, which then learns no more.
func (f *Folder) controller(ctx context.Context) (learn.Controller, error) {
	if f.Experiment.Plans() && len(f.Trials) > 0 {
		l, err := f.Learner(ctx, len(f.Trials))
		if err != nil {
			return nil, err
		}
		return l.Controller(ctx)
	}
	stored, err := f.Policy()
	if err != nil {
		return nil, err
	}
	return stored.Controller()
}
