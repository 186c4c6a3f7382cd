package report

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/report/page"
	"github.com/gopilco/pilco/gpmodel/mechanics"
)

// view is what report.html reads.
type view struct {
	run
	Findings []Finding
	// Tested says that rival models have tested the declaration.
	Tested bool
}

// Verdict returns the headline.
func (v view) Verdict() string {
	last, e := v.Last(), v.Experiment
	switch {
	case last.Number == 0:
		return "No trial has been learned from yet"
	case v.Untried() && v.FromLogs(last.Number):
		return "Learned from logs, and not yet tried on the plant"
	case v.Untried():
		return "Learned from random actions, and not yet tried on the plant"
	case last.Solved:
		since := last.Number
		for since > 1 && v.Trials[since-2].Solved {
			since--
		}
		return fmt.Sprintf("Solved after trial %d", since)
	case e.Success == nil:
		return fmt.Sprintf("Trial %d of %d done, with no criterion of success", last.Number, e.Trials)
	case last.Number < e.Trials:
		return fmt.Sprintf("Not solved yet, after trial %d of %d", last.Number, e.Trials)
	}
	return fmt.Sprintf("Not solved after trial %d", last.Number)
}

// Settings returns the resolved experiment.
func (v view) Settings() (string, error) {
	text, err := v.Experiment.YAML()
	return string(text), err
}

var trialAxis = page.Axis{Label: "trial", Whole: true}

// byTrial returns a series with a point for each trial that has a value.
func (r run) byTrial(name string, color page.Color, value func(folder.Trial) (float64, bool)) page.Series {
	s := page.Series{Name: name, Color: color, Dots: len(r.Trials) <= 50}
	for k := (len(r.Trials) - 1) % stride(len(r.Trials)); k < len(r.Trials); k += stride(len(r.Trials)) {
		if y, ok := value(r.Trials[k]); ok {
			s.X, s.Y = append(s.X, float64(k+1)), append(s.Y, y)
		}
	}
	return s
}

// outcome returns the score of the policy that was learned from a trial, if that policy has been run.
func (r run) outcome(t folder.Trial) (folder.Score, bool) {
	switch {
	case r.Evaluated(t):
		return t.Score, true
	case t.Number < len(r.Trials) && r.Driven(t.Number+1) && !r.Evaluated(r.Trials[t.Number]):
		return r.Trials[t.Number].Score, true
	}
	return folder.Score{}, false
}

// Curves returns the learning curves.
func (v view) Curves() []page.Chart {
	chart := func(label string, include []float64, value func(folder.Score) float64) page.Chart {
		return page.Chart{
			X: page.Axis{Label: "trials learned from", Whole: true, Include: []float64{1, float64(len(v.Trials))}},
			Y: page.Axis{Label: label, Include: include}, NoLegend: true,
			Series: []page.Series{v.byTrial("real", page.Black, func(t folder.Trial) (float64, bool) {
				score, ok := v.outcome(t)
				return value(score), ok
			})},
		}
	}
	charts := []page.Chart{chart("cost of a trial", []float64{0}, func(s folder.Score) float64 { return s.Cost })}
	charts[0].NoLegend = false
	charts[0].Series = slices.Insert(charts[0].Series, 0,
		v.byTrial("predicted", page.Blue, func(t folder.Trial) (float64, bool) { return t.PredictedCost, true }))
	if v.Experiment.Success != nil {
		charts = append(charts, chart("successful episodes (%)", []float64{0, 100}, func(s folder.Score) float64 { return 100 * s.SuccessRate }))
	}
	if v.Spec.Reward {
		charts = append(charts, chart("return", nil, func(s folder.Score) float64 { return *cmp.Or(s.MeanReturn, new(math.NaN())) }))
	}
	return charts
}

// Rows returns the trials that are on the page.
func (v view) Rows() (rows []folder.Trial) {
	for k, t := range v.trials {
		if t.episodes != nil {
			rows = append(rows, v.Trials[k])
		}
	}
	return rows
}

// Panels returns those of the trials, and then that of the latest policy.
func (v view) Panels() (panels []template.HTML, _ error) {
	for _, t := range v.trials {
		panels = append(panels, t.panel)
	}
	next, err := v.panel(len(v.trials)+1, v.lesson(0).Review.Fresh)
	return append(panels, next), err
}

// Fresh reports whether the latest policy's panel has a measured path.
func (v view) Fresh() bool { return v.lesson(0).Review.Fresh != nil }

// signalRow is the model's account of one signal.
type signalRow struct {
	Label           string
	Relevance       []float64 // of each input, as a share of their sum
	Noise, Declared float64
	// Errors are those of the nearest and the farthest forecasts of the last trial, and Coverage that of all.
	Errors   []float64
	Coverage float64
}

// Inputs returns the names of the model's inputs.
func (v view) Inputs() []string { return v.lesson(0).Model.Inputs }

// Terms returns those of the latest equations of motion, grouped by their names.
func (v view) Terms() []mechanics.Term {
	return slices.SortedFunc(slices.Values(v.lesson(0).Model.Equations), func(a, b mechanics.Term) int { return cmp.Compare(a.Name, b.Name) })
}

// Ahead returns how many steps the farthest forecasts of the last trial reach.
func (v view) Ahead() int { return len(v.lesson(0).Review.Unseen) }

// Signals returns the latest model's account of each signal.
func (v view) Signals() (rows []signalRow) {
	l := v.lesson(0)
	for i, signal := range v.Spec.Signals {
		row := signalRow{Label: labelled(signal.Name, signal.Unit), Noise: l.Model.Outputs[i].NoiseStd, Declared: signal.NoiseStd}
		if l.Review.Effects != nil {
			row.Relevance = shares(l.Review.Effects[i])
		}
		if u := l.Review.Unseen; len(u) > 0 {
			row.Errors, row.Coverage = []float64{u[0].Error[i], u[len(u)-1].Error[i]}, coverages(u)[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func shares(parts []float64) (shares []float64) {
	for _, part := range parts {
		shares = append(shares, part/cmp.Or(floats.Sum(parts), 1))
	}
	return shares
}

// coverages returns, for each signal, the share of all the forecasts whose 95% interval held the reading.
func coverages(unseen []learn.Accuracy) []float64 {
	held, count := make([]float64, len(unseen[0].Coverage)), 0
	for _, a := range unseen {
		floats.AddScaled(held, float64(a.Count), a.Coverage)
		count += a.Count
	}
	floats.Scale(1/float64(count), held)
	return held
}

// Calibration returns the coverage of forecasts, trial by trial.
func (v view) Calibration() page.Chart {
	ends := []float64{2, float64(len(v.Trials))}
	c := page.Chart{Title: "Calibration on each trial, before learning from it", X: trialAxis, Y: page.Axis{Label: "inside the 95% interval (%)", Include: []float64{0, 100}}}
	for i, steps := range []int{1, learn.ReviewSteps} {
		c.Series = append(c.Series, v.byTrial(count(steps, "step")+" ahead", []page.Color{page.Sky, page.Blue}[i], func(t folder.Trial) (float64, bool) {
			if unseen := v.trials[t.Number-1].unseen; steps <= len(unseen) {
				return 100 * stat.Mean(unseen[steps-1].Coverage, nil), true
			}
			return 0, false
		}))
	}
	c.Series = append(c.Series, page.Series{Name: "ideal", Color: page.Grey, X: ends, Y: []float64{95, 95}, Dashed: true})
	return c
}

// phase is one use of the wall time.
type phase struct {
	Name           string
	Color          page.Color
	Seconds, Share float64
}

// Phases returns where the wall time went.
func (v view) Phases() []phase {
	seconds := make([]float64, 4)
	for _, t := range v.Trials {
		floats.Add(seconds, phaseSeconds(t))
	}
	seconds = append(seconds, max(0, v.Last().Elapsed-floats.Sum(seconds)))
	phases := []phase{
		{Name: "Acting on the plant", Color: page.Orange}, {Name: "Fitting the model", Color: page.Green}, {Name: "Searching for a policy", Color: page.Blue},
		{Name: "Scoring it", Color: page.Purple}, {Name: "Starting, files and this page", Color: page.Grey},
	}
	for i, share := range shares(seconds) {
		phases[i].Seconds, phases[i].Share = seconds[i], share
	}
	return phases
}

// Times returns the wall time of the phases, trial by trial.
func (v view) Times() page.Chart {
	c := page.Chart{X: trialAxis, Y: page.Axis{Label: "wall time (s)", Include: []float64{0}}, NoLegend: true}
	for i, p := range v.Phases()[:4] {
		c.Series = append(c.Series, v.byTrial(p.Name, p.Color, func(t folder.Trial) (float64, bool) { return phaseSeconds(t)[i], true }))
	}
	return c
}

// decisions sets the seconds that a planner took to choose an action against those of a step.
type decisions struct{ Median, Longest, Step float64 }

// Decisions returns nil unless a planner has acted.
func (v view) Decisions() *decisions {
	var all []float64
	for _, t := range v.Trials {
		all = append(all, t.Timing.Decisions...)
	}
	if slices.Sort(all); all == nil {
		return nil
	}
	return &decisions{all[len(all)/2], all[len(all)-1], v.Step()}
}

func phaseSeconds(t folder.Trial) []float64 {
	return []float64{t.Timing.Acting, t.Timing.Fitting, t.Timing.Searching, t.Timing.Evaluating}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
