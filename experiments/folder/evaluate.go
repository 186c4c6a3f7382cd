package folder

import (
	"context"
	"errors"

	"github.com/gofrs/flock"

	"github.com/gopilco/pilco/envs"
)

// Evaluate starts the plant, and runs the latest policy from fresh starts that learning never used.
// It changes nothing in the folder. A plant that is not simulated is refused while a run is using it.
func (f *Folder) Evaluate(ctx context.Context, episodes int, hooks Hooks) (_ Score, err error) {
	stored, err := f.Policy()
	if err != nil {
		return Score{}, err
	}
	controller, err := stored.Controller()
	if err != nil {
		return Score{}, err
	}
	if !f.Simulated {
		lock := flock.New(f.path(lockFile))
		if err := take(lock); err != nil {
			return Score{}, err
		}
		defer func() { err = errors.Join(err, lock.Close()) }()
	}
	env, l, err := hooks.start(ctx, f.Experiment, nil)
	if err != nil {
		return Score{}, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	if err := f.checkPlant(env.Spec()); err != nil {
		return Score{}, err
	}
	if plant, ok := env.(envs.Changing); ok {
		plant.SetTrial(len(f.Trials))
	}
	score, err := l.Evaluate(ctx, controller, episodes)
	return newScore(score, f.Spec), err
}
