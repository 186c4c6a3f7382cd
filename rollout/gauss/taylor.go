package gauss

import "github.com/gopilco/pilco/autodiff"

// Taylor expands a map about the input's mean. With J its Jacobian there, and v its own variance:
//
//	E[y] = f(μ)    Cov[y] = JΣJᵀ + diag(v(μ))    Slope = Jᵀ
//
// The second order adds ½ tr(HₐΣ) to the mean of each output a and of each v, where H is the Hessian,
// and ½ tr(HₐΣH_bΣ) to the covariance.
type Taylor struct {
	// Order is 1 or 2. Zero means 1.
	Order int
	// MeanOnly leaves ½ tr(HₐΣH_bΣ) out of the second order.
	MeanOnly bool
}

// Integrate implements Integrator.
func (t Taylor) Integrate(f Map, x Gaussian) Moments {
	if t.Order < 0 || t.Order > 2 {
		autodiff.Failf("gauss: the order of a Taylor expansion is %d, and must be 1 or 2", t.Order)
	}
	mean, variance := pointwise(f, x.Mean)
	outputs := mean.Cols()
	slope := gradients(MeanOf(f), x.Mean.Broadcast(autodiff.Zeros(outputs, x.Dim()).Shape), x.Graph().Eye(outputs)).T()
	y := Gaussian{mean, x.Cov.Sandwich(slope)}
	if t.Order == 2 {
		bend := hessians(MeanOf(f), x.Mean, outputs).MatMul(x.Cov)
		y.Mean = mean.Add(bend.Trace().Flat().Scale(0.5))
		if rows := (autodiff.Shape{Batch: 1, Rows: outputs, Cols: x.Dim() * x.Dim()}); !t.MeanOnly {
			y.Cov = y.Cov.Add(bend.Reshape(rows).MatMul(bend.T().Reshape(rows).T()).Scale(0.5))
		}
	}
	switch y.Cov = y.Cov.Symmetric(); {
	case variance == nil:
	case t.Order == 2:
		bend := hessians(varianceOf(f), x.Mean, outputs).MatMul(x.Cov)
		y.Cov = y.Cov.Add(variance.Add(bend.Trace().Flat().Scale(0.5)).Diagonal())
		y.Cov = y.covUnlessNegative()
	default:
		y.Cov = y.Cov.Add(variance.Diagonal())
	}
	return Moments{y, slope}
}

// gradients returns, in each row, the gradient at that row of x of the output that the same row of picks selects.
// Rows do not affect one another, so one backward pass finds them all.
func gradients(f Func, x, picks autodiff.Expr) autodiff.Expr {
	_, gradient := autodiff.Pullback(f, x, picks)
	return gradient
}

// hessians returns the batch of the outputs' Hessians at a point, from one copy of it for each output and input.
func hessians(f Func, point autodiff.Expr, outputs int) autodiff.Expr {
	g, dim := point.Graph(), point.Cols()
	requirePoints("a second-order expansion", float64(outputs*dim), dim)
	batch := autodiff.Shape{Batch: outputs, Rows: dim, Cols: dim}
	output := g.Eye(outputs).Unstack().Broadcast(autodiff.Shape{Batch: outputs, Rows: dim, Cols: outputs}).Stack()
	first := func(x autodiff.Expr) autodiff.Expr { return gradients(f, x, output) }
	return gradients(first, point.Broadcast(batch).Stack(), g.Eye(dim).Broadcast(batch).Stack()).Reshape(batch)
}

// MeanOf returns f without its noise, and without any closed form.
func MeanOf(f Map) Func {
	return func(x autodiff.Expr) autodiff.Expr {
		mean, _ := pointwise(f, x)
		return mean
	}
}

func varianceOf(f Map) Func {
	return func(x autodiff.Expr) autodiff.Expr {
		_, variance := pointwise(f, x)
		return variance
	}
}
