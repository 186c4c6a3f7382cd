package cost

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Hinge is a soft limit on one input. It is 0 between its bounds, and rises in a straight line beyond them:
//
//	c(x) = Slope·(max(0, Lower − x) + max(0, x − Upper))
//
// Slope must be positive. An infinite bound drops its side.
type Hinge struct{ Slope, Lower, Upper float64 }

// At implements gauss.Map.
func (c Hinge) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return asMap(c, x.Cols()).At(x) }

// Moments implements gauss.Analytic.
func (c Hinge) Moments(x gauss.Gaussian, _ gauss.Integrator) gauss.Moments {
	return closedForm.Integrate(asMap(c, x.Dim()), x)
}

func (c Hinge) form(inputs int) (form, *Error) {
	switch {
	case inputs != 1:
		return form{}, invalid("of", whole, "a hinge takes one formula, not %d; give each a term of its own", inputs)
	case !(c.Slope > 0) || !isFinite(c.Slope):
		return form{}, invalid("slope", whole, "is %v; give a positive, finite number", c.Slope)
	case !(c.Lower < math.Inf(1)):
		return form{}, invalid("lower", whole, "is %v; give a number, or minus infinity for no bound", c.Lower)
	case !(c.Upper > math.Inf(-1)):
		return form{}, invalid("upper", whole, "is %v; give a number, or infinity for no bound", c.Upper)
	case c.Lower > c.Upper:
		return form{}, invalid("lower", whole, "is %v, above the upper bound %v; lower it, or raise that", c.Lower, c.Upper)
	}
	var sides ramps
	for _, side := range []ramp{{-1, c.Lower}, {1, c.Upper}} {
		if isFinite(side.bound) {
			sides = append(sides, ramp{side.direction, c.Slope * side.bound})
		}
	}
	if sides == nil {
		return form{}, invalid("upper", whole, "neither bound is finite; give a lower or an upper bound")
	}
	return form{[]float64{0}, mat.NewDense(1, 1, []float64{c.Slope}), sides}, nil
}

// ramp is max(0, direction·(u − bound)).
type ramp struct{ direction, bound float64 }

func (r ramp) excess(u autodiff.Expr) autodiff.Expr { return u.Shift(-r.bound).Scale(r.direction) }

// ramps is a sum of ramps, of which at most one is positive at any point.
type ramps []ramp

func (rs ramps) At(u autodiff.Expr) (mean, variance autodiff.Expr) {
	for _, r := range rs {
		mean = autodiff.Total(mean, r.excess(u).Max(u.Graph().Row(0)))
	}
	return mean, nil
}

// Moments adds, for each ramp r with a mean excess d, and with Φ and φ taken at d/σ:
//
//	E[r] = dΦ + σφ    E[r²] = d E[r] + σ²Φ
func (rs ramps) Moments(u gauss.Gaussian, _ gauss.Integrator) gauss.Moments {
	var mean, second, slope autodiff.Expr
	std := u.Cov.Std()
	for _, r := range rs {
		d := r.excess(u.Mean)
		z := d.Div(std)
		beyond := z.NormalCDF()
		first := d.Mul(beyond).Add(std.Mul(z.NormalPDF()))
		mean = autodiff.Total(mean, first)
		second = autodiff.Total(second, d.Mul(first), u.Cov.Mul(beyond))
		slope = autodiff.Total(slope, beyond.Scale(r.direction))
	}
	return moments(mean, second.Sub(mean.Square()), slope)
}
