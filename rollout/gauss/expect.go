package gauss

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
)

// Through returns the moments of f(x). Here and in the methods below, a nil integrator means Exact{}.
func (x Gaussian) Through(f Map, in Integrator) Moments {
	if in == nil {
		in = Exact{}
	}
	return in.Integrate(f, x)
}

// ExpectedGradient returns the D×E matrix E[∇f] by Stein's identity, E[∇f] = Σ⁻¹Cov[x, f], which takes no
// derivative of f. It is NaN if Σ is singular, because no value of f then tells its slope in every direction.
func (x Gaussian) ExpectedGradient(f Map, in Integrator) autodiff.Expr {
	slope := x.Through(f, in).Slope
	defer x.Graph().Within("the check that the covariance is not singular, as Stein's identity needs")()
	return slope.Mul(allPositive(x.Cov.Root().Diag()))
}

// ExpectedCost returns E[cost(y)] for y = predict(x), without taking y to be Gaussian. The prediction's own variance
// counts, as one more input for each output. To leave it out, pass [MeanOf](predict).
func (x Gaussian) ExpectedCost(predict, cost Map, in Integrator) autodiff.Expr {
	g, dim := x.Graph(), x.Dim()
	if _, variance := pointwise(predict, x.Mean); variance != nil {
		x = x.Independent(Gaussian{g.Fill(variance.Shape(), 0), g.Eye(variance.Cols())})
	}
	return x.Through(Func(func(points autodiff.Expr) autodiff.Expr {
		y, variance := pointwise(predict, points.Slice(autodiff.Cols, 0, dim))
		if variance != nil {
			y = y.Add(variance.Std().Mul(points.Slice(autodiff.Cols, dim, points.Cols())))
		}
		return MeanOf(cost)(y)
	}), in).Mean
}

// ExpectedLogLikelihood returns E[ln N(y; f(x), diag(noiseVariance))] for rows y and noiseVariance.
// The expectation of any other log-density is the mean of [Gaussian.Through].
func (x Gaussian) ExpectedLogLikelihood(f Map, y, noiseVariance autodiff.Expr, in Integrator) autodiff.Expr {
	return x.Through(Func(func(points autodiff.Expr) autodiff.Expr {
		mean, variance := pointwise(f, points)
		if y.Cols() != mean.Cols() || noiseVariance.Cols() != mean.Cols() {
			autodiff.Failf("gauss: there are %d observations and %d noise variances for %d outputs", y.Cols(), noiseVariance.Cols(), mean.Cols())
		}
		squares := autodiff.Total(mean.Sub(y).Square(), variance)
		return squares.Div(noiseVariance).Add(noiseVariance.Scale(2 * math.Pi).Log()).Sum(autodiff.Cols).Scale(-0.5)
	}), in).Mean
}

// MaxSteps is the most steps of a forecast.
const MaxSteps = 100_000

// Forecast predicts x′ = f(x, u) + noise in open loop, and holds the state to be Gaussian at every step. The actions u
// have one row for each step, and the noise's variances are a row; either may be nil. The result is a batch, with one
// entry for each of the steps 1…steps.
func (x Gaussian) Forecast(f Map, steps int, actions, noiseVariance autodiff.Expr, in Integrator) Gaussian {
	g, dim := x.Graph(), x.Dim()
	if steps < 1 || steps > MaxSteps {
		autodiff.Failf("gauss: a forecast has %d steps, and must have from 1 to %d", steps, MaxSteps)
	}
	if noiseVariance != nil && noiseVariance.Cols() != dim {
		autodiff.Failf("gauss: there are %d noise variances for a state of %d", noiseVariance.Cols(), dim)
	}
	var inputs []autodiff.Expr
	if actions != nil {
		if inputs = append(inputs, actions.Unstack()); actions.Rows() != steps {
			autodiff.Failf("gauss: there are %d rows of actions for %d steps", actions.Rows(), steps)
		}
	}
	_, path := autodiff.Scan(steps, []autodiff.Expr{x.Mean, x.Cov}, inputs, func(state, action []autodiff.Expr) (next, emit []autodiff.Expr) {
		step := f
		if actions != nil {
			padded := g.Eye(dim+actions.Cols()).Slice(autodiff.Rows, 0, dim)
			step = Chain{Affine{padded, beside(g.Fill(x.Mean.Shape(), 0), action[0])}, f}
		}
		y := Gaussian{state[0], state[1]}.Through(step, in).Gaussian
		if y.Dim() != dim {
			autodiff.Failf("gauss: a forecast's map must give the next state, and gives %d numbers for a state of %d", y.Dim(), dim)
		}
		if noiseVariance != nil {
			y.Cov = y.Cov.Add(noiseVariance.Diagonal())
		}
		y.Cov = y.Guard(y.Cov.Symmetric(), in)
		return []autodiff.Expr{y.Mean, y.Cov}, []autodiff.Expr{y.Mean, y.Cov}
	})
	return Gaussian{path[0], path[1]}
}
