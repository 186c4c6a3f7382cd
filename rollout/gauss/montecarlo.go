package gauss

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Particles returns the rule that gives equal weight to standard normal draws, one in each row.
func Particles(normals autodiff.Value) Table {
	return Table{Nodes: normals, Weights: slices.Repeat([]float64{1 / float64(normals.Rows)}, normals.Rows)}
}

// MonteCarlo averages over random points. They come in opposite pairs and are scaled to have exactly the input's
// covariance, so the rule is exact to degree 3 and adds no error to a linear map. The seed fixes the points,
// so the result is a smooth function of the input. For plain draws, see [Particles].
type MonteCarlo struct {
	// Samples is the number of points, at least twice the number of inputs. Zero means 1000.
	Samples int
	Seed    uint64
}

// Integrate implements Integrator.
func (m MonteCarlo) Integrate(f Map, x Gaussian) Moments { return weigh(m, f, x).Moments }

// Table implements PointRule.
func (m MonteCarlo) Table(dim int) Table {
	n := cmp.Or(m.Samples, 1000)
	if n < 2*dim {
		autodiff.Failf("gauss: Monte Carlo has %d samples, and needs at least %d for %d inputs", n, 2*dim, dim)
	}
	requirePoints("Monte Carlo", float64(n), dim)
	random, draws, half := rand.New(rand.NewPCG(m.Seed, 0)), autodiff.Zeros(n, dim), n/2*dim
	for i := range half { // an odd point stays at the mean
		draws.Data[i] = random.NormFloat64()
		draws.Data[half+i] = -draws.Data[i]
	}
	whitened, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		z := g.Const(draws)
		return []autodiff.Expr{z.T().MatMul(z).Scale(1 / float64(n)).Cholesky().SolveLower(z.T()).T()}
	})
	if err != nil {
		autodiff.Failf("%w", err)
	}
	return Particles(whitened[0])
}

// AssumedDensity is the step of the assumed density filter. It estimates the Gaussian nearest to the output's
// true distribution, and keeps its covariance V away from singular. [Normal.Diagnose] says how near that is.
type AssumedDensity struct {
	// Rule gives the points. Nil means MonteCarlo{Samples: 5000}.
	Rule PointRule
	// Regularization ρ adds ρ times the mean of V's diagonal to that diagonal. Zero means 10⁻⁶.
	Regularization float64
	// Absolute adds ρ itself.
	Absolute bool
}

// Integrate implements Integrator.
func (a AssumedDensity) Integrate(f Map, x Gaussian) Moments { return a.weigh(f, x).Moments }

func (a AssumedDensity) weigh(f Map, x Gaussian) weighed {
	if !(a.Regularization >= 0) || math.IsInf(a.Regularization, 1) {
		autodiff.Failf("gauss: the regularization is %v, and must be finite and not negative", a.Regularization)
	}
	if a.Rule == nil {
		a.Rule = MonteCarlo{Samples: 5000}
	}
	y := weigh(a.Rule, f, x)
	ridge := x.Graph().Eye(y.Dim()).Scale(cmp.Or(a.Regularization, 1e-6))
	if !a.Absolute {
		ridge = ridge.Mul(y.Cov.Diag().Mean())
	}
	y.Cov = y.Cov.Add(ridge)
	return y
}

// Shape returns the moments of y = f(x), and the skewness and the kurtosis of each output, which are 0 and 3 for
// a Gaussian. With δ the deviation of f's mean from E[y], and v its variance:
//
//	skewness = E[δ³ + 3δv] / V^(3/2)    kurtosis = E[δ⁴ + 6δ²v + 3v²] / V²
func (a AssumedDensity) Shape(f Map, x Gaussian) (y Moments, skewness, kurtosis autodiff.Expr) {
	var noise autodiff.Expr
	sum := a.weigh(NoisyFunc(func(points autodiff.Expr) (mean, variance autodiff.Expr) {
		mean, noise = pointwise(f, points)
		return mean, noise
	}), x)
	std := sum.Cov.Diag().Std()
	t, v := sum.deviations.Div(std), x.Graph().Row(0)
	if noise != nil {
		v = noise.Div(std.Square())
	}
	third := t.Mul(t.Square().Add(v.Scale(3)))
	fourth := t.Square().Mul(t.Square().Add(v.Scale(6))).Add(v.Square().Scale(3))
	return sum.Moments, sum.weights.MatMul(third), sum.weights.MatMul(fourth)
}
