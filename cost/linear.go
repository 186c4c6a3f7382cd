package cost

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Linear is c(x) = Slope·(x − Target). A nil Target is zeros and a nil Slope is ones, so the zero value makes
// a formula its own cost.
type Linear struct{ Target, Slope []float64 }

// At implements gauss.Map.
func (c Linear) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return asMap(c, x.Cols()).At(x) }

// Moments implements gauss.Analytic.
func (c Linear) Moments(x gauss.Gaussian, _ gauss.Integrator) gauss.Moments {
	return closedForm.Integrate(asMap(c, x.Dim()), x)
}

func (c Linear) form(inputs int) (form, *Error) {
	target, err := vector("target", c.Target, inputs, 0)
	if err != nil {
		return form{}, err
	}
	slope, err := vector("slope", c.Slope, inputs, 1)
	if err != nil {
		return form{}, err
	}
	return form{target, mat.NewDense(inputs, 1, slope), line{}}, nil
}

// line is the identity.
type line struct{ gauss.Chain }
