package folder

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/internal/files"
)

// Hooks let a caller follow a run. Each may be nil.
type Hooks struct {
	// Started is called once the folder is taken, with the trials that it already holds.
	Started func(f *Folder)
	// Learned is called when a trial has been learned from and stored. An error ends the run.
	Learned func(f *Folder) error
	// Progress and Logger are as in [learn.Config].
	Progress func(learn.Progress)
	Logger   *slog.Logger
	// Output receives what the plant's program prints.
	Output io.Writer
}

// start starts an experiment's plant, and makes a learner on it. The folder is nil for a new run.
func (h Hooks) start(ctx context.Context, e *experiments.Experiment, f *Folder, record func(int, *learn.Episode) error) (envs.Env, *learn.Learner, error) {
	if err := e.Runnable(); err != nil {
		return nil, nil, err
	}
	env, err := e.Open(ctx, h.Output)
	if err != nil {
		return nil, nil, err
	}
	l, err := e.Learner(ctx, env, func(c *learn.Config) {
		f.keepStructure(c)
		c.Progress, c.Logger, c.Record = h.Progress, h.Logger, record
	})
	return env, l, err
}

// Run runs an experiment into a folder, until it is solved or its trials are used up. If the folder already holds
// a run of the same experiment, that run goes on. Another run that has learned nothing is set aside within the folder.
// A folder that holds anything else, or is in use, is refused.
// A fault in the experiment or the folder is an [*experiments.Error]. Once the run has begun, the folder is returned
// with any error.
//
// What is new in any CSV logs is copied into the folder, and learned from first, as one trial. A path may be a pattern
// of [filepath.Match], a folder of CSV files, or another run's folder.
func Run(ctx context.Context, dir string, e *experiments.Experiment, hooks Hooks, logPaths ...string) (*Folder, error) {
	return run(ctx, dir, e, hooks, logPaths, true)
}

// run is Run if it may act on the plant, and Fit if not.
func run(ctx context.Context, dir string, e *experiments.Experiment, hooks Hooks, logPaths []string, act bool) (_ *Folder, err error) {
	began := time.Now()
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))
	defer func() { err = errors.Join(err, lock.Close()) }()

	// A folder that exists is claimed before the plant starts, so that a second run never reaches a rig that is in use.
	// A new one is made only after the plant has shown the experiment to be right.
	var f *Folder
	if files.Exists(dir) {
		if f, err = claim(dir, e, lock); err != nil {
			return nil, err
		}
	}
	var record func(int, *learn.Episode) error
	var env envs.Env
	var l *learn.Learner
	if act {
		env, l, err = hooks.start(ctx, e, f, func(trial int, e *learn.Episode) error { return record(trial, e) })
	} else {
		env, l, err = hooks.describe(ctx, e, f)
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	if err := e.CheckLearnable(l.State()); err != nil {
		return nil, err
	}
	logs, err := hooks.readLogs(logPaths, env.Spec(), e.Repeat)
	if err != nil {
		return nil, err
	}
	if !lock.Locked() {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		if f, err = claim(dir, e, lock); err != nil {
			return nil, err
		}
	}
	if f == nil || len(f.Trials) == 0 && f.checkPlant(env.Spec()) != nil {
		f = &Folder{Dir: dir, Name: e.Name(), Spec: env.Spec(), Simulated: e.Simulated(env)}
		if err := f.abandon(hooks); err != nil {
			return nil, err
		}
	}
	if err := f.begin(e, env.Spec(), l.Structure()); err != nil {
		return nil, err
	}
	if _, err := f.Policy(); err != nil && len(f.Trials) > 0 && !e.Plans() {
		f.forgetLast() // learning from that trial again writes the policy anew
	}
	if err := f.addLogs(logs, hooks); err != nil {
		return nil, err
	}
	if record = f.recorder(); hooks.Started != nil {
		hooks.Started(f)
	}
	earlier := f.Last().Elapsed
	return f, f.carryOn(ctx, l, act, func(t learn.Trial) error {
		if err := f.save(t, l.State(), earlier+time.Since(began).Seconds()); err != nil || hooks.Learned == nil {
			return err
		}
		return hooks.Learned(f)
	})
}

// carryOn brings a new learner to where the folder stands, and goes on from there.
func (f *Folder) carryOn(ctx context.Context, l *learn.Learner, act bool, learned func(learn.Trial) error) error {
	measured, err := f.unlearned()
	if err != nil {
		return err
	}
	if len(measured) == 0 && !act {
		return nil
	}
	if err := f.restore(ctx, l, len(f.Trials), len(f.Trials)+len(measured)+1); err != nil {
		return err
	}
	newLogs := f.FromLogs(len(f.Trials) + len(measured)) // they are learned from even if the run is over
	for ; len(measured) > 0 && (newLogs || !l.Finished()); measured = measured[1:] {
		t, err := l.Learn(ctx, measured[0])
		if err == nil {
			err = learned(t)
		}
		if err != nil {
			return err
		}
	}
	if !act {
		return nil
	}
	for t, err := range l.Trials(ctx) {
		if err == nil {
			err = learned(t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unlearned returns the trials that were measured to their end but not learned from, and sets an interrupted one aside.
func (f *Folder) unlearned() (measured []*learn.Episode, err error) {
	for k := len(f.Trials) + 1; ; k++ {
		switch e, err := f.Episode(k); {
		case errors.Is(err, fs.ErrNotExist):
			return measured, nil
		case err != nil:
			return nil, err
		case !e.Done:
			return measured, f.setAside(k)
		default:
			measured = append(measured, e)
		}
	}
}
