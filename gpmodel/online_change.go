package gpmodel

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"gonum.org/v1/gonum/floats"
)

// change is a moment at which the function moved. With ρ = exp(−size), each output's deviation from
// the prior mean became ρ times what it was, plus √(1 − ρ²) times a new draw from the prior.
type change struct {
	row   int       // the first observation after it
	sizes []float64 // for each output
	gain  float64   // what it adds to the log likelihood of all the outputs
}

// suspectedChanges returns the rows at which the function may have changed: the clearest of those found before,
// and the first of the n rows that is new.
func suspectedChanges(found []change, firstNew, n int) (rows []int) {
	const most = 3
	found = slices.SortedStableFunc(slices.Values(found), func(a, b change) int { return cmp.Compare(b.gain, a.gain) })
	for _, c := range found[:min(len(found), most)] {
		rows = append(rows, c.row)
	}
	if firstNew < n {
		rows = append(rows, firstNew)
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// fitChanges fits the hyperparameters to some rows, together with the size of a change before each suspect.
// It returns the changes that the data call for.
func fitChanges(ctx context.Context, d Data, rows, suspects []int, s Settings) (prior *GP, changes []change, err error) {
	// A change shows only if there are rows on both sides of it.
	suspects = slices.DeleteFunc(suspects, func(row int) bool { return row <= rows[0] || row > rows[len(rows)-1] })
	if len(suspects) == 0 {
		prior, err = Fit(ctx, d.subset(rows), s)
		return prior, nil, err
	}
	after := autodiff.Zeros(len(rows), len(suspects))
	for j, suspect := range suspects {
		for i, row := range rows {
			if row >= suspect {
				after.Dense().Set(i, j, 1)
			}
		}
	}
	if s.Kernel == nil {
		s.Kernel = kernel.SE{}
	}
	s.Kernel = changing{inner: s.Kernel, after: after}
	if prior, err = Fit(ctx, d.subset(rows), s); err != nil {
		return nil, nil, err
	}
	for _, row := range suspects {
		changes = append(changes, change{row: row, sizes: make([]float64, len(prior.Outputs))})
	}
	if err := prior.weigh(d.subset(rows), changes); err != nil {
		return nil, nil, err
	}
	for a, o := range prior.Outputs {
		prior.Outputs[a].Kernel = o.Kernel.(changing).inner
	}
	return prior, slices.DeleteFunc(changes, func(c change) bool { return c.gain == 0 }), nil
}

// weigh takes each fitted change out of each output in turn, the newest first, and puts it back only if the
// likelihood suffers. Otherwise new rows that merely lie far from the old ones could pass for a change.
func (p *GP) weigh(d Data, changes []change) error {
	const leastGain = 5
	x, y, err := p.residuals(d)
	if err != nil {
		return err
	}
	for a, o := range p.Outputs {
		program, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
			return []autodiff.Expr{o.NegLogLikelihood(g.Const(x), column(g, y, a))}
		})
		if err != nil {
			return err
		}
		misfit := func() float64 { program.Run(); return program.Outputs[0].Data[0] }
		logSizes := o.Kernel.(changing).logSizes.Data
		for j, logSize := range slices.Backward(logSizes) {
			with := misfit()
			logSizes[j] = math.Inf(-1)
			if gain := misfit() - with; gain > leastGain {
				logSizes[j], changes[j].sizes[a] = logSize, math.Exp(logSize)
				changes[j].gain += gain
			}
		}
	}
	return nil
}

// changing is the covariance between the rows of one data set, in order, across changes:
// the inner kernel's, times ρ for each change that lies between the two rows.
type changing struct {
	inner    kernel.Kernel
	after    autodiff.Value // 1 where a row comes after a change
	logSizes *autodiff.Variable
}

func (k changing) Cov(x, z autodiff.Expr) autodiff.Expr {
	if x.Rows() == 1 { // a row with itself
		return k.inner.Cov(x, z)
	}
	g := x.Graph()
	clock := g.Const(k.after).MatMul(g.Var(k.logSizes).Exp().T())
	return k.inner.Cov(x, z).Mul(clock.Sub(clock.T()).Abs().Neg().Exp())
}

// Adapt lets a change be anything from imperceptible to complete. It starts large, or the noise would take its place.
func (k changing) Adapt(s kernel.Scales) (kernel.Kernel, []kernel.Hyperparameter) {
	inner, bounded := k.inner.Adapt(s)
	sizes := kernel.NewHyperparameter("log_changes", nil, 1e6, slices.Repeat([]float64{0.1}, k.after.Cols)...)
	return changing{inner, k.after, sizes.Variable}, append(bounded, sizes)
}

// fade takes the filter across a change:
//
//	z ← ρz    P ← ρ²P + (1 − ρ²)I
func (f *RecursiveFilter) fade(size float64) error {
	if size == 0 {
		return nil
	}
	mean, cov, err := f.Estimate().Held(RecursiveComponent)
	if err != nil {
		return err
	}
	floats.Scale(math.Exp(-size), mean)
	cov.ScaleSym(math.Exp(-2*size), cov)
	for i := range mean {
		cov.SetSym(i, i, cov.At(i, i)-math.Expm1(-2*size))
	}
	return f.SetHeld(RecursiveComponent, mean, cov)
}
