package cost

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// form is what the costs of this package reduce to: core((x − target)·mix).
type form struct {
	target []float64
	mix    *mat.Dense
	core   gauss.Map
}

// standard is a cost of this package.
type standard interface {
	// form checks the settings for a number of inputs.
	form(inputs int) (form, *Error)
}

// asMap returns a cost of the given number of inputs, and abandons the graph if its settings are wrong.
func asMap(c standard, inputs int) gauss.Chain {
	f, err := c.form(inputs)
	if err != nil {
		autodiff.Failf("%T: %s: %w", c, err.place(), err.Err)
	}
	offset := mat.NewDense(1, f.mix.RawMatrix().Cols, nil)
	offset.Mul(mat.NewDense(1, inputs, f.target), f.mix)
	offset.Scale(-1, offset)
	return gauss.Chain{affine(f.mix, offset), f.core}
}

// affine returns the constant map y = xa + b.
func affine(a, b mat.Matrix) gauss.Map {
	slope, offset := autodiff.FromMatrix(a), autodiff.FromMatrix(b)
	return gauss.Lazy(func(g *autodiff.Graph) gauss.Map { return gauss.Affine{A: g.Const(slope), B: g.Const(offset)} })
}

// closedForm integrates the stages of a standard cost, whatever integrator the caller has.
var closedForm gauss.Exact

func moments(mean, variance, slope autodiff.Expr) gauss.Moments {
	return gauss.Moments{Gaussian: gauss.Gaussian{Mean: mean, Cov: variance}, Slope: slope}
}

// distance returns the form of a cost of (x − target) W (x − target)ᵀ, with mix·mixᵀ = W.
func distance(core gauss.Map, target, width []float64, weight mat.Symmetric, inputs int) (f form, err *Error) {
	f.core = core
	if f.target, err = vector("target", target, inputs, 0); err != nil {
		return f, err
	}
	switch {
	case weight == nil:
		f.mix, err = inverseWidths(width, inputs)
	case len(width) > 0:
		err = invalid("width", whole, "is given together with a weight matrix; drop one of them")
	default:
		f.mix, err = root(weight, inputs)
	}
	return f, err
}
