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
	Grid       []string `help:"Try each value of a setting, as in search.starts=2,8. May be repeated." placeholder:"KEY=A,B" sep:"none"`
	Set        []string `help:"Change a setting in every run. May be repeated." placeholder:"KEY=VALUE" sep:"none"`
	Jobs       *int     `help:"The most runs at a time. The default is one for each core, or 1 if the plant is not simulated." placeholder:"N"`
	Slurm      bool     `help:"Submit the runs as a Slurm job array. The nodes must share the folder."`
	NoWait     bool     `help:"With --slurm, print the job's number and return."`
	Sbatch     []string `arg:"" optional:"" name:"sbatch-option" help:"With --slurm and after --, options for sbatch." sep:"none"`
}

func (c sweepCommand) plan() (plan sweep.Plan, err error) {
	switch {
	case c.Out == "":
		return plan, experiments.Refusef("--out", "give a folder")
	case c.Jobs != nil && *c.Jobs < 1:
		return plan, experiments.Refusef("--jobs", "give at least 1")
	case c.NoWait && !c.Slurm:
		return plan, experiments.Refusef("--no-wait", "this needs --slurm")
	case len(c.Sbatch) > 0 && !c.Slurm:
		return plan, experiments.Refusef(c.Sbatch[0], "only --slurm takes further arguments; remove this, or quote the value that it belongs to")
	}
	if err := sweep.CheckOptions(c.Sbatch); err != nil {
		return plan, err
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
	d := newDisplay(a.stderr)
	err = c.work(ctx, claim, d)
	if d.close(); err == nil && c.NoWait && claim.Job != nil {
		printf(a.stdout, "%s\n", claim.Job.ID)
		return nil
	}
	summary := claim.Summary()
	if err := errors.Join(err, summary.Save()); err != nil {
		return err
	}
	if err := summary.Print(a.stdout); err != nil {
		return err
	}
	printf(a.stdout, "\npage: %s\n", summary.PagePath())
	if n := summary.Count(sweep.Failed); n > 0 {
		return fmt.Errorf("failed runs: %d; the same command tries them again", n)
	}
	return nil
}

// work makes the runs, or has Slurm make them.
func (c sweepCommand) work(ctx context.Context, claim *sweep.Claim, d *display) error {
	var settings sweep.Settings
	if c.Jobs != nil {
		settings.Jobs = *c.Jobs
	}
	if claim.Job == nil {
		printf(d, "sweeping %s in %s; runs to make: %d of %d\n", claim.Name, c.Out, len(claim.Todo), len(claim.Points)*len(claim.Seeds))
		if c.Jobs == nil && !claim.Simulated {
			printf(d, "note: the plant may be real, so the runs take turns; if it is not, give --jobs\n")
		}
	}
	if !c.Slurm {
		settings.Ended = announcer(d, claim.Sweep, len(claim.Todo))
		err := claim.Local(ctx, settings)
		if ctx.Err() != nil {
			printf(d, "%s keeps all that was measured and learned; the same command resumes\n", c.Out)
		}
		return err
	}
	if err := claim.Submit(ctx, settings, c.Sbatch); err != nil || claim.Job == nil {
		return err
	}
	job := claim.Job
	printf(d, "Slurm job %s has the runs; tasks: %d\n", job.ID, job.Tasks)
	if job.Tasks < len(job.Runs) {
		printf(d, "note: the cluster allows no larger array, so a task makes up to %d runs; allow for that in --time\n", (len(job.Runs)-1)/job.Tasks+1)
	}
	if c.NoWait {
		return nil
	}
	err := claim.Wait(ctx, sweep.Settings{Ended: announcer(d, claim.Sweep, len(job.Runs))})
	if err != nil {
		printf(d, "the job goes on; the same command waits for it again, and %s ends it\n", job.CancelCommand())
	}
	return err
}

// announcer returns the function that shows each run as it ends. A requeued run may end twice.
func announcer(d *display, s *sweep.Sweep, total int) func(sweep.Result) {
	ended, progress := map[sweep.Run]bool{}, d.hooks().Progress
	return func(r sweep.Result) {
		ended[r.Run] = true
		printf(d, "%d/%d  %s\n", len(ended), total, outcome(s, r))
		if progress != nil {
			progress(learn.Progress{Phase: "runs", Done: len(ended), Total: total})
		}
	}
}

func outcome(s *sweep.Sweep, r sweep.Result) string {
	if r.Status == sweep.Failed {
		return fmt.Sprintf("%s  failed: %s", s.RunName(r.Run), r.Reason)
	}
	return fmt.Sprintf("%s  %s after trial %d", s.RunName(r.Run), r.Status, len(r.Trials))
}

// sweepRunCommand is what a sweep starts for each run.
type sweepRunCommand struct{ runCommand }

func (c sweepRunCommand) Run(ctx context.Context, a *app) error {
	return sweep.Serve(ctx, c.Out, os.Stdin, func(ctx context.Context) error { return c.runCommand.Run(ctx, a) })
}

// sweepTaskCommand is what a task of a sweep's job array runs.
type sweepTaskCommand struct {
	Dir   string `arg:""`
	Index int    `arg:""`
}

func (c sweepTaskCommand) Run(ctx context.Context, a *app) error {
	s, err := sweep.Open(c.Dir, a.registry)
	if err != nil {
		return err
	}
	return s.Task(ctx, c.Index, func(r sweep.Result) { printf(a.stderr, "%s\n", outcome(s, r)) })
}
