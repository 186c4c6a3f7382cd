package kernel

import (
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Func is a kernel made of one function, which does the work of [Kernel.Cov]. Write it for inputs and outputs of
// size 1: fitting turns it into a [Scaled]. To fit it in the data's own units, wrap it in [Fixed].
type Func func(x, z autodiff.Expr) autodiff.Expr

// Cov implements Kernel.
func (f Func) Cov(x, z autodiff.Expr) autodiff.Expr {
	k := f(x, z)
	want := autodiff.Shape{Batch: max(x.Shape().Batch, z.Shape().Batch), Rows: x.Rows(), Cols: z.Rows()}
	if k == nil || k.Shape() != want {
		autodiff.Failf("kernel: given %v and %v points, a kernel's function must return a %v value", x.Shape(), z.Shape(), want)
	}
	return k
}

// Adapt gives the function a variance and lengthscales to fit.
func (f Func) Adapt(s Scales) (Kernel, []Hyperparameter) { return Scaled{Func: f}.Adapt(s) }

// scaled returns σ² f((x − center)/ℓ, (z − center)/ℓ), with the σ and ℓ of sizes.
func (f Func) scaled(sizes SE, center []float64, x, z autodiff.Expr) autodiff.Expr {
	inverse := perInput(sizes.LogLengthscales, x).Reciprocal()
	return f.Cov(centered(x, center).Mul(inverse), centered(z, center).Mul(inverse)).Mul(x.Graph().Var(sizes.LogStd).Scale(2).Exp())
}

// Scaled is σ² Func((x − Center)/ℓ, (z − Center)/ℓ). A nil Center is the origin, and Adapt moves it to the data's mean.
type Scaled struct {
	Func                    Func
	LogStd, LogLengthscales *autodiff.Variable
	Center                  []float64
}

// Cov implements Kernel.
func (k Scaled) Cov(x, z autodiff.Expr) autodiff.Expr {
	return k.Func.scaled(SE{k.LogStd, k.LogLengthscales}, k.Center, x, z)
}

// Adapt is as for [SE].
func (k Scaled) Adapt(s Scales) (Kernel, []Hyperparameter) {
	sizes, bounded := SE{k.LogStd, k.LogLengthscales}.Adapt(s)
	return Scaled{k.Func, sizes.(SE).LogStd, sizes.(SE).LogLengthscales, s.centerOr(k.Center)}, bounded
}

// Fixed is a kernel that fitting leaves as it is.
type Fixed struct{ Kernel }

// Adapt implements Kernel.
func (k Fixed) Adapt(Scales) (Kernel, []Hyperparameter) { return k.Kernel, nil }

// SquaredDistances returns ‖xᵢ − zⱼ‖² for the rows of x and z. Rounding can leave an entry just below zero.
func SquaredDistances(x, z autodiff.Expr) autodiff.Expr {
	center := x.Mean(autodiff.Rows) // keeps the terms from cancelling far from the origin
	x, z = x.Sub(center), z.Sub(center)
	return x.Scale(-2).MatMul(z.T()).Add(x.Square().Sum(autodiff.Cols)).Add(z.Square().Sum(autodiff.Cols).T())
}

// perInput returns the values of a row of logarithms, which has one entry for all inputs or one for each.
func perInput(logs *autodiff.Variable, x autodiff.Expr) autodiff.Expr {
	values := x.Graph().Var(logs).Exp()
	if values.Cols() != 1 && values.Cols() != x.Cols() {
		autodiff.Failf("kernel: %s has %d entries, and there are %d inputs", logs.Name, values.Cols(), x.Cols())
	}
	return values.Broadcast(autodiff.Shape{Batch: 1, Rows: 1, Cols: x.Cols()})
}

func centered(x autodiff.Expr, center []float64) autodiff.Expr {
	if center == nil {
		return x
	}
	if len(center) != x.Cols() {
		autodiff.Failf("kernel: the centre has %d entries, and there are %d inputs", len(center), x.Cols())
	}
	return x.Sub(x.Graph().Row(center...))
}

// centerOr returns the given centre or, if it is nil, that of the data.
func (s Scales) centerOr(given []float64) []float64 {
	if given == nil {
		given = s.Center
	}
	return slices.Clone(given)
}

// each returns a value for every input, from its spread.
func (s Scales) each(value func(spread float64) float64) []float64 {
	values := make([]float64, len(s.Spread))
	for i, spread := range s.Spread {
		values[i] = value(spread)
	}
	return values
}
