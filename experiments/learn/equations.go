package learn

import (
	"context"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// equations are equations of motion, compiled to find what they miss.
type equations struct {
	fitted *mechanics.Model
	// now is the fitted model or, for a planner whose model is recursive, its filter's.
	now     *mechanics.Model
	filter  *mechanics.Filter
	causes  *autodiff.Variable // a block of steps
	program *autodiff.Program  // their changes, and the variances that the sensors' noise gives those
	limits  []float64          // on those variances
}

// blurred is how many times its usual variance the sensors' noise may give to a step that the GPs learn from.
// They take the noise to be the same everywhere, and so would explain that of the fastest steps as a function.
const blurred = 9

func fitEquations(ctx context.Context, spec envs.Spec, samples []Sample, online bool) (e equations, err error) {
	const block = 16
	var some []Sample
	var causes, changes, variances [][]float64
	for _, i := range evenly(len(samples), gpmodel.DefaultSubset) {
		some, causes, changes = append(some, samples[i]), append(causes, samples[i].Cause), append(changes, samples[i].Change)
	}
	e = equations{causes: autodiff.NewVariable("causes", autodiff.Zeros(block, len(causes[0])))}
	if e.fitted, err = mechanics.Fit(ctx, spec, autodiff.FromRows(causes).Dense(), autodiff.FromRows(changes).Dense()); err != nil {
		return e, err
	}
	if e.now = e.fitted; online {
		if e.filter, err = e.fitted.Filter(); err != nil {
			return e, err
		}
		e.now = e.filter.Model
	}
	if e.program, err = autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		changes, variances := e.now.Sensed(g.Var(e.causes))
		return []autodiff.Expr{changes, variances}
	}); err != nil {
		return e, err
	}
	e.each(some, func(_ Sample, _, variance []float64) { variances = append(variances, slices.Clone(variance)) })
	for i := range spec.Signals {
		column := slices.Sorted(slices.Values(mat.Col(nil, i, autodiff.FromRows(variances).Dense())))
		e.limits = append(e.limits, blurred*stat.Quantile(0.5, stat.Empirical, column, nil))
	}
	if len(e.missed(some)) < (len(some)+1)/2 { // then the blur is no exception
		e.limits = nil
	}
	return e, nil
}

// observe hands a step to the filter, if there is one.
func (e *equations) observe(s Sample) error {
	if e.filter == nil {
		return nil
	}
	return e.filter.Observe(s.Cause, s.Change)
}

// each visits some steps with what the equations predict for them.
func (e *equations) each(samples []Sample, visit func(s Sample, change, variance []float64)) {
	for block := range slices.Chunk(samples, e.causes.Rows) {
		for i, s := range block {
			e.causes.Dense().SetRow(i, s.Cause)
		}
		e.program.Run()
		for i, s := range block {
			visit(s, e.program.Outputs[0].Dense().RawRowView(i), e.program.Outputs[1].Dense().RawRowView(i))
		}
	}
}

// missed returns the steps that are not blurred, with what the equations leave of their changes.
// With no equations, it returns the steps as they are.
func (e *equations) missed(samples []Sample) (left []Sample) {
	if e.fitted == nil {
		return samples
	}
	e.each(samples, func(s Sample, change, variance []float64) {
		for i, limit := range e.limits {
			if variance[i] > limit {
				return
			}
		}
		s.Change = floats.SubTo(make([]float64, len(change)), s.Change, change)
		left = append(left, s)
	})
	return left
}
