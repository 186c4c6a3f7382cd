package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/sweep"
)

type sweepCommand struct {
	Experiment string   `arg:"" help:"A YAML file, or the name of a shipped experiment."`
	Seeds      string   `required:"" help:"The seeds, as in 1-20 or 1,4,10-12." placeholder:"LIST"`
	Out        string   `required:"" help:"The folder that holds the runs." placeholder:"DIR"`
	Grid       []string `help:"Try each value of a setting, as in policy.basis=10,30. May be repeated." placeholder:"KEY=A,B" sep:"none"`
	Set        []string `help:"Change a setting in every run. May be repeated." placeholder:"KEY=VALUE" sep:"none"`
	Jobs       *int     `help:"The most runs at a time. The default is one for each core, or 1 if the plant is not simulated." placeholder:"N"`
}

func (c sweepCommand) plan() (plan sweep.Plan, err error) {
	switch {
	case c.Out == "":
		return plan, &experiments.Error{Place: "--out", Err: errors.New("give a folder")}
	case c.Jobs != nil && *c.Jobs < 1:
		return plan, &experiments.Error{Place: "--jobs", Err: errors.New("give at least 1")}
	}
	plan = sweep.Plan{Experiment: c.Experiment, Sets: c.Set, Grid: make([]sweep.Axis, len(c.Grid))}
	for i, text := range c.Grid {
		if plan.Grid[i], err = sweep.ParseAxis(text); err != nil {
			return plan, err
		}
	}
	plan.Seeds, err = sweep.ParseSeeds(c.Seeds)
	return plan, err
}

func (c sweepCommand) Run(ctx context.Context, a *app) (err error) {
	plan, err := c.plan()
	if err != nil {
		return err
	}
	claim, err := sweep.Begin(ctx, c.Out, plan, a.registry)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, claim.Close()) }()
	printf(a.stderr, "sweeping %s in %s; runs to make: %d of %d\n", claim.Name, c.Out, len(claim.Todo), len(claim.Points)*len(claim.Seeds))
	d := newDisplay(a.stderr)
	settings := sweep.Settings{Ended: announcer(d, claim.Sweep, len(claim.Todo))}
	if c.Jobs != nil {
		settings.Jobs = *c.Jobs
	} else if !claim.Simulated {
		printf(d, "note: the plant may be real, so the runs take turns; if it is not, give --jobs or --set env.simulated=true\n")
	}
	err = claim.Local(ctx, settings)
	d.close()
	summary := claim.Summary()
	if err = errors.Join(err, summary.Save()); err != nil {
		printf(a.stderr, "%s keeps all that was measured and learned; the same command resumes\n", c.Out)
		return err
	}
	if err := summary.Print(a.stdout); err != nil {
		return err
	}
	if n := summary.Count(sweep.Failed); n > 0 {
		return fmt.Errorf("failed runs: %d; the same command tries them again", n)
	}
	return nil
}

// announcer returns the function that shows each run as it ends.
func announcer(d *display, s *sweep.Sweep, total int) func(sweep.Result) {
	done, progress := 0, d.hooks().Progress
	return func(r sweep.Result) {
		done++
		printf(d, "%d/%d  %s  %s after trial %d\n", done, total, s.RunName(r.Run), r.Status, len(r.Trials))
		if progress != nil {
			progress(learn.Progress{Phase: "runs", Done: done, Total: total})
		}
	}
}

// sweepRunCommand is what a sweep starts for each run.
type sweepRunCommand struct{ runCommand }

func (c sweepRunCommand) Run(ctx context.Context, a *app) error {
	return sweep.Serve(ctx, c.Out, os.Stdin, func(ctx context.Context) error { return c.runCommand.Run(ctx, a) })
}
