package gpmodel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/rollout/gauss"
)

// RecursiveBelief is what a filter knew of a recursive GP at one moment: z ~ N(mean, P).
// It is a [gauss.Map], without a closed form for its moments.
type RecursiveBelief struct {
	gp        RecursiveGP
	mean, cov autodiff.Value
}

// BeliefOf returns the belief about a component that is a RecursiveGP.
func BeliefOf(e ekf.Estimate, component string) (*RecursiveBelief, error) {
	kind, err := e.Kind(component)
	if err != nil {
		return nil, err
	}
	var b RecursiveBelief
	switch p := kind.(type) {
	case RecursiveGP:
		b.gp = p
	case *RecursiveGP:
		b.gp = *p
	default:
		return nil, fmt.Errorf("gpmodel: component %q is not a RecursiveGP", component)
	}
	mean, cov, err := e.Held(component)
	if err != nil {
		return nil, err
	}
	b.mean, b.cov = autodiff.Row(mean...), autodiff.FromMatrix(cov)
	return &b, nil
}

// At implements gauss.Map. The variance is r(x) + φᵀPφ.
func (b *RecursiveBelief) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	g, phi := x.Graph(), b.gp.features(x)
	mean, residual := b.gp.Given(g.Const(b.mean)).At(x)
	return mean, residual.Add(g.Const(b.cov).MatMul(phi).Mul(phi).Sum(autodiff.Rows).T())
}

// Joint returns the joint distribution of the function at the rows of x, without observation noise:
//
//	mean = m(x) + zφ    cov = k(x, x) − φᵀφ + φᵀPφ
func (b *RecursiveBelief) Joint(x autodiff.Expr) gauss.Gaussian {
	mean, _ := b.At(x)
	phi := b.gp.features(x)
	cov := b.gp.Kernel.Cov(x, x).Sub(phi.T().MatMul(phi)).Add(x.Graph().Const(b.cov).Sandwich(phi))
	return gauss.Gaussian{Mean: mean.T(), Cov: cov.Symmetric()}
}

// Predict returns the function's mean and variance at each row of x.
func (b *RecursiveBelief) Predict(x mat.Matrix) (mean, variance []float64, err error) {
	means, variances, err := evaluateAt(x, b.At)
	return means.Data, variances.Data, err
}

// PredictJoint is Joint for numbers.
func (b *RecursiveBelief) PredictJoint(x mat.Matrix) (mean []float64, cov *mat.SymDense, err error) {
	means, covs, err := evaluateAt(x, func(x autodiff.Expr) (mean, cov autodiff.Expr) {
		joint := b.Joint(x)
		return joint.Mean, joint.Cov
	})
	if err != nil {
		return nil, nil, err
	}
	return means.Data, mat.NewSymDense(covs.Rows, covs.Data), nil
}

func evaluateAt(x mat.Matrix, moments gauss.NoisyFunc) (first, second autodiff.Value, err error) {
	if err := checkPoints(x); err != nil {
		return first, second, err
	}
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		first, second := moments(g.Const(autodiff.FromMatrix(x)))
		return []autodiff.Expr{first, second}
	})
	if err != nil {
		return first, second, err
	}
	return values[0], values[1], nil
}

// ErrWiderThanPrior says that a belief has no [Posterior], whose variance is the prior's less a square.
var ErrWiderThanPrior = errors.New("gpmodel: process noise or a forgetting factor has made the recursive GP less certain " +
	"than its prior, which a Posterior cannot express; forget by Relaxation, or use the RecursiveBelief itself as the map")

// Posterior returns the belief in the form that all GPs share, which has exact moments. Its prior has no noise.
//
//	β = zL⁻¹    RᵀR = L⁻ᵀ(I − P)L⁻¹
//
// It fails with [ErrWiderThanPrior] unless I − P is positive semidefinite.
func (b *RecursiveBelief) Posterior() (*Posterior, error) {
	return b.posterior(NewOutput(b.gp.Kernel, 0))
}

func (b *RecursiveBelief) posterior(output Output) (*Posterior, error) {
	// I − P is singular until there are enough data, so it is padded by the least that covers its rounding errors.
	// That lowers a variance by at most the same share of k(x, x).
	for _, padding := range []float64{1e-14, 1e-12, 1e-10} {
		values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			inverse := b.gp.inverseRoot(g)
			learned := g.Eye(b.cov.Rows).Scale(1 + padding).Sub(g.Const(b.cov))
			root := flipped(flipped(learned).Cholesky()).T() // lower triangular, with rootᵀ·root = I − P
			return []autodiff.Expr{g.Const(b.mean).MatMul(inverse), root.MulLower(inverse)}
		})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(values[1].Data, math.IsNaN) {
			basis := autodiff.FromMatrix(b.gp.Basis.Dense())
			posterior := NewPosterior(&GP{Outputs: []Output{output}, Mean: b.gp.Mean}, basis)
			posterior.set(0, values[0], values[1])
			return posterior, nil
		}
	}
	return nil, ErrWiderThanPrior
}

// flipped reverses the order of both the rows and the columns.
func flipped(x autodiff.Expr) autodiff.Expr {
	order := backward(x.Rows())
	return x.Take(autodiff.Rows, order...).Take(autodiff.Cols, order...)
}
