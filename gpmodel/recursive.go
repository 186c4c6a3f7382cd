package gpmodel

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/rollout/gauss"
)

// RecursiveGP is a Gaussian process with one output that is summarised by its values g on fixed basis points B
// (Huber, 2014), so that a Kalman filter can learn it at a cost that does not grow with the data. Their prior is
//
//	μ = m(B)    Σ = k(B, B) + εI = LLᵀ
//
// A filter holds the whitened values z, where g = μ + zLᵀ. It is an [ekf.Function]; to learn one alone from
// noisy values, use [NewRecursiveFilter].
type RecursiveGP struct {
	Kernel kernel.Kernel
	// Mean is the prior mean m. Nil means zero.
	Mean gauss.Map
	// Basis has a point in each row, and must not change. It should cover the data at a spacing under the lengthscale.
	Basis autodiff.Value
	// Jitter is ε. Zero means a millionth of the kernel's mean variance on the basis; for none, use NoJitter.
	Jitter float64
	// ProcessNoise, if set, is a covariance that each time step adds to that of g, making it a random walk.
	ProcessNoise autodiff.Value
	// Relaxation is the share of what is known that each time step gives up, toward the prior; see [ekf.Prior].
	// Old data fade over about 1/Relaxation steps.
	Relaxation float64
}

// NoJitter is the Jitter that adds nothing.
const NoJitter = -1

// Grid returns a column of n evenly spaced points, ends included.
func Grid(from, to float64, n int) autodiff.Value {
	points := autodiff.Zeros(max(n, 0), 1)
	for i := range points.Data {
		points.Data[i] = from + (to-from)*float64(i)/float64(max(n-1, 1))
	}
	return points
}

// Prior implements ekf.Kind.
func (p RecursiveGP) Prior(g *autodiff.Graph) ekf.Prior {
	switch {
	case p.Kernel == nil || len(p.Basis.Data) == 0:
		autodiff.Failf("gpmodel: a recursive GP needs a Kernel and a Basis")
	case p.Jitter != NoJitter && !(p.Jitter >= 0 && p.Jitter < math.Inf(1)):
		autodiff.Failf("gpmodel: the Jitter is %v, and must be positive, zero for the default, or NoJitter", p.Jitter)
	}
	basis := g.Const(p.Basis)
	gram, jitter := p.Kernel.Cov(basis, basis), g.Row(max(p.Jitter, 0))
	if p.Jitter == 0 {
		jitter = gram.Diag().Mean().Scale(1e-6)
	}
	prior := ekf.Prior{
		Mean:       autodiff.Total(g.Fill(gram.Diag().Shape(), 0).T(), p.priorMean(basis)).T(),
		Cov:        gram.Add(g.Eye(basis.Rows()).Mul(jitter)),
		Relaxation: p.Relaxation,
		Whiten:     true,
	}
	if len(p.ProcessNoise.Data) > 0 {
		prior.ProcessNoise = g.Const(p.ProcessNoise)
	}
	return prior
}

// priorMean returns the column m(x), or nil for zero.
func (p RecursiveGP) priorMean(x autodiff.Expr) autodiff.Expr {
	if p.Mean == nil {
		return nil
	}
	mean, _ := p.Mean.At(x)
	if mean.Cols() != 1 {
		autodiff.Failf("gpmodel: a recursive GP has one output, and its Mean has %d", mean.Cols())
	}
	return mean
}

// inverseRoot returns L⁻¹.
func (p RecursiveGP) inverseRoot(g *autodiff.Graph) autodiff.Expr {
	return p.Prior(g).Cov.Cholesky().InverseLower()
}

// features returns φ = L⁻¹k(B, x), with a column for each point.
func (p RecursiveGP) features(x autodiff.Expr) autodiff.Expr {
	inverse := p.inverseRoot(x.Graph())
	if x.Cols() != p.Basis.Cols {
		autodiff.Failf("gpmodel: the recursive GP has %d inputs, and got %d", p.Basis.Cols, x.Cols())
	}
	return inverse.MulLower(p.Kernel.Cov(x.Graph().Const(p.Basis), x))
}

// Given implements ekf.Function. For known whitened values z, it gives the interpolated mean and the residual variance:
//
//	m(x) + zφ    r(x) = k(x, x) − φᵀφ
func (p RecursiveGP) Given(z autodiff.Expr) gauss.Map {
	return gauss.NoisyFunc(func(x autodiff.Expr) (mean, residual autodiff.Expr) {
		phi, prior := p.features(x), kernel.Variance(p.Kernel, x)
		residual = prior.Sub(phi.Square().Sum(autodiff.Rows).T())
		resolved := residual.Sub(prior.Scale(residualResolution)).Positive()
		return autodiff.Total(z.MatMul(phi).T(), p.priorMean(x)), residual.Mul(resolved)
	})
}

// residualResolution is the share of k(x, x) below which r(x) counts as zero. On a dense basis with no jitter so
// small a difference is rounding error, which must not pass for noise.
const residualResolution = 1e-10

// Whiten returns z for a row g of values on the basis.
func (p RecursiveGP) Whiten(values autodiff.Expr) autodiff.Expr {
	prior := p.Prior(values.Graph())
	return prior.Cov.Cholesky().SolveLower(values.Sub(prior.Mean).T()).T()
}

// RecursiveComponent is the name of the one component of [RecursiveGP.Model].
const RecursiveComponent = "f"

// Model returns the system in which the GP alone is measured at the input, with noise of variance r(x) + σ².
// The variable holds ln σ, as [kernel.Logs] makes it.
func (p RecursiveGP) Model(logNoiseStd *autodiff.Variable) ekf.Model {
	return ekf.Model{
		Components: []ekf.Component{{Name: RecursiveComponent, Kind: p}},
		Inputs:     p.Basis.Cols,
		Measurement: func(s ekf.State) (mean, noise autodiff.Expr) {
			mean, residual := s.At(RecursiveComponent, s.Input())
			return mean, residual.Add(s.Graph().Var(logNoiseStd).Scale(2).Exp())
		},
	}
}
