package cli

import (
	"context"
	"io"

	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/report"
	"github.com/gopilco/pilco/experiments/sweep"
)

type reportCommand struct {
	Dir string `arg:"" help:"The folder of a run or of a sweep."`
}

func (c reportCommand) Run(ctx context.Context, a *app) error {
	if sweep.Holds(c.Dir) {
		return c.ofSweep(a)
	}
	f, err := folder.Open(c.Dir, a.registry)
	if err != nil {
		return err
	}
	findings, err := new(report.Writer).Write(ctx, f)
	if printFindings(a.stdout, findings); err == nil {
		printf(a.stdout, "page: %s\n", report.Path(f))
	}
	return err
}

func (c reportCommand) ofSweep(a *app) error {
	s, err := sweep.Open(c.Dir, a.registry)
	if err != nil {
		return err
	}
	summary := s.Summary()
	if err = summary.Save(); err == nil {
		printf(a.stdout, "page: %s\n", summary.PagePath())
	}
	return err
}

func printFindings(w io.Writer, findings []report.Finding) {
	for _, f := range findings {
		printf(w, "finding: %s\n", f)
	}
}

// reporter keeps the page of a run up to date. A failure is a warning, and never stops the run.
type reporter struct {
	*display
	writer report.Writer
	failed bool // the last time
}

func (r *reporter) update(f *folder.Folder) { r.note(r.writer.Update(f)) }

// finish writes the page for the last time, and prints the diagnosis unless the run is solved.
func (r *reporter) finish(ctx context.Context, f *folder.Folder, stdout io.Writer) {
	if f.Last().Solved {
		r.update(f)
	} else {
		findings, err := r.writer.Write(ctx, f)
		printFindings(stdout, findings)
		if r.note(err); err == nil && len(findings) == 0 && f.Experiment.Success != nil && !f.Untried() {
			printf(stdout, "no fault found; if the cost is still falling, go on with --set trials=%d\n", 2*len(f.Trials))
		}
	}
	if !r.failed {
		printf(stdout, "page: %s\n", report.Path(f))
	}
}

func (r *reporter) note(err error) {
	if err != nil && !r.failed {
		printf(r, "warning: the page is not up to date: %v\n", err)
	}
	r.failed = err != nil
}
