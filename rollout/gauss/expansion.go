package gauss

import "github.com/gopilco/pilco/autodiff"

// SquaredExponential returns kᵢⱼ = exp(logVariance − ½ ‖(xᵢ − zⱼ)/lengthscales‖²) for the rows of x and z.
// A batch of lengthscales gives a batch of matrices.
func SquaredExponential(x, z, lengthscales, logVariance autodiff.Expr) autodiff.Expr {
	// The exponent is one matrix product. Centring keeps its terms from cancelling far from the origin.
	center, inverse := x.Mean(autodiff.Rows), lengthscales.Reciprocal()
	x, z = x.Sub(center).Mul(inverse), z.Sub(center).T().Mul(inverse.T())
	xx, zz := x.Square().Sum(autodiff.Cols).Scale(-0.5).Add(logVariance), z.Square().Sum(autodiff.Rows).Scale(-0.5)
	g := x.Graph()
	return beside(x, xx, g.Fill(xx.Shape(), 1)).MatMul(autodiff.Concat(autodiff.Rows, z, g.Fill(zz.Shape(), 1), zz)).Exp()
}

// Expansion is a weighted sum of squared-exponential kernels for each of E outputs, on n shared centres:
//
//	mean(x) = β k(Z, x)    variance(x) = k(x, x) − ‖R k(Z, x)‖²
//
// With no R it is a plain function, an RBF network. With R it is a Gaussian process's posterior.
type Expansion struct {
	Centers      autodiff.Expr // Z, n×D
	Lengthscales autodiff.Expr // E×1×D
	LogVariance  autodiff.Expr // E×1×1, ln k(x, x)
	Weights      autodiff.Expr // β, E×1×n
	Root         autodiff.Expr // R, E×n×n and lower triangular, or nil
}

// At implements Map.
func (f Expansion) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	mean, explained := autodiff.Bumps(x, f.Centers, f.Lengthscales, f.LogVariance, f.Weights, f.Root)
	if explained == nil {
		return mean, nil
	}
	return mean, f.LogVariance.Exp().Flat().Sub(explained)
}

// Regress returns the mean βk and the variance prior − ‖Rk‖², each P×E, from the E×n×P covariances k between
// n centres and P points. The variance is nil if the root R is.
func Regress(k, prior, weights, root autodiff.Expr) (mean, variance autodiff.Expr) {
	mean = weights.MatMul(k).Stack().T()
	if root == nil {
		return mean, nil
	}
	return mean, prior.Sub(root.MulLower(k).Square().Sum(autodiff.Rows)).Stack().T()
}

// Moments returns the exact moments (Deisenroth, Fox and Rasmussen, 2015). With Λ = diag(lengthscales²):
//
//	E[k(zᵢ, x)] = k(x, x) |Λ|^½ |Σ + Λ|^−½ exp(−½ (zᵢ − μ)(Σ + Λ)⁻¹(zᵢ − μ)ᵀ)
//
// The product of two kernels is another, of width (Λₐ⁻¹ + Λ_b⁻¹)⁻¹, which gives the second moments.
func (f Expansion) Moments(x Gaussian, _ Integrator) Moments {
	mean, slope := f.firstMoments(x)
	outputs := mean.Cols()
	a, b := autodiff.Pairs(outputs)
	paired := func(v autodiff.Expr) autodiff.Expr {
		return v.Take(autodiff.Batch, a...).Add(v.Take(autodiff.Batch, b...))
	}
	precision := f.Lengthscales.Square().Reciprocal()
	inverse, scale := smoothed(x, paired(precision).Reciprocal(), paired(f.LogVariance))
	var w, prior autodiff.Expr
	if f.Root != nil {
		w, prior = f.Root.MulLowerT(f.Root), f.LogVariance.Exp().Flat().Diagonal()
	}
	second := autodiff.PairSum(inverse, x.Mean, f.Centers, precision, f.Weights, w).Mul(scale)

	pairAt := make([]int, outputs*outputs)
	for p := range a {
		pairAt[a[p]*outputs+b[p]], pairAt[b[p]*outputs+a[p]] = p, p
	}
	second = second.Flat().Take(autodiff.Cols, pairAt...).Reshape(autodiff.Shape{Batch: 1, Rows: outputs, Cols: outputs})
	return Moments{Gaussian{mean, autodiff.Total(second, prior).Sub(outer(mean))}, slope}
}

// firstMoments returns the mean and the slope. With cᵢ and d the centres and μ taken from the centres' mean, and
// M = (Σ + Λ)⁻¹, the exponent −½ cᵢMcᵢᵀ + dMcᵢᵀ − ½ dMdᵀ is one product with a table that does not depend on x.
func (f Expansion) firstMoments(x Gaussian) (mean, slope autodiff.Expr) {
	inverse, scale := smoothed(x, f.Lengthscales.Square(), f.LogVariance)
	origin, dim := f.Centers.Mean(autodiff.Rows), x.Dim()
	c, d := f.Centers.Sub(origin).T(), x.Mean.Sub(origin)
	ones := x.Graph().Fill(c.Slice(autodiff.Rows, 0, 1).Shape(), 1)
	affine := autodiff.Concat(autodiff.Rows, c, ones)
	table := autodiff.Concat(autodiff.Rows, c.Unstack().Mul(c).Stack().Scale(-0.5), affine)

	pull := d.MatMul(inverse).Stack()
	flat := inverse.Reshape(autodiff.Shape{Batch: 1, Rows: pull.Rows(), Cols: dim * dim})
	terms := beside(flat, pull, pull.MatMul(d.T()).Scale(-0.5)).MatMul(table).Exp().Mul(f.Weights.Stack())
	sums := terms.MatMul(affine.T()).Mul(scale.Stack())
	mean = sums.Col(dim)
	return mean.T(), sums.Slice(autodiff.Cols, 0, dim).Sub(mean.MatMul(d)).Unstack().MatMul(inverse).Stack().T()
}

// smoothed returns the precision (Σ + Λ)⁻¹ and the height of kernels of widths Λ after averaging over x.
func smoothed(x Gaussian, widths, logHeight autodiff.Expr) (precision, height autodiff.Expr) {
	wide := x.Cov.Add(widths.Diagonal())
	return wide.Inverse(), logHeight.Add(widths.Log().Sum(autodiff.Cols).Scale(0.5)).Sub(wide.LogDet().Scale(0.5)).Exp()
}
