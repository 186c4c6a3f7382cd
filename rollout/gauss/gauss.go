// Package gauss pushes Gaussian distributions through functions, as differentiable graphs.
//
// A [Map] is a pointwise function, possibly noisy. An [Integrator] gives the [Moments] of a Map's output for a
// Gaussian input. Models, policies, costs and features are all Maps, so each works with every integrator.
//
// [Exact] uses closed forms where they exist. [Taylor], [Unscented], [Cubature], [GaussHermite], [MonteCarlo] and
// [AssumedDensity] work for any Map. For numbers without a graph, start from a [Normal].
//
// Vectors are rows: a mean is 1×D, and a set of points has one point in each row.
package gauss

import "github.com/gopilco/pilco/autodiff"

// Gaussian is a normal distribution, with a 1×D mean and a D×D covariance that may be singular.
type Gaussian struct{ Mean, Cov autodiff.Expr }

// Dim returns the number of coordinates.
func (x Gaussian) Dim() int { return x.Mean.Cols() }

// Graph returns the graph that x belongs to.
func (x Gaussian) Graph() *autodiff.Graph { return x.Mean.Graph() }

// Map is y | x ~ N(mean, diag(variance)), with one point in each row of x.
// The variance is nil if y is a plain function of x.
type Map interface {
	At(x autodiff.Expr) (mean, variance autodiff.Expr)
}

// Func is a Map without noise.
type Func func(x autodiff.Expr) autodiff.Expr

// At implements Map.
func (f Func) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return f(x), nil }

// NoisyFunc is a Map given by its At method. It hides a closed form: NoisyFunc(f.At) has none.
type NoisyFunc func(x autodiff.Expr) (mean, variance autodiff.Expr)

// At implements Map.
func (f NoisyFunc) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return f(x) }

// Moments describes y = f(x) for a Gaussian x. Slope is D×E, with Cov[x, y] = Σ·Slope, so chaining never inverts Σ.
type Moments struct {
	Gaussian
	Slope autodiff.Expr
}

// Integrator approximates, or finds exactly, the moments of a Map at a Gaussian input.
type Integrator interface {
	Integrate(f Map, x Gaussian) Moments
}

// Analytic is a Map that knows its moments. If it is made of other maps, it hands them to parts.
type Analytic interface {
	Map
	Moments(x Gaussian, parts Integrator) Moments
}

// Exact is moment matching: it uses the closed form of each stage of a Map, and takes the stage's output to be Gaussian.
// Its zero value is the default integrator.
type Exact struct {
	// Fallback integrates a stage that has no closed form. Nil means Auto{}.
	Fallback Integrator
	// Report, if set, is told of each such stage, by the name given to it with [Named], and the integrator used.
	Report func(stage string, used Integrator)
}

// Integrate implements Integrator.
func (e Exact) Integrate(f Map, x Gaussian) Moments {
	if f, ok := f.(Analytic); ok {
		return f.Moments(x, e)
	}
	if e.Fallback == nil {
		e.Fallback = Auto{}
	}
	if auto, ok := e.Fallback.(Auto); ok {
		e.Fallback = auto.Choose(x.Dim())
	}
	if e.Report != nil {
		e.Report(x.Graph().Scope(), e.Fallback)
	}
	return e.Fallback.Integrate(f, x)
}

// Joint returns the distribution of x followed by y, for the moments y of a function of x.
func (x Gaussian) Joint(y Moments) Gaussian {
	return join(x, y.Gaussian, x.Cov.MatMul(y.Slope))
}

// Independent returns the distribution of x followed by an unrelated y.
func (x Gaussian) Independent(y Gaussian) Gaussian {
	return join(x, y, x.Graph().Const(autodiff.Zeros(x.Dim(), y.Dim())))
}

func join(x, y Gaussian, cross autodiff.Expr) Gaussian {
	return Gaussian{
		Mean: beside(x.Mean, y.Mean),
		Cov:  autodiff.Concat(autodiff.Rows, beside(x.Cov, cross), beside(cross.T(), y.Cov)),
	}
}

func beside(parts ...autodiff.Expr) autodiff.Expr { return autodiff.Concat(autodiff.Cols, parts...) }
