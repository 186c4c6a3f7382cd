// Package gpmodel learns functions from data with Gaussian processes, one for each output.
//
// [Fit] chooses the hyperparameters of a [GP], and [GP.Condition] gives its [Posterior]. A Posterior is a
// [gauss.Map], so it predicts at known points and at Gaussian ones, differentiably. [FITC] gives one for
// long data. A [Model] does both steps for a stream of observations, and [Auto] is the kind to start with.
//
// Data have one observation in each row. Predicted variances are those of the function, without the noise.
package gpmodel

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/parallel"
	"github.com/gopilco/pilco/rollout/gauss"
)

// MaxExactRows is the most rows that [Fit] and [GP.Condition] take, since their time grows with the cube of the number.
const MaxExactRows = 4000

// maxBasis is the most basis points, and the most rows in a subset, of the kinds whose cost is bounded.
const maxBasis = 2000

// GP is a prior over functions: independent Gaussian processes around a mean.
type GP struct {
	Outputs []Output
	// Mean maps the inputs to all outputs. Nil means zero.
	Mean gauss.Map
	// Logger, if set, hears of jitter.
	Logger *slog.Logger
}

// Output is the process of one output.
type Output struct {
	Kernel      kernel.Kernel
	LogNoiseStd *autodiff.Variable
}

// NewOutput returns the process with a kernel and observation noise of the given variance.
func NewOutput(k kernel.Kernel, noiseVariance float64) Output {
	return Output{k, kernel.Logs("log_noise_std", math.Sqrt(noiseVariance))}
}

// NoiseVariance returns the variance of the observation noise.
func (o Output) NoiseVariance() float64 { return math.Exp(2 * o.LogNoiseStd.Data[0]) }

func (o Output) noise(g *autodiff.Graph) autodiff.Expr { return g.Var(o.LogNoiseStd).Scale(2).Exp() }

// gram returns C = k(x, x) + σ²I.
func (o Output) gram(x autodiff.Expr) autodiff.Expr {
	return plusDiagonal(o.Kernel.Cov(x, x), o.noise(x.Graph()))
}

// plusDiagonal adds a row, or a scalar, to the diagonal of a matrix.
func plusDiagonal(m, d autodiff.Expr) autodiff.Expr {
	return m.Add(d.Broadcast(autodiff.Shape{Batch: 1, Rows: 1, Cols: m.Cols()}).Diagonal())
}

// NegLogLikelihood returns the negative log marginal likelihood of a column of targets y, less their mean:
//
//	½ yᵀC⁻¹y + ½ ln|C| + (n/2) ln 2π
func (o Output) NegLogLikelihood(x, y autodiff.Expr) autodiff.Expr {
	return o.gram(x).Deviance(y).Shift(float64(y.Rows()) * math.Log(2*math.Pi)).Scale(0.5)
}

func (p *GP) checkKernels() error {
	if a := slices.IndexFunc(p.Outputs, func(o Output) bool { return o.Kernel == nil }); a >= 0 {
		return fmt.Errorf("gpmodel: output %d has no kernel; make it with NewOutput, or let Fit make the process", a)
	}
	return nil
}

// residuals returns the inputs and, in one row for each output, the targets less the mean.
func (p *GP) residuals(d Data) (x, y autodiff.Value, err error) {
	if x, y, err = p.longResiduals(d); err == nil && x.Rows > MaxExactRows {
		err = fmt.Errorf("gpmodel: an exact GP takes at most %d rows, and there are %d; use the default model, which takes any number",
			MaxExactRows, x.Rows)
	}
	return x, y, err
}

// longResiduals is residuals for any number of rows.
func (p *GP) longResiduals(d Data) (x, y autodiff.Value, err error) {
	if err := d.check(); err != nil {
		return x, y, err
	}
	x = autodiff.FromMatrix(d.X)
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		y := g.Const(autodiff.FromMatrix(d.Y))
		if y.Cols() != len(p.Outputs) {
			autodiff.Failf("gpmodel: the data have %d outputs and the process %d", y.Cols(), len(p.Outputs))
		}
		if p.Mean != nil {
			mean, _ := p.Mean.At(g.Const(x))
			if mean.Cols() != y.Cols() {
				autodiff.Failf("gpmodel: the prior mean gives %d numbers for %d outputs; give one for each", mean.Cols(), y.Cols())
			}
			y = y.Sub(mean)
		}
		return []autodiff.Expr{y.T()}
	})
	if err != nil {
		return x, y, err
	}
	return x, values[0], checkFinite(values[0].Dense().T(), func(j int) string { return "the prior mean of " + d.outputName(j) })
}

// column returns row a of the residuals as a constant column.
func column(g *autodiff.Graph, residuals autodiff.Value, a int) autodiff.Expr {
	return g.Const(residuals).Slice(autodiff.Rows, a, a+1).T()
}

// eachOutput runs a task for every output, across the cores, and returns the first error.
func eachOutput(outputs int, task func(a int) error) error {
	errs := make([]error, outputs)
	parallel.For(outputs, func(_, a int) { errs[a] = task(a) })
	return cmp.Or(errs...)
}

// Condition returns the exact posterior given the data.
func (p *GP) Condition(d Data) (*Posterior, error) {
	x, y, err := p.residuals(d)
	if err := cmp.Or(err, p.checkKernels()); err != nil {
		return nil, err
	}
	posterior := NewPosterior(p, x)
	return posterior, eachOutput(len(p.Outputs), func(a int) error {
		values, err := p.withJitter(d.outputName(a), func(g *autodiff.Graph, jitter func(autodiff.Expr) autodiff.Expr) []autodiff.Expr {
			c := jitter(p.Outputs[a].gram(g.Const(x)))
			return []autodiff.Expr{c.Solve(column(g, y, a)), c.Cholesky().InverseLower()}
		})
		if err == nil {
			posterior.set(a, values[0], values[1])
		}
		return err
	})
}

// withJitter evaluates formulas that factorise a matrix, to which they first apply jitter. If the first result is
// not finite, it tries again with ever more added to that matrix's diagonal, in proportion to its mean.
func (p *GP) withJitter(what string,
	build func(g *autodiff.Graph, jitter func(autodiff.Expr) autodiff.Expr) []autodiff.Expr) ([]autodiff.Value, error) {
	for _, share := range []float64{0, 1e-10, 1e-8, 1e-6, 1e-4} {
		values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			return build(g, func(c autodiff.Expr) autodiff.Expr {
				if share == 0 {
					return c
				}
				return plusDiagonal(c, c.Diag().Mean().Scale(share))
			})
		})
		if err != nil {
			return nil, err
		}
		if checkFinite(values[0].Dense(), func(int) string { return what }) == nil {
			if share > 0 && p.Logger != nil {
				p.Logger.Warn("added jitter to a singular kernel matrix", "for", what, "share_of_diagonal", share)
			}
			return values, nil
		}
	}
	return nil, fmt.Errorf("gpmodel: the kernel matrix of %s is not positive definite, even with jitter; check the kernel and its hyperparameters", what)
}
