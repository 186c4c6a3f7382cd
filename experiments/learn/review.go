package learn

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Review is the evidence from one trial on how far the model and its predictions can be trusted.
// Learning never reads it. A part that could not be computed is missing.
type Review struct {
	// Unseen says how the model before this trial predicted it, at each of 1…ReviewSteps steps ahead.
	Unseen []Accuracy `json:"unseen,omitempty"`
	// Effects has a row for each signal, and in it an entry for each input: the root-mean-square
	// change in the prediction when that input alone is exchanged between data points, over √2.
	// For a linear function, that is the slope times the input's standard deviation.
	Effects [][]float64 `json:"effects,omitempty"`
	// Shape is there if the new policy was predicted as one Gaussian.
	Shape *Shape `json:"shape,omitempty"`
	// Fresh is one run of the new policy from a fresh start, if the plant is a simulator on which policies are scored.
	Fresh *Episode `json:"fresh,omitempty"`
}

// ReviewSteps is how far ahead each trial is predicted before the model sees it.
const ReviewSteps = 5

// Shape says how well a Gaussian stands for the predicted state.
type Shape struct {
	// Steps holds a few steps of the prediction. Skewness and Kurtosis have a row for each, with an entry for each
	// signal: what the assumed density filter finds after that step, from the Gaussian before it.
	Steps    []int       `json:"steps"`
	Skewness [][]float64 `json:"skewness"`
	Kurtosis [][]float64 `json:"kurtosis"`
	// SampledCost is the expected cost by particles, which assume no shape.
	SampledCost float64 `json:"sampled_cost"`
}

// review adds the evidence to a trial. before is the dynamics as they stood before it. No trial is lost to a failure here.
func (l *Learner) review(ctx context.Context, t *Trial, before *dynamics) {
	var errs [4]error
	r := &t.Review
	if before.models != nil {
		r.Unseen, errs[0] = storable(unseen(ctx, before, t.Episode))
	}
	r.Effects, errs[1] = storable(l.effects())
	if _, ok := l.method().(rollout.Gaussian); ok {
		r.Shape, errs[2] = storable(l.shape())
	}
	if _, ok := l.env.(envs.Simulator); ok && l.config.Episodes > 0 {
		r.Fresh, errs[3] = storable(l.fresh(ctx, t.Policy))
	}
	if err := errors.Join(errs[:]...); err != nil && ctx.Err() == nil {
		l.config.Logger.Warn("a part of the evidence for the diagnosis is missing", "reason", err)
	}
}

// storable drops a result with a number that is not finite.
func storable[T any](result T, err error) (none T, _ error) {
	if _, unfit := json.Marshal(result); err != nil || unfit != nil {
		return none, errors.Join(err, unfit)
	}
	return result, nil
}

func (l *Learner) fresh(ctx context.Context, p *policy.Stored) (*Episode, error) {
	controller, err := p.Controller()
	if err != nil {
		return nil, err
	}
	return l.drive(ctx, controller, stream(l.config.Seed, l.trial, "show").Uint64(), func(*Episode) error { return nil })
}

func unseen(ctx context.Context, d *dynamics, e *Episode) (accuracies []Accuracy, err error) {
	const starts = 12
	all, err := forecasts(ctx, d.state, d.transition(1), e, ReviewSteps, starts)
	for steps := 1; steps <= ReviewSteps; steps++ {
		if a := AccuracyAt(steps, all); a.Count > 0 {
			accuracies = append(accuracies, a)
		}
	}
	return accuracies, err
}

// effects works through the transition, at steps spread over the episodes, and so suits every kernel and mean.
func (l *Learner) effects() ([][]float64, error) {
	const episodes, points = 16, 64
	s := l.state
	var chosen []*Episode
	for _, k := range evenly(len(l.episodes), episodes) {
		chosen = append(chosen, l.episodes[len(l.episodes)-1-k])
	}
	samples, err := samplesOf(s, chosen...)
	if len(samples) == 0 {
		return nil, err
	}
	var states, inputs [][]float64
	for _, i := range evenly(len(samples), points) {
		states, inputs = append(states, samples[i].State), append(inputs, samples[i].Input)
	}
	x := autodiff.NewVariable("inputs", autodiff.FromRows(inputs))
	predict, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		extended := s.Extend(g.Const(autodiff.FromRows(states)), g.Const(autodiff.Zeros(x.Rows, len(s.Spec.Actions))))
		columns := gauss.Span(0, extended.Cols())
		for j, column := range s.ModelInputs() {
			columns[column] = extended.Cols() + j
		}
		extended = autodiff.Concat(autodiff.Cols, extended, g.Var(x)).Take(autodiff.Cols, columns...)
		extended = withAnglesFromSines(s, extended)
		return []autodiff.Expr{l.nextSignals(extended).Sub(extended.Slice(autodiff.Cols, 0, len(s.Spec.Signals)))}
	})
	if err != nil {
		return nil, err
	}
	predict.Run()
	usual, all := mat.DenseCopyOf(predict.Outputs[0].Dense()), make([][]float64, len(s.Spec.Signals))
	order := stream(0, 0, "effects").Perm(x.Rows)
	for j := range x.Cols {
		column := mat.Col(nil, j, x.Dense())
		for i, other := range order {
			x.Dense().Set(i, j, column[other])
		}
		predict.Run()
		for i := range all {
			distance := floats.Distance(mat.Col(nil, i, usual), mat.Col(nil, i, predict.Outputs[0].Dense()), 2)
			all[i] = append(all[i], distance/math.Sqrt(float64(2*x.Rows)))
		}
		x.Dense().SetCol(j, column)
	}
	return all, nil
}

// withAnglesFromSines sets each angle of some extended states to agree with its sine and cosine.
func withAnglesFromSines(s rollout.State, extended autodiff.Expr) autodiff.Expr {
	columns, sine := gauss.Span(0, extended.Cols()), s.Dim()
	for i, signal := range s.Spec.Signals {
		if signal.Angle {
			columns[i], extended = extended.Cols(), autodiff.Concat(autodiff.Cols, extended, extended.Col(sine).Atan2(extended.Col(sine+1)))
			sine += 2
		}
	}
	return extended.Take(autodiff.Cols, columns...)
}

// shape examines the prediction of the last policy.
func (l *Learner) shape() (*Shape, error) {
	const steps, samples = 8, 256
	loop, s := l.loop(), l.state
	p, err := l.policy()
	if err != nil {
		return nil, err
	}
	loop.Policy, loop.Exploration = p, 0
	paths, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		path, start := l.method().Rollout(g, loop), loop.Start.Gaussian(g)
		return []autodiff.Expr{start.Mean, start.Cov, path.Means, path.Covs}
	})
	if err != nil {
		return nil, err
	}
	means, covs := slices.Concat(paths[0].Data, paths[2].Data), slices.Concat(paths[1].Data, paths[3].Data)
	belief := rollout.NewNormal(make([]float64, s.Dim()), make([]float64, s.Dim()))
	filter, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		rule := gauss.AssumedDensity{Rule: gauss.MonteCarlo{Samples: max(samples, 4*s.Dim())}, Regularization: 1e-12}
		_, skewness, kurtosis := rule.Shape(gauss.Func(func(x autodiff.Expr) autodiff.Expr {
			action, _ := gauss.Chain{s.Features(), p}.At(x)
			return l.nextSignals(s.Extend(x, action))
		}), belief.Gaussian(g))
		return []autodiff.Expr{skewness, kurtosis}
	})
	if err != nil {
		return nil, err
	}
	shape := &Shape{}
	if shape.SampledCost, err = sampledCost(loop); err != nil {
		return nil, err
	}
	for _, t := range evenly(loop.Horizon, steps) {
		copy(belief.Mean.Data, means[t*s.Dim():])
		copy(belief.Cov.Data, covs[t*s.Dim()*s.Dim():])
		filter.Run()
		shape.Steps = append(shape.Steps, t+1)
		shape.Skewness = append(shape.Skewness, slices.Clone(filter.Outputs[0].Data))
		shape.Kurtosis = append(shape.Kurtosis, slices.Clone(filter.Outputs[1].Data))
	}
	return shape, nil
}

// sampledCost takes its particles a few at a time, because their memory grows with the horizon.
func sampledCost(loop rollout.Loop) (mean float64, _ error) {
	const batches, count = 8, 16
	var draws *gauss.Draws
	program, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		path := rollout.Particles{Count: count}.Rollout(g, loop)
		draws = path.Draws
		return []autodiff.Expr{path.Total}
	})
	if err != nil {
		return 0, err
	}
	for seed := range uint64(batches) {
		draws.Redraw(seed)
		program.Run()
		mean += program.Outputs[0].Data[0] / batches
	}
	return mean, nil
}

// nextSignals returns what the model expects after each extended state, without its doubt.
func (l *Learner) nextSignals(extended autodiff.Expr) autodiff.Expr {
	return l.dynamics.transition(0).Next(extended).Slice(autodiff.Cols, 0, len(l.state.Spec.Signals))
}
