// Package kernel holds the covariance functions of Gaussian processes, as differentiable graphs.
//
// Hyperparameters are stored as logarithms, in the units of the data. One that is nil is unset:
// Adapt gives it a value that suits the data, so the zero value of a kernel is a template for fitting.
package kernel

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Kernel is a covariance function.
type Kernel interface {
	// Cov returns the matrix k(xᵢ, zⱼ) for the rows of x and z. Given batches, it returns a batch.
	Cov(x, z autodiff.Expr) autodiff.Expr
	// Adapt returns a copy with variables of its own, ready to be fitted to data of the given scales.
	Adapt(s Scales) (Kernel, []Hyperparameter)
}

// Scales describes the size of some data. Starts and bounds follow from it, which makes fitting independent of units.
type Scales struct {
	Center, Spread []float64 // the mean and the standard deviation of each input
	Output         float64   // the root mean square of the target
}

// Hyperparameter is a row of logarithms that fitting keeps within a factor of typical values.
type Hyperparameter struct {
	*autodiff.Variable
	Typical []float64
	Factor  float64
	// Lengths says that larger values mean a smoother function.
	Lengths bool
}

// NewHyperparameter returns a copy of a variable or, if it is nil, one that starts at the typical values.
// A variable with one entry gives the start for all.
func NewHyperparameter(name string, from *autodiff.Variable, factor float64, typical ...float64) Hyperparameter {
	v := Logs(name, typical...)
	if from != nil {
		if len(from.Data) != 1 && len(from.Data) != len(typical) {
			autodiff.Failf("kernel: %s has %d entries, and the data need %d", name, len(from.Data), len(typical))
		}
		copy(v.Data, slices.Repeat(from.Data, len(typical)/len(from.Data)))
	}
	return Hyperparameter{Variable: v, Typical: slices.Clone(typical), Factor: factor}
}

// Logs returns a variable that holds the logarithms of the values.
func Logs(name string, values ...float64) *autodiff.Variable {
	v := autodiff.NewVariable(name, autodiff.Row(values...))
	for i, value := range values {
		v.Data[i] = math.Log(value)
	}
	return v
}

// Variance returns the column k(xᵢ, xᵢ), without forming the rest of the matrix.
func Variance(k Kernel, x autodiff.Expr) autodiff.Expr {
	return k.Cov(x.Unstack(), x.Unstack()).Stack()
}
