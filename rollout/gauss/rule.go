package gauss

import (
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// MaxPoints is the most points at which an integrator evaluates a map.
const MaxPoints = 1_000_000

// PointRule is an Integrator that takes a weighted sum over fixed points.
type PointRule interface {
	Integrator
	// Table returns the rule for the standard normal distribution in dim dimensions.
	Table(dim int) Table
}

// Table is a point rule as data.
type Table struct {
	// Nodes holds one point z in each row. For an input N(μ, LLᵀ) it stands for μ + zLᵀ, with L the Cholesky factor.
	Nodes autodiff.Value
	// Weights w give means, and CovWeights c give covariances. Nil CovWeights equal the Weights.
	Weights, CovWeights []float64
}

// Table implements PointRule.
func (t Table) Table(dim int) Table {
	if t.CovWeights == nil {
		t.CovWeights = t.Weights
	}
	if n := len(t.Weights); n == 0 || t.Nodes.Shape != (autodiff.Shape{Batch: 1, Rows: n, Cols: dim}) || len(t.CovWeights) != n {
		autodiff.Failf("gauss: a rule with %v nodes, %d weights and %d covariance weights does not suit %d inputs",
			t.Nodes.Shape, n, len(t.CovWeights), dim)
	}
	return t
}

// Integrate implements Integrator.
func (t Table) Integrate(f Map, x Gaussian) Moments { return weigh(t, f, x).Moments }

// weighed is a map's values at the points of a rule, and their moments.
type weighed struct {
	Moments
	weights, deviations autodiff.Expr // w as a row, and y − E[y] for each point
}

// weigh is the sum behind every point rule. With yᵢ and vᵢ the mean and the variance of f at μ + zᵢLᵀ:
//
//	E[y] = Σ wᵢyᵢ    Cov[y] = Σ cᵢ(yᵢ − E[y])ᵀ(yᵢ − E[y]) + diag(Σ wᵢvᵢ)    Slope = L⁻ᵀ Σ cᵢzᵢᵀ(yᵢ − E[y])
func weigh(rule PointRule, f Map, x Gaussian) weighed {
	g, t := x.Graph(), rule.Table(x.Dim()).Table(x.Dim())
	z, w, c, root := g.Const(t.Nodes), g.Row(t.Weights...), g.Row(t.CovWeights...), x.Cov.Root()
	y, variance := pointwise(f, z.MatMul(root.T()).Add(x.Mean))
	mean := w.MatMul(y)
	deviations := y.Sub(mean)
	cov := deviations.T().MatMul(deviations.Mul(c.T())).Symmetric()
	if variance != nil {
		cov = cov.Add(w.MatMul(variance).Diagonal())
	}
	moments := Moments{Gaussian{mean, cov}, root.SolveLowerT(z.T().Mul(c).MatMul(deviations))}
	if min(slices.Min(t.Weights), slices.Min(t.CovWeights)) < 0 {
		moments.Cov = moments.covUnlessNegative()
	}
	return weighed{moments, w, deviations}
}

// at is f.At, with checks that there is a map, and that it gives something.
func at(f Map, x autodiff.Expr) (mean, variance autodiff.Expr) {
	if f == nil {
		autodiff.Failf("gauss: there is no map to integrate")
	}
	if mean, variance = f.At(x); mean == nil {
		autodiff.Failf("gauss: a map was given %d points, and must give one row for each", x.Rows())
	}
	return mean, variance
}

// pointwise is at, with checks that f gives one row for each point, and no negative variance.
func pointwise(f Map, x autodiff.Expr) (mean, variance autodiff.Expr) {
	mean, variance = at(f, x)
	if mean.Shape().Batch != 1 || mean.Rows() != x.Rows() {
		autodiff.Failf("gauss: a map was given %d points, and must give one row for each", x.Rows())
	}
	if variance != nil {
		variance = variance.Broadcast(mean.Shape())
		variance = variance.Mul(CheckVariances(mean, variance))
	}
	return mean, variance
}

// requirePoints refuses an absurd amount of work before any of it is done.
func requirePoints(what string, points float64, dim int) {
	const mostEntries = 50 * MaxPoints
	if most := min(MaxPoints, mostEntries/dim); points > float64(most) {
		autodiff.Failf("gauss: %s needs %.15g points for %d inputs, and the limit is %d; choose a smaller rule, such as the unscented one",
			what, points, dim, most)
	}
}
