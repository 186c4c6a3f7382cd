package sweep

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/experiments/folder"
)

// share is a number of solved runs out of some that have ended.
type share struct{ solved, of int }

func (s share) rate() float64 { return float64(s.solved) / float64(s.of) }

// interval returns Wilson's 95% score interval for the chance of success, which is NaN if there are no runs:
//
//	(k + z²/2 ± z·√(k(n−k)/n + z²/4)) / (n + z²)
func (s share) interval() (low, high float64) {
	const z = 1.959963984540054
	k, n := float64(s.solved), float64(s.of)
	center, half := k+z*z/2, z*math.Sqrt(k*(n-k)/n+z*z/4)
	return max(0, (center-half)/(n+z*z)), min(1, (center+half)/(n+z*z))
}

// ended returns the runs that count: those that came to their end, and those that failed.
func ended(results []Result) []Result {
	return slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Status == Unfinished })
}

func count(results []Result, status Status) (n int) {
	for _, r := range results {
		if r.Status == status {
			n++
		}
	}
	return n
}

// solvedBy returns the share of the runs that had solved the task by trial k.
func solvedBy(results []Result, k int) share {
	s := share{of: len(results)}
	for _, r := range results {
		if t, ok := r.solution(); ok && t.Number <= k {
			s.solved++
		}
	}
	return s
}

// A measure is a figure of a trial.
type measure func(folder.Trial) float64

func number(t folder.Trial) float64      { return float64(t.Number) }
func interaction(t folder.Trial) float64 { return t.Interaction }
func wall(t folder.Trial) float64        { return t.Elapsed }
func cost(t folder.Trial) float64        { return t.Cost }

// medianToSolve returns the median of a measure at the trial that solved the task. A run that did not solve it counts
// as taking for ever, so that giving up early never looks quick.
func medianToSolve(results []Result, m measure) float64 {
	values := make([]float64, len(results))
	for i, r := range results {
		values[i] = math.Inf(1)
		if t, ok := r.solution(); ok {
			values[i] = m(t)
		}
	}
	return median(values)
}

// medianBy returns the median of a measure after trial k. A run that ended earlier stays at its last trial.
func medianBy(results []Result, k int, m measure) float64 {
	var values []float64
	for _, r := range results {
		if len(r.Trials) > 0 {
			values = append(values, m(r.Trials[min(k, len(r.Trials))-1]))
		}
	}
	return median(values)
}

// successIn returns the mean rate of success of trial k. A run that ended earlier stays at its last trial.
func successIn(results []Result, k int) (mean float64) {
	for _, r := range results {
		if len(r.Trials) > 0 {
			mean += r.Trials[min(k, len(r.Trials))-1].SuccessRate
		}
	}
	return mean / float64(len(results))
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]/2 + values[len(values)/2]/2
}

// longest returns the most trials that any of the runs has.
func longest(results []Result) (trials int) {
	for _, r := range results {
		trials = max(trials, len(r.Trials))
	}
	return trials
}
