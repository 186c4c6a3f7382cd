package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/folder"
)

type runCommand struct {
	experimentArgs
	folderArgs
	Log []string `help:"Learn first from this CSV log of the plant, or from all in a pattern, a folder or another run. May be repeated." placeholder:"FILE" sep:"none"`
}

// folderArgs are the arguments of every command that writes a run folder.
type folderArgs struct {
	Out string `help:"The run folder. The default is runs/NAME-SEED." placeholder:"DIR"`
}

func (a folderArgs) dir(e *experiments.Experiment) string {
	return cmp.Or(a.Out, filepath.Join("runs", fmt.Sprint(e.Name(), "-", e.Seed)))
}

func (c runCommand) Run(ctx context.Context, a *app) error {
	e, err := c.load(a.registry)
	if err != nil {
		return err
	}
	dir := c.dir(e)
	d := newDisplay(a.stderr)
	hooks, page := d.hooks(), reporter{display: d}
	hooks.Started = func(f *folder.Folder) {
		if len(f.Trials) > 0 {
			printf(d, "resuming %s after trial %d\n", dir, len(f.Trials))
		} else {
			printf(d, "learning %s with seed %d, in %s\n", e.Name(), e.Seed, dir)
		}
	}
	hooks.Learned = func(f *folder.Folder) error {
		t := f.Last()
		printf(d, "trial %2d  plant %5.1f s  wall %5.1f s  %s\n", t.Number, t.Interaction, t.Elapsed, figures(f))
		page.update(f)
		return nil
	}
	f, err := folder.Run(ctx, dir, e, hooks, c.Log...)
	if d.close(); err != nil {
		if _, refused := errors.AsType[*experiments.Error](err); f != nil && !refused {
			printf(a.stderr, "%s keeps all that was measured and learned; the same command resumes\n", dir)
		}
		return err
	}
	t := f.Last()
	printf(a.stdout, "%s, with %.4g s on the plant and %.1f s in all\n", verdict(t, e), t.Interaction, t.Elapsed)
	if f.Untried() {
		printf(a.stdout, "what was learned has not been tried on the plant; go on with --set trials=%d\n", max(t.Number, e.RandomTrials)+1)
	} else {
		printf(a.stdout, "%s\n", brief(t.Score, e))
	}
	if t.Solved && !f.Evaluated(t) {
		printf(a.stdout, "that is the last trial's own score; test it on more episodes with eval\n")
	}
	a.printPolicy(f)
	page.finish(ctx, f, a.stdout)
	return nil
}

// printPolicy says where a run's policy is, if it has one.
func (a *app) printPolicy(f *folder.Folder) {
	if !f.Experiment.Plans() {
		printf(a.stdout, "policy: %s\n", f.PolicyPath())
	}
}

// verdict says why a run ended with this trial.
func verdict(t folder.Trial, e *experiments.Experiment) string {
	switch {
	case e.Success == nil:
		return fmt.Sprintf("trials used up after trial %d (there is no criterion of success)", t.Number)
	case !t.Solved:
		return fmt.Sprintf("not solved: trials used up after trial %d", t.Number)
	case e.Stop == "never":
		return fmt.Sprintf("solved, and trials used up after trial %d", t.Number)
	}
	return fmt.Sprintf("solved after trial %d", t.Number)
}

// figures returns the last trial's score and prediction. They stand as a pair only if they are of the same policy.
func figures(f *folder.Folder) string {
	t := f.Last()
	score := brief(t.Score, f.Experiment)
	if f.Evaluated(t) {
		return fmt.Sprintf("predicted %6.2f  %s", t.PredictedCost, score)
	}
	return fmt.Sprintf("%s  predicted next %6.2f", score, t.PredictedCost)
}

// brief returns a score on one line.
func brief(s folder.Score, e *experiments.Experiment) string {
	text := fmt.Sprintf("cost %6.2f", s.Cost)
	if e.Success != nil {
		text += fmt.Sprintf("  success %3.0f%%", 100*s.SuccessRate)
	}
	if s.MeanReturn != nil {
		text += fmt.Sprintf("  return %.1f", *s.MeanReturn)
	}
	return text
}
