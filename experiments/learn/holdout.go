package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

// Forecast is a prediction of an episode from one of its readings, in open loop under the recorded actions.
// Row k is of reading From+1+k, and has an entry for each signal. Angles run on from reading From without wrapping.
type Forecast struct {
	From                  int
	Measured, Means, Stds [][]float64
}

// Accuracy sums up forecasts at one distance ahead. Each slice has an entry for each signal.
type Accuracy struct {
	// Steps is the distance, and Count the number of forecasts that reach it.
	Steps int `json:"steps"`
	Count int `json:"count"`
	// Error is the root-mean-square error.
	Error []float64 `json:"error"`
	// Coverage is the share of readings inside the 95% interval.
	Coverage []float64 `json:"coverage"`
}

// Forecasts predicts up to some steps ahead, with the model as it was last fitted, from at most the given number of
// evenly spaced readings of an episode. The first is the earliest whose past is known. The model learns nothing,
// so this is a held-out test if it has not seen the episode. The spread includes the noise of a reading.
func (l *Learner) Forecasts(ctx context.Context, e *Episode, steps, most int) ([]Forecast, error) {
	if l.dynamics.models == nil {
		return nil, errors.New("there is no model yet")
	}
	return forecasts(ctx, l.state, l.dynamics.transition(1), e, steps, most)
}

func forecasts(ctx context.Context, s rollout.State, t rollout.Transition, e *Episode, steps, most int) (all []Forecast, err error) {
	samples, err := samplesOf(s, e)
	if err != nil {
		return nil, err
	}
	belief, action := rollout.NewNormal(make([]float64, s.Dim()), make([]float64, s.Dim())), autodiff.NewVariable("action", autodiff.Zeros(1, len(s.Spec.Actions)))
	recorded := gauss.Lazy(func(g *autodiff.Graph) gauss.Map {
		features, _ := s.Features().At(g.Var(belief.Mean))
		return gauss.Affine{A: g.Const(autodiff.Zeros(features.Cols(), action.Cols)), B: g.Var(action)}
	})
	step, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		path := rollout.Gaussian{}.Rollout(g, rollout.Loop{State: s, Start: belief, Policy: recorded, Transition: t, Cost: gauss.Select{0}, Horizon: 1})
		return []autodiff.Expr{path.Means, path.Covs}
	})
	if err != nil {
		return nil, err
	}
	for _, i := range evenly(len(samples), most) {
		f := Forecast{From: e.firstKnown(s) + i}
		f.Measured = Unwrap(s.Spec, e.Readings[f.From:min(f.From+steps+1, len(e.Readings))])[1:]
		copy(belief.Mean.Data, samples[i].State)
		clear(belief.Cov.Data)
		for k := range f.Measured {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			copy(action.Data, e.Actions[f.From+k])
			step.Run()
			copy(belief.Mean.Data, step.Outputs[0].Data)
			copy(belief.Cov.Data, step.Outputs[1].Data)
			var stds []float64
			for j, signal := range s.Spec.Signals {
				// However sure the model is, the first reading and this one each carry the sensor's noise.
				stds = append(stds, math.Sqrt(max(belief.Cov.Dense().At(j, j), 2*signal.NoiseStd*signal.NoiseStd)))
			}
			f.Means, f.Stds = append(f.Means, slices.Clone(belief.Mean.Data[:len(stds)])), append(f.Stds, stds)
		}
		all = append(all, f)
	}
	return all, nil
}

// samplesOf returns the steps of some episodes whose past is known.
func samplesOf(s rollout.State, episodes ...*Episode) (samples []Sample, err error) {
	o, err := newObserver(s)
	if err != nil {
		return nil, err
	}
	for _, e := range episodes {
		for t := range e.Actions {
			if sample := o.sample(e, t); t >= e.firstKnown(s) {
				samples = append(samples, sample)
			}
		}
	}
	return samples, nil
}

// evenly returns at most the given number of evenly spaced positions below n, starting at 0.
func evenly(n, most int) (positions []int) {
	for i := range min(n, most) {
		positions = append(positions, i*n/min(n, most))
	}
	return positions
}

// AccuracyAt sums up the forecasts that reach some steps ahead. If none does, its slices are nil.
func AccuracyAt(steps int, forecasts []Forecast) Accuracy {
	a := Accuracy{Steps: steps}
	for _, f := range forecasts {
		if steps < 1 || steps > len(f.Means) {
			continue
		}
		if a.Count++; a.Count == 1 {
			a.Error, a.Coverage = make([]float64, len(f.Means[0])), make([]float64, len(f.Means[0]))
		}
		for i, measured := range f.Measured[steps-1] {
			miss := measured - f.Means[steps-1][i]
			if a.Error[i] += miss * miss; math.Abs(miss) <= 1.96*f.Stds[steps-1][i] {
				a.Coverage[i]++
			}
		}
	}
	for i := range a.Error {
		a.Error[i], a.Coverage[i] = math.Sqrt(a.Error[i]/float64(a.Count)), a.Coverage[i]/float64(a.Count)
	}
	return a
}

// HeldOut holds the forecasts of three models from the same readings. Only the Stds of the first have a meaning.
type HeldOut struct {
	Model []Forecast
	// Linear predicts each signal's change from the model's own inputs, sines and cosines included, by least squares.
	Linear []Forecast
	// Persistence predicts that nothing changes.
	Persistence []Forecast
}

// SplitLast sets aside the last episodes that make an eighth of the steps. If they would make more than half,
// it cuts the earliest of them, so that a quarter is set aside.
func SplitLast(episodes []*Episode) (train, test []*Episode) {
	total, held, k := Steps(episodes), 0, len(episodes)
	for ; 8*held < total; held += len(episodes[k].Actions) {
		k--
	}
	if 2*held <= total {
		return episodes[:k], episodes[k:]
	}
	e, cut := episodes[k], held-total/4
	return append(episodes[:k:k], e.Part(0, cut)), append([]*Episode{e.Part(cut, len(e.Actions))}, episodes[k+1:]...)
}

// HoldOut fits a new model of the learner's kind to some episodes, and makes about most forecasts of some others,
// as in [Learner.Forecasts]. The learner itself is neither used nor changed.
func (l *Learner) HoldOut(ctx context.Context, train, test []*Episode, steps, most int) (h HeldOut, err error) {
	samples, err := samplesOf(l.state, train...)
	if err != nil {
		return h, err
	}
	d, err := newDynamics(l.state, l.config)
	if err != nil {
		return h, err
	}
	for _, e := range train {
		for t := range e.Actions {
			if err := d.observe(e, t); err != nil {
				return h, err
			}
		}
	}
	if err := d.refit(ctx); err != nil {
		return h, err
	}
	transitions := []rollout.Transition{
		d.transition(1),
		l.state.Differences(plane(samples)),
		l.state.Differences(gauss.Constant{Mean: make([]float64, len(l.state.Spec.Signals))}),
	}
	total, tested := 1, evenly(len(test), most)
	for _, i := range tested {
		total += len(test[i].Actions)
	}
	for _, i := range tested {
		for k, list := range []*[]Forecast{&h.Model, &h.Linear, &h.Persistence} {
			more, err := forecasts(ctx, l.state, transitions[k], test[i], steps, 1+most*len(test[i].Actions)/total)
			if err != nil {
				return h, err
			}
			*list = append(*list, more...)
		}
	}
	return h, nil
}

// plane returns the least-squares map from the model's inputs to the changes. A tiny ridge allows for collinear inputs.
func plane(samples []Sample) gauss.Map {
	inputs, changes := tabulate(samples)
	centers, spreads, _ := gpmodel.Spreads(inputs)
	return gauss.Lazy(func(g *autodiff.Graph) gauss.Map {
		center, spread, y := g.Row(centers...), g.Row(spreads...), g.Const(autodiff.FromMatrix(changes))
		x := g.Const(autodiff.FromMatrix(inputs)).Sub(center).Div(spread)
		gram := x.T().MatMul(x).Add(g.Eye(x.Cols()).Scale(1e-8 * float64(x.Rows())))
		slopes := gram.Solve(x.T().MatMul(y)).Div(spread.T())
		return gauss.Affine{A: slopes, B: y.Mean(autodiff.Rows).Sub(center.MatMul(slopes))}
	})
}

func tabulate(samples []Sample) (inputs, changes *mat.Dense) {
	inputs, changes = mat.NewDense(len(samples), len(samples[0].Input), nil), mat.NewDense(len(samples), len(samples[0].Change), nil)
	for i, s := range samples {
		inputs.SetRow(i, s.Input)
		changes.SetRow(i, s.Change)
	}
	return inputs, changes
}
