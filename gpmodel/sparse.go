package gpmodel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/minimize"
	"github.com/gopilco/pilco/internal/vec"
)

// FITC is the sparse process of Snelson and Ghahramani (2006), in which observations are independent given the
// function's values at some inducing points Z. Its cost is linear in the number of observations.
//
// With LLᵀ = k(Z, Z) + εI and V = L⁻¹k(Z, X), the targets have the covariance VᵀV + Γ,
// where Γ = diag(k(X, X) − VᵀV) + σ²I.
type FITC struct {
	Prior *GP
	// Basis holds the inducing points, one in each row.
	Basis *autodiff.Variable
	// Jitter is ε. Zero means a hundredth of each output's noise variance, whatever the units.
	Jitter float64
}

// jitter returns the default ε for an output on a basis. Its second term serves outputs that have no noise.
func (o Output) jitter(z autodiff.Expr) autodiff.Expr {
	return o.noise(z.Graph()).Scale(1e-2).Add(kernel.Variance(o.Kernel, z).Mean().Scale(1e-11))
}

// factor returns L for output a.
func (f FITC) factor(a int, z autodiff.Expr) autodiff.Expr {
	o := f.Prior.Outputs[a]
	jitter := o.jitter(z)
	if f.Jitter != 0 {
		jitter = z.Graph().Row(f.Jitter)
	}
	return plusDiagonal(o.Kernel.Cov(z, z), jitter).Cholesky()
}

// project returns V, and the diagonal of Γ as a row.
func (f FITC) project(a int, z, x autodiff.Expr) (v, gamma autodiff.Expr) {
	o, g := f.Prior.Outputs[a], x.Graph()
	v = f.factor(a, z).SolveLower(o.Kernel.Cov(z, x))
	return v, kernel.Variance(o.Kernel, x).T().Sub(v.Square().Sum(autodiff.Rows)).Max(g.Row(0)).Add(o.noise(g))
}

// evidence returns all that observations say of the basis, S = VΓ⁻¹Vᵀ and b = VΓ⁻¹y. Both add up over observations.
func evidence(v, precision, y autodiff.Expr) (s, b autodiff.Expr) {
	weighted := v.Mul(precision)
	return weighted.MatMul(v.T()), weighted.MatMul(y)
}

// NegLogLikelihood returns the negative log marginal likelihood of a column of targets y of output a, less their mean:
//
//	½ (yᵀΓ⁻¹y − bᵀ(I + S)⁻¹b + ln|Γ| + ln|I + S| + n ln 2π)
func (f FITC) NegLogLikelihood(a int, x, y autodiff.Expr) autodiff.Expr {
	return f.negLogLikelihood(a, x.Graph().Var(f.Basis), x, y)
}

func (f FITC) negLogLikelihood(a int, z, x, y autodiff.Expr) autodiff.Expr {
	v, gamma := f.project(a, z, x)
	s, b := evidence(v, gamma.Reciprocal(), y)
	inner := s.Add(x.Graph().Eye(s.Rows()))
	misfit := gamma.Reciprocal().MatMul(y.Square()).Sub(b.T().MatMul(inner.Solve(b)))
	return misfit.Add(gamma.Log().Sum()).Add(inner.LogDet()).Shift(float64(y.Rows()) * math.Log(2*math.Pi)).Scale(0.5)
}

// Optimize moves the inducing points to raise the likelihood of all the outputs, with at most that many gradients.
// It holds several matrices of inducing points × rows for each output, so give it a sample of a long log.
func (f FITC) Optimize(ctx context.Context, d Data, evaluations int) error {
	x, y, err := f.residuals(d)
	if err != nil {
		return err
	}
	const mostCoordinates = 5000 // the optimiser holds a matrix of their number squared
	if f.Basis.Size() > mostCoordinates {
		return fmt.Errorf("gpmodel: cannot move %d inducing points of %d inputs, which is more than %d coordinates; use at most %d",
			f.Basis.Rows, f.Basis.Cols, mostCoordinates, mostCoordinates/f.Basis.Cols)
	}
	// The points move in units of the inputs' spreads.
	_, spreads, _ := Spreads(d.X)
	shift := autodiff.NewVariable("shift of the basis", autodiff.Zeros(f.Basis.Rows, f.Basis.Cols))
	objective, err := autodiff.NewObjective([]*autodiff.Variable{shift}, func(g *autodiff.Graph) (sum autodiff.Expr) {
		z := g.Var(f.Basis).Add(g.Var(shift).Mul(g.Row(spreads...)))
		for a := range f.Prior.Outputs {
			sum = autodiff.Total(sum, f.negLogLikelihood(a, z, g.Const(x), column(g, y, a)))
		}
		return sum
	})
	if err != nil {
		return err
	}
	best, err := minimize.BFGS(ctx, objective.Evaluate, objective.Point(), minimize.Settings{Evaluations: evaluations, Gain: 0.1, Patience: 5})
	if err != nil {
		return fmt.Errorf("gpmodel: moving the inducing points: %w", cmp.Or(ctx.Err(), objective.Trace(), err))
	}
	for i, step := range best.X {
		f.Basis.Data[i] += step * spreads[i%len(spreads)]
	}
	return nil
}

// Condition returns the posterior given the data, which it reads a block at a time.
func (f FITC) Condition(ctx context.Context, d Data) (*Posterior, error) {
	x, y, err := f.residuals(d)
	if err != nil {
		return nil, err
	}
	z := autodiff.FromMatrix(f.Basis.Dense())
	posterior := NewPosterior(f.Prior, z)
	return posterior, eachOutput(len(f.Prior.Outputs), func(a int) error {
		s, b, err := f.gather(ctx, a, x, y.Dense().RawRowView(a))
		if err != nil {
			return err
		}
		values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			weights, root := weightsAndRoot(f.factor(a, g.Const(z)), g.Const(s), g.Const(b))
			return []autodiff.Expr{weights, root}
		})
		if err != nil {
			return err
		}
		if sum := vec.Sum(values[0].Data) + vec.Sum(values[1].Data); math.IsNaN(sum - sum) {
			return fmt.Errorf("gpmodel: the sparse posterior of %s is not finite; check the kernel, or raise the noise or the jitter", d.outputName(a))
		}
		posterior.set(a, values[0], values[1])
		return nil
	})
}

// gather adds up the evidence of output a over blocks of rows.
func (f FITC) gather(ctx context.Context, a int, x autodiff.Value, y []float64) (s, b autodiff.Value, err error) {
	rows := min(x.Rows, 256)
	inputs := autodiff.NewVariable("inputs", autodiff.Zeros(rows, x.Cols))
	targets := autodiff.NewVariable("targets", autodiff.Zeros(rows, 1))
	// The last block is filled up with rows of the one before, which count for nothing.
	counts := autodiff.NewVariable("counts", autodiff.Row(slices.Repeat([]float64{1}, rows)...))
	program, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		v, gamma := f.project(a, g.Const(f.Basis.Value), g.Var(inputs))
		s, b := evidence(v, g.Var(counts).Div(gamma), g.Var(targets))
		return []autodiff.Expr{s, b}
	})
	if err != nil {
		return s, b, err
	}
	s, b = autodiff.Zeros(f.Basis.Rows, f.Basis.Rows), autodiff.Zeros(f.Basis.Rows, 1)
	for from := 0; from < x.Rows && ctx.Err() == nil; from += rows {
		copy(inputs.Data, x.Data[from*x.Cols:])
		clear(counts.Data[copy(targets.Data, y[from:]):])
		program.Run()
		vec.Add(s.Data, s.Data, program.Outputs[0].Data)
		vec.Add(b.Data, b.Data, program.Outputs[1].Data)
	}
	return s, b, ctx.Err()
}

// weightsAndRoot returns β = L⁻ᵀ(I + S)⁻¹b, and the lower triangular R with RᵀR = L⁻ᵀ(I − (I + S)⁻¹)L⁻¹.
// It never forms that difference: for S = CᵀC it is Cᵀ(I + CCᵀ)⁻¹C, and a Cholesky factorisation that starts
// from the last row gives a lower triangular C.
func weightsAndRoot(l, s, b autodiff.Expr) (weights, root autodiff.Expr) {
	eye := s.Graph().Eye(s.Rows())
	// S may be singular. Raising its diagonal by the rounding error keeps the pivots from being mere noise.
	c := flipped(flipped(plusDiagonal(s, s.Diag().Scale(2e-15*float64(s.Rows())))).Root()).T()
	whitened := c.MatMul(c.T()).Add(eye).Cholesky().SolveLower(c)
	return l.SolveLowerT(s.Add(eye).Solve(b)), l.SolveLowerT(whitened.T()).T()
}

// residuals checks the settings, and returns the data as [GP.residuals] does.
func (f FITC) residuals(d Data) (x, y autodiff.Value, err error) {
	switch {
	case f.Prior == nil || f.Basis == nil || f.Basis.Size() == 0:
		return x, y, errors.New("gpmodel: a sparse process needs a prior and at least one inducing point")
	case f.Basis.Rows > maxBasis:
		return x, y, fmt.Errorf("gpmodel: there are %d inducing points, and the limit is %d", f.Basis.Rows, maxBasis)
	case !(f.Jitter >= 0):
		return x, y, fmt.Errorf("gpmodel: the jitter is %v, and must be 0 or more", f.Jitter)
	}
	if x, y, err = f.Prior.longResiduals(d); err == nil && x.Cols != f.Basis.Cols {
		err = fmt.Errorf("gpmodel: the data have %d inputs and the inducing points %d", x.Cols, f.Basis.Cols)
	}
	return x, y, cmp.Or(err, f.Prior.checkKernels())
}
