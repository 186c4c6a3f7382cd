package gauss

import "github.com/gopilco/pilco/autodiff"

// negligibleVariance may be rounding error even where a mean of zero gives no scale to judge it by.
const negligibleVariance = 1e-12

// Guard returns value, or NaN if an integrator has made x's covariance clearly indefinite. An optimiser then rejects
// the step, and [autodiff.Program.Trace] gives the reason. It costs nothing for an integrator that cannot do so.
func (x Gaussian) Guard(value autodiff.Expr, in Integrator) autodiff.Expr {
	if keepsDefinite(in) {
		return value
	}
	return value.Mul(x.semidefinite())
}

// keepsDefinite reports whether an integrator is known to give positive semidefinite covariances in any dimension.
func keepsDefinite(in Integrator) bool {
	switch in := in.(type) {
	case nil, Auto, GaussHermite, MonteCarlo:
		return true
	case Exact:
		return keepsDefinite(in.Fallback)
	case Taylor:
		return in.Order < 2
	case Cubature:
		return in.Degree < 5
	case Unscented:
		return in.Kappa == nil && in.Beta >= 0 && (in.Alpha == 0 || in.Alpha == 1)
	}
	return false
}

// semidefinite returns 1, or NaN if the covariance is clearly not positive semidefinite.
func (x Gaussian) semidefinite() autodiff.Expr {
	defer x.Graph().Within("the check that a covariance is positive semidefinite")()
	return allPositive(x.Cov.Add(x.slack().Diagonal()).Cholesky().Diag())
}

// covUnlessNegative returns the covariance, or NaN if a variance is clearly negative.
func (x Gaussian) covUnlessNegative() autodiff.Expr {
	defer x.Graph().Within("the check for a negative variance, which a rule with positive weights cannot give")()
	return x.Cov.Mul(allPositive(x.Cov.Diag().Add(x.slack())))
}

// CheckVariances returns 1, or NaN if a variance is clearly negative. Each row belongs to one point or moment, and
// each column is judged by its own size. Multiply by it wherever a variance would otherwise be floored or swamped.
func CheckVariances(mean, variance autodiff.Expr) autodiff.Expr {
	defer mean.Graph().Within("the check for a negative variance")()
	rounding := variance.Abs().Add(mean.Square()).Mean(autodiff.Rows).Scale(1e-8).Shift(negligibleVariance)
	return allPositive(variance.Add(rounding))
}

// slack is how far rounding may have lowered each variance.
func (x Gaussian) slack() autodiff.Expr {
	return x.Cov.Diag().Abs().Scale(1e-6).Add(x.Mean.Square().Scale(1e-14)).Shift(negligibleVariance)
}

// allPositive returns 1 if every entry is positive, and otherwise 0/0. It has no gradient.
func allPositive(x autodiff.Expr) autodiff.Expr {
	all := x.Positive().Sum().Shift(0.5 - float64(x.Shape().Size())).Positive()
	return all.Div(all)
}
