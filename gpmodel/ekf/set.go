package ekf

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/vec"
)

// Restore takes the filter back to one of its own estimates.
func (f *Filter) Restore(e Estimate) error {
	if e.filter != f {
		return errors.New("ekf: the estimate comes from another filter; carry its State and Covariance over with Set")
	}
	f.now.load(e)
	return nil
}

// Reset takes a component back to its prior, independent of the others. Resetting All also sets the time to zero.
func (f *Filter) Reset(name string) error {
	err := f.overwrite(name, func(s *system, b block) (mean, cov expr) {
		start := b.marginal(s.start())
		return start.Mean, start.Cov
	})
	if err == nil && name == All {
		f.now.steps.Data[0] = 0
	}
	return err
}

// Set gives a component a mean and a covariance, which makes it independent of the others.
// With a nil covariance only the mean changes.
func (f *Filter) Set(name string, mean []float64, cov mat.Matrix) error {
	return f.set(name, mean, cov, true)
}

// SetHeld is Set in the coordinates of [Estimate.Held].
func (f *Filter) SetHeld(name string, mean []float64, cov mat.Matrix) error {
	return f.set(name, mean, cov, false)
}

func (f *Filter) set(name string, mean []float64, cov mat.Matrix, plain bool) error {
	return f.overwrite(name, func(s *system, b block) (z, p expr) {
		if !plain {
			b.origin, b.root = nil, nil
		}
		require(len(mean) == b.size(), "the mean has %d entries, and must have %d", len(mean), b.size())
		if z = b.held(s.graph.Row(mean...)); cov == nil {
			return z, nil
		}
		given := autodiff.FromMatrix(cov)
		requireShape(s.graph.Const(given), b.size(), b.size(), "the covariance")
		err := checkCovariance(given)
		require(err == nil, "the covariance %w", err)
		return z, bothSides(b.whiten, s.graph.Const(given))
	})
}

// overwrite gives a block the held mean and, unless it is nil, the held covariance that build returns.
func (f *Filter) overwrite(name string, build func(s *system, b block) (mean, cov expr)) error {
	p, err := f.program(func(s *system, x belief) []expr {
		b := s.block(name)
		mean, cov := build(s, b)
		if x.mean = x.mean.Replace(b.positions(), mean); cov != nil {
			outside := s.graph.Fill(matrix(1, s.size), 1).Replace(b.positions(), s.zeros(1, b.size()))
			inside := s.widen(b, s.widen(b, cov).T())
			x.cov = x.cov.Mul(outside.T().MatMul(outside).Pack()).Add(inside.Pack())
		}
		return []expr{x.mean, x.cov}
	})
	if err != nil {
		return err
	}
	values, err := f.current().run(p, "new state")
	if err == nil {
		f.now.load(Estimate{f, values[0].Data, values[1].Data, f.current().steps})
	}
	return err
}

func (f *Filter) checkPriors() error {
	for _, c := range f.model.Components {
		var whiten bool
		values, err := autodiff.Evaluate(func(g *autodiff.Graph) []expr {
			p := c.Kind.Prior(g)
			whiten = p.Whiten
			return []expr{p.Mean.Sum(), p.Cov, p.Cov.LogDet(), autodiff.Total(p.Cov.Scale(0), p.ProcessNoise)}
		})
		if err != nil {
			return err
		}
		if !finite(values[0].Data[0]) {
			return fmt.Errorf("ekf: the prior mean of %q is not finite", c.Name)
		}
		if err := checkCovariance(values[1]); err != nil {
			return fmt.Errorf("ekf: the prior covariance of %q %w", c.Name, err)
		}
		if whiten && !finite(values[2].Data[0]) {
			return fmt.Errorf("ekf: the prior covariance of %q is singular; for a GP, raise the jitter or thin out the basis", c.Name)
		}
		if err := checkCovariance(values[3]); err != nil {
			return fmt.Errorf("ekf: the process noise of %q %w", c.Name, err)
		}
	}
	return nil
}

// checkCovariance fails unless a square matrix is finite, symmetric and positive semidefinite, up to rounding.
func checkCovariance(v autodiff.Value) error {
	const relative, ofLargest = 1e-8, 1e-13
	n, largest := v.Rows, 0.0
	if !finite(vec.Sum(v.Data)) {
		return errors.New("is not finite")
	}
	for i := range n {
		largest = max(largest, v.Data[i*n+i])
	}
	slack, padded := make([]float64, n), mat.DenseCopyOf(v.Dense())
	for i := range n {
		slack[i] = relative*math.Abs(v.Data[i*n+i]) + ofLargest*largest + 1e-300
		padded.Set(i, i, padded.At(i, i)+slack[i])
		for j := range i {
			if math.Abs(v.Data[i*n+j]-v.Data[j*n+i]) > max(slack[i], slack[j]) {
				return fmt.Errorf("is not symmetric in row %d and column %d", i, j)
			}
		}
	}
	factor := padded.RawMatrix().Data
	if new(vec.Work).Cholesky(factor, factor, n, false); !finite(factor[0]) {
		return errors.New("is not positive semidefinite")
	}
	return nil
}
