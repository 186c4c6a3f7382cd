package sweep

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/gopilco/pilco/internal/files"
)

// Summary is what a sweep's runs have come to.
type Summary struct {
	*Sweep
	// Results holds each point's runs.
	Results [][]Result
}

// Summary reads how every run stands.
func (s *Sweep) Summary() Summary {
	results := make([][]Result, len(s.Points))
	for _, r := range s.runs(s.Seeds) {
		results[r.Point] = append(results[r.Point], s.Result(r))
	}
	return Summary{s, results}
}

// Count returns the number of runs that have a status.
func (s Summary) Count(status Status) int { return count(slices.Concat(s.Results...), status) }

// Print writes the tables for a person to read.
func (s Summary) Print(w io.Writer) error {
	var blocks []string
	for _, t := range []table{s.byTrial(), s.byPoint(), s.failures()} {
		if len(t.rows) > 0 {
			blocks = append(blocks, t.text())
		}
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

// Save writes the CSV files and the page into the sweep's folder.
func (s Summary) Save() (err error) {
	for name, t := range map[string]table{"summary.csv": s.byPoint(), "success.csv": s.byTrial(), "runs.csv": s.byRun()} {
		err = errors.Join(err, files.Replace(s.path(name), t.csv(), 0o666))
	}
	return errors.Join(err, s.writePage())
}

func (s *Sweep) newTable(title string, columns ...column) table {
	t := table{title: title}
	for _, a := range s.Grid {
		t.columns = append(t.columns, column{a.Key, a.Key})
	}
	t.columns = append(t.columns, columns...)
	return t
}

func (t *table) add(p Point, cells ...[]any) {
	var row []any
	for _, value := range p.Values {
		row = append(row, value)
	}
	t.rows = append(t.rows, append(row, slices.Concat(cells...)...))
}

var shareColumns = []column{{"ended", "runs"}, {"solved", "solved"}, {"solved_share", "share"}, {"share_low", "95% from"}, {"share_high", "to"}}

func shareCells(p Point, s share) []any {
	if none := math.NaN(); p.Experiment.Success == nil {
		return []any{s.of, none, none, none, none}
	}
	low, high := s.interval()
	return []any{s.of, s.solved, percent(s.rate()), percent(low), percent(high)}
}

func (s Summary) byPoint() table {
	t := s.newTable("Success, and the medians to solve", slices.Concat(shareColumns, []column{
		{"failed", "failed"}, {"unfinished", "unfinished"},
		{"trials_to_solve", "trials"}, {"interaction_s_to_solve", "plant (s)"}, {"wall_s_to_solve", "wall (s)"}, {"final_cost", "final cost"}})...)
	for i, p := range s.Points {
		all, runs, last := s.Results[i], ended(s.Results[i]), p.Experiment.Trials
		t.add(p, shareCells(p, solvedBy(runs, last)), []any{count(all, Failed), count(all, Unfinished),
			medianToSolve(runs, number), medianToSolve(runs, interaction), medianToSolve(runs, wall), medianBy(runs, last, cost)})
	}
	return t
}

func (s Summary) byTrial() table {
	t := s.newTable("Success by trial, and the medians so far", slices.Concat([]column{{"trial", "trial"}}, shareColumns,
		[]column{{"success_rate", "success"}, {"interaction_s", "plant (s)"}, {"wall_s", "wall (s)"}, {"cost", "cost"}})...)
	for i, p := range s.Points {
		runs := ended(s.Results[i])
		for k := 1; k <= longest(runs); k++ {
			success := percent(math.NaN())
			if p.Experiment.Success != nil {
				success = percent(successIn(runs, k))
			}
			t.add(p, []any{k}, shareCells(p, solvedBy(runs, k)), []any{success, medianBy(runs, k, interaction), medianBy(runs, k, wall), medianBy(runs, k, cost)})
		}
	}
	return t
}

func (s Summary) byRun() table {
	none := math.NaN()
	t := s.newTable("Runs", []column{{"seed", "seed"}, {"status", "status"}, {"solved_at_trial", "solved at"}, {"trials", "trials"},
		{"interaction_s", "plant (s)"}, {"wall_s", "wall (s)"}, {"cost", "cost"}, {"success_rate", "success"}, {"mean_return", "return"},
		{"folder", "folder"}, {"reason", "reason"}}...)
	for _, r := range slices.Concat(s.Results...) {
		p, solvedAt, figures := s.Points[r.Point], none, []any{none, none, none, none, none}
		if first, ok := r.solution(); ok {
			solvedAt = number(first)
		}
		if len(r.Trials) > 0 {
			last := r.Trials[len(r.Trials)-1]
			if figures = []any{last.Interaction, last.Elapsed, last.Cost, none, none}; p.Experiment.Success != nil {
				figures[3] = percent(last.SuccessRate)
			}
			if last.MeanReturn != nil {
				figures[4] = *last.MeanReturn
			}
		}
		t.add(p, []any{r.Seed, string(r.Status), solvedAt, len(r.Trials)}, figures, []any{runName(s.RunName(r.Run)), r.Reason})
	}
	return t
}

func (s Summary) failures() table {
	t := s.newTable("Failed runs", column{"folder", "folder"}, column{"reason", "reason"})
	for _, r := range slices.Concat(s.Results...) {
		if r.Status == Failed {
			t.add(s.Points[r.Point], []any{runName(s.RunName(r.Run)), r.Reason})
		}
	}
	return t
}
