package gauss

import (
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Chain applies maps one after the other. Only the last may be noisy.
type Chain []Map

// At implements Map.
func (c Chain) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	for _, f := range c {
		if variance != nil {
			autodiff.Failf("gauss: only the last map of a chain may be noisy")
		}
		x, variance = at(f, x)
	}
	return x, variance
}

// Moments implements Analytic.
func (c Chain) Moments(x Gaussian, parts Integrator) Moments {
	if len(c) == 0 {
		return Moments{x, x.Graph().Eye(x.Dim())}
	}
	y := parts.Integrate(c[0], x)
	for _, f := range c[1:] {
		next := parts.Integrate(f, y.Gaussian)
		y = Moments{next.Gaussian, y.Slope.MatMul(next.Slope)}
	}
	return y
}

// Append is x ↦ (x, f(x)).
type Append struct{ Map Map }

// At implements Map.
func (a Append) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	return Stack{Chain{}, a.Map}.At(x)
}

// Moments implements Analytic.
func (a Append) Moments(x Gaussian, parts Integrator) Moments {
	y := parts.Integrate(a.Map, x)
	return Moments{x.Joint(y), beside(x.Graph().Eye(x.Dim()), y.Slope)}
}

// Stack sets the outputs of maps side by side.
type Stack []Map

// At implements Map.
func (s Stack) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	means, variances, noisy := make([]autodiff.Expr, len(s)), make([]autodiff.Expr, len(s)), false
	for i, f := range s {
		if means[i], variances[i] = at(f, x); variances[i] == nil {
			variances[i] = x.Graph().Fill(means[i].Shape(), 0)
		} else {
			noisy = true
		}
	}
	if !noisy {
		return beside(means...), nil
	}
	return beside(means...), beside(variances...)
}

// Moments implements Analytic. There is no closed form unless all the maps but one are affine.
func (s Stack) Moments(x Gaussian, parts Integrator) Moments {
	if severalBend(s, x.Graph()) {
		return parts.Integrate(NoisyFunc(s.At), x)
	}
	return Apart(s).Moments(x, parts)
}

// Apart is a [Stack] whose maps are integrated one by one, each by its own closed form, and covary only through their
// slopes. That leaves out the covariance of their bends, which is small if all but one of them are.
type Apart []Map

// At implements Map.
func (s Apart) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return Stack(s).At(x) }

// Moments implements Analytic.
func (s Apart) Moments(x Gaussian, parts Integrator) Moments {
	all := parts.Integrate(first(s), x)
	for _, f := range s[1:] {
		y := parts.Integrate(f, x)
		all = Moments{join(all.Gaussian, y.Gaussian, x.between(all, y)), beside(all.Slope, y.Slope)}
	}
	return all
}

// Sum adds the outputs of maps.
type Sum []Map

// At implements Map.
func (s Sum) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	for _, f := range s {
		m, v := at(f, x)
		mean, variance = autodiff.Total(mean, m), autodiff.Total(variance, v)
	}
	return mean, variance
}

// Moments implements Analytic. There is no closed form unless all the maps but one are affine.
func (s Sum) Moments(x Gaussian, parts Integrator) Moments {
	if severalBend(s, x.Graph()) {
		return parts.Integrate(NoisyFunc(s.At), x)
	}
	sum := parts.Integrate(first(s), x)
	for _, f := range s[1:] {
		y := parts.Integrate(f, x)
		cross := x.between(sum, y)
		sum = Moments{Gaussian{sum.Mean.Add(y.Mean), sum.Cov.Add(y.Cov).Add(cross.Add(cross.T()))}, sum.Slope.Add(y.Slope)}
	}
	return sum
}

func first(maps []Map) Map {
	if len(maps) == 0 {
		autodiff.Failf("gauss: a sum or a stack needs at least one map")
	}
	return maps[0]
}

// severalBend reports whether more than one of the maps may be other than affine.
func severalBend(maps []Map, g *autodiff.Graph) bool {
	return len(slices.DeleteFunc(slices.Clone(maps), func(f Map) bool { return isAffine(f, g) })) > 1
}

// isAffine reports whether f is put together from [Affine], [Select] and [Constant] maps alone.
func isAffine(f Map, g *autodiff.Graph) bool {
	var parts []Map
	switch f := f.(type) {
	case Affine, Select, Constant:
	case Lazy:
		parts = []Map{f(g)}
	case Named:
		parts = []Map{f.Map}
	case Append:
		parts = []Map{f.Map}
	case Chain:
		parts = f
	case Stack:
		parts = f
	case Apart:
		parts = f
	case Sum:
		parts = f
	default:
		return false
	}
	for _, part := range parts {
		if !isAffine(part, g) {
			return false
		}
	}
	return true
}

// between returns the covariance of the parts of a and b that are linear in x.
func (x Gaussian) between(a, b Moments) autodiff.Expr {
	return a.Slope.T().MatMul(x.Cov).MatMul(b.Slope)
}

// Named gives a map a name, by which [Exact] and [autodiff.Program.Trace] report it.
type Named struct {
	Name string
	Map  Map
	// Outputs, unless it is zero, is how many numbers the map must give.
	Outputs int
}

// At implements Map.
func (n Named) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	defer x.Graph().Within(n.Name)()
	mean, variance = at(n.Map, x)
	n.check(mean)
	return mean, variance
}

// Moments implements Analytic.
func (n Named) Moments(x Gaussian, parts Integrator) Moments {
	defer x.Graph().Within(n.Name)()
	y := parts.Integrate(n.Map, x)
	n.check(y.Mean)
	return y
}

func (n Named) check(mean autodiff.Expr) {
	if n.Outputs != 0 && mean.Cols() != n.Outputs {
		autodiff.Failf("gauss: the %s gives %d numbers, and must give %d", n.Name, mean.Cols(), n.Outputs)
	}
}

// Lazy is a map that is put together in the graph where it is used, from that graph's constants and variables.
type Lazy func(g *autodiff.Graph) Map

// At implements Map.
func (l Lazy) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return at(l(x.Graph()), x) }

// Moments implements Analytic.
func (l Lazy) Moments(x Gaussian, parts Integrator) Moments { return parts.Integrate(l(x.Graph()), x) }
