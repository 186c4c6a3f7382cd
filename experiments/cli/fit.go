package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/learn"
)

type fitCommand struct {
	experimentArgs
	Logs []string `arg:"" name:"log" help:"CSV files with a column for each signal and each action, or folders of them."`
	folderArgs
}

// The held-out test looks this many steps ahead, from about this many readings.
const (
	stepsAhead     = 10
	forecastStarts = 300
)

func (c fitCommand) Run(ctx context.Context, a *app) error {
	e, err := c.load(a.registry)
	if err != nil {
		return err
	}
	d, before := newDisplay(a.stderr), 0
	hooks := d.hooks()
	hooks.Started = func(f *folder.Folder) {
		// The test comes first: it is quick, and may show that the declaration must change.
		if err := assess(ctx, a.stdout, f); err != nil && ctx.Err() == nil {
			hooks.Logger.Warn("the model could not be tested", "reason", err)
		}
		before = len(f.Trials)
	}
	f, err := folder.Fit(ctx, c.dir(e), e, hooks, c.Logs...)
	if d.close(); err != nil {
		return err
	}
	if len(f.Trials) == before {
		printf(a.stdout, "the logs hold nothing new, so the policy is as it was\n")
	}
	printf(a.stdout, "predicted cost: %.4g, on the model alone\n", f.Last().PredictedCost)
	a.printPolicy(f)
	page := reporter{display: d}
	page.finish(ctx, f, a.stdout)
	return nil
}

// assess prints how well a model of a folder's earlier episodes predicts the later ones, and what they say of the delay.
func assess(ctx context.Context, out io.Writer, f *folder.Folder) error {
	episodes, err := f.Episodes()
	if err != nil {
		return err
	}
	l, err := f.Learner(ctx, 0)
	if err != nil {
		return err
	}
	train, test := learn.SplitLast(episodes)
	printf(out, "data: %d steps of %.4g s; episodes: %d; held out: the last %d steps\n\n",
		learn.Steps(episodes), l.State().Spec.TimeStep, len(episodes), learn.Steps(test))
	held, err := l.HoldOut(ctx, train, test, stepsAhead, forecastStarts)
	if err != nil {
		return err
	}
	printHeldOut(out, f, held)
	delays, err := l.TestDelay(ctx, episodes)
	if err != nil {
		return err
	}
	printDelays(out, f.Experiment.Delay, delays)
	return nil
}

func printHeldOut(out io.Writer, f *folder.Folder, held learn.HeldOut) {
	// The error of a few forecasts is luck, so the table goes only as far ahead as half of them do.
	farthest := 0
	for farthest < stepsAhead && 2*learn.AccuracyAt(farthest+1, held.Model).Count >= max(len(held.Model), 1) {
		farthest++
	}
	if farthest == 0 {
		printf(out, "there are too few steps for a held-out test\n")
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	printf(table, "root-mean-square error\tsteps\tmodel\tlinear\tpersistence\tin the 95%% interval\n")
	for _, steps := range []int{1, farthest}[:min(2, farthest)] {
		model, linear, still := learn.AccuracyAt(steps, held.Model), learn.AccuracyAt(steps, held.Linear), learn.AccuracyAt(steps, held.Persistence)
		for i, signal := range f.Spec.Signals {
			label := signal.Name
			if signal.Unit != "" {
				label += " (" + signal.Unit + ")"
			}
			quoted := fmt.Sprintf("%q", label) // so that no control character reaches the table
			printf(table, "%s\t%d\t%.3g\t%.3g\t%.3g\t%.0f%%\n", quoted[1:len(quoted)-1], steps, model.Error[i], linear.Error[i], still.Error[i], 100*model.Coverage[i])
		}
	}
	printf(table, "\n")
	_ = table.Flush() // as in printf
}

func printDelays(out io.Writer, declared int, test learn.DelayTest) {
	var errors []string
	for delay, share := range test.Errors {
		errors = append(errors, fmt.Sprintf("%d: %.2f", delay, share))
	}
	if errors == nil {
		printf(out, "there are too few steps to test the delay\n")
		return
	}
	printf(out, "relative error by delay: %s\n", strings.Join(errors, "  "))
	if test.Suggested == declared {
		printf(out, "no delay predicts clearly better than the declared %d\n", declared)
	} else {
		printf(out, "the logs suggest a delay of %d, not %d; fit again with --set delay=%[1]d and a new --out\n", test.Suggested, declared)
	}
}
