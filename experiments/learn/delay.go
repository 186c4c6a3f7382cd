package learn

import (
	"context"
	"math"
	"slices"

	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// DelayTest compares delays by how well each lets a model predict the next step.
type DelayTest struct {
	// Errors has an entry for each delay from 0: the held-out error of one step, as a multiple of that with the
	// declared delay. It is empty if there are too few steps to tell.
	Errors []float64
	// Suggested is the declared delay, unless another predicts clearly better.
	Suggested int
}

// TestDelay tries each delay from 0 to three more than the declared one. It never gives a model a later action than
// the one chosen at the start of its step: under feedback, that is a function of the reading to be predicted.
func (l *Learner) TestDelay(ctx context.Context, episodes []*Episode) (DelayTest, error) {
	test, states := DelayTest{Suggested: l.state.Delay}, make([]rollout.State, l.state.Delay+4)
	for delay := range states {
		states[delay] = rollout.State{Spec: l.state.Spec, Delay: delay, History: l.state.History}
	}
	rivals, err := CompareStates(ctx, episodes, states, l.state.Delay)
	if len(rivals) == 0 {
		return test, err
	}
	for _, r := range rivals {
		test.Errors = append(test.Errors, r.Error)
	}
	if best := floats.MinIdx(test.Errors); rivals[best].Clear {
		test.Suggested = best
	}
	return test, nil
}

// Rival says how well one layout of the state lets a model predict the next step.
type Rival struct {
	// Error is the held-out error of one step, as a multiple of that with the declared layout.
	Error float64
	// Clear says that it is lower by a margin, and by more than chance.
	Clear bool
}

// CompareStates tries layouts of the same signals, of which one is the declared one, on the same steps of some episodes.
// It returns nothing if there are too few steps to tell.
func CompareStates(ctx context.Context, episodes []*Episode, states []rollout.State, declared int) (rivals []Rival, _ error) {
	const (
		fewestSteps, mostSteps = 30, 3000
		clearGain              = 0.9 // the error must fall to this share,
		clearScore             = 3   // and by this many standard errors
	)
	longest := 0
	for _, s := range states {
		longest = max(longest, s.Delay+s.History)
	}
	var misses []*mat.Dense
	var counted []int
	logged := slices.ContainsFunc(episodes, func(e *Episode) bool { return e.Logged })
	for _, s := range states {
		// The steps are those whose past is known for the longest layout.
		var tails []*Episode
		for _, e := range episodes {
			if skip := longest - s.Delay - s.History; skip < len(e.Actions) {
				tails = append(tails, &Episode{Readings: e.Readings[skip:], Actions: e.Actions[skip:], Midway: true})
			}
		}
		all, err := samplesOf(s, tails...)
		if counted == nil {
			var n novelty
			for i, sample := range all {
				if !logged || n.moved(sample.Input) {
					counted = append(counted, i)
				}
			}
		}
		if err != nil || len(counted) < fewestSteps {
			return nil, err
		}
		var samples []Sample
		for _, i := range evenly(len(counted), mostSteps) {
			samples = append(samples, all[counted[i]])
		}
		miss, err := crossValidate(ctx, samples)
		if err != nil {
			return nil, err
		}
		misses = append(misses, miss)
	}

	// Each signal's errors count in units of their mean with the declared layout.
	units, _, _ := gpmodel.Spreads(misses[declared])
	perStep := func(k int) (sums []float64) {
		for row := range slices.Chunk(misses[k].RawMatrix().Data, len(units)) {
			sum := 0.0
			for i, miss := range row {
				sum += (miss + math.SmallestNonzeroFloat64) / (units[i] + math.SmallestNonzeroFloat64)
			}
			sums = append(sums, sum/float64(len(units)))
		}
		return sums
	}
	for k := range misses {
		sums, gains := perStep(k), perStep(declared)
		floats.Sub(gains, sums)
		miss := stat.Mean(sums, nil)
		gain, std := stat.MeanStdDev(gains, nil)
		rivals = append(rivals, Rival{miss, miss < clearGain && gain > clearScore*stat.StdErr(std, float64(len(gains)))})
	}
	return rivals, nil
}

// crossValidate returns the size of the error in each change of each sample, by a small model of the other half of them.
// The halves alternate in short runs, since neighbouring steps are much alike. Errors below a thousandth of a change's
// spread count as equal, or on a plant without noise rounding would decide between models that are both right.
func crossValidate(ctx context.Context, samples []Sample) (*mat.Dense, error) {
	const run, budget = 5, 100
	inputs, misses := tabulate(samples)
	_, spreads, _ := gpmodel.Spreads(misses)
	for half := range 2 {
		model := gpmodel.Auto{Basis: budget, Subset: budget}.New(
			make([]string, len(samples[0].Input)), make([]string, len(samples[0].Change)), gpmodel.Settings{Mean: gpmodel.LinearTrend{}})
		for i, s := range samples {
			if i/run%2 == half {
				continue
			}
			if err := model.Observe(s.Input, s.Change); err != nil {
				return nil, err
			}
		}
		posterior, err := model.Update(ctx)
		if err != nil {
			return nil, err
		}
		means, _, err := posterior.Predict(inputs)
		if err != nil {
			return nil, err
		}
		misses.Apply(func(i, j int, change float64) float64 {
			if i/run%2 == half {
				return max(math.Abs(change-means.At(i, j)), spreads[j]/1000)
			}
			return change
		}, misses)
	}
	return misses, nil
}
