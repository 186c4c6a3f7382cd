package autodiff

import (
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

// Waves evaluates sums of F sinusoids at the P rows of x. For each of E outputs it returns, as a P×E matrix,
//
//	Σ aⱼ sin(x·ωⱼ) + bⱼ cos(x·ωⱼ)
//
// The points come in G groups of S rows, of which the last may be short. A group shares its frequencies, and each point
// has amplitudes of its own. The shapes are omega: EG×D×F, and a and b: EG×S×F, with one output's groups together.
// The gradient for x comes with the value.
func Waves(x, omega, a, b Expr) Expr { return wavesRule.with(0).apply(x, omega, a, b).T() }

var wavesRule = new(rule)

func init() { wavesRule.pointwise("waves", wavesOutputs, wavesFormula, bindWaves) }

func groupsOf(x, amplitudes Shape) int { return (x.Rows + amplitudes.Rows - 1) / amplitudes.Rows }

func wavesOutputs(args []Shape) int {
	x, groups := args[0], groupsOf(args[0], args[2])
	outputs := max(args[1].Batch/groups, 1)
	amplitudes := args[2].with(Batch, outputs*groups)
	want := []Shape{x, amplitudes.with(Rows, x.Cols), amplitudes, amplitudes}
	require(slices.Equal(args, want), "waves got the shapes %v, and needs %v", args, want)
	return outputs
}

func wavesFormula(x Expr, data []Expr) (values, slopes Expr) {
	omega, a, b := data[0], data[1], data[2]
	groups := groupsOf(x.shape, a.shape)
	padded := Shape{a.shape.Batch / groups, groups * a.Rows(), x.Cols()}
	points := x.put(Rows, padded.Rows, sequence(0, 1, x.Rows())).Broadcast(padded).Reshape(a.shape.with(Cols, x.Cols()))
	phases := points.MatMul(omega)
	sums := a.Mul(phases.Sin()).Add(b.Mul(phases.Cos())).Sum(Cols)
	rises := a.Mul(phases.Cos()).Sub(b.Mul(phases.Sin())).MatMul(omega.T())
	return sums.Reshape(Shape{1, padded.Batch, padded.Rows}).Slice(Cols, 0, x.Rows()), rises.Reshape(padded).Slice(Rows, 0, x.Rows()).T()
}

func bindWaves(c *call) func() {
	d, size, waves := c.args[0].Cols(), c.args[2].Rows(), c.args[2].Cols()
	groups, ones := groupsOf(c.args[0].shape, c.args[2].shape), slices.Repeat([]float64{1}, waves)
	return c.blocks(c.Rows(), size, 4*waves+d, 0, waves*(2*d+60), func(t block) {
		group := t.output*groups + t.first/size
		omega, a, b := t.matrix(1, group), t.matrix(2, group), t.matrix(3, group)
		sin, cos, first, second, slopes := t.take(waves), t.take(waves), t.take(waves), t.take(waves), t.take(d)
		t.MatMul(cos, t.x(), omega, t.points, d, waves, false, false)
		vec.SinCos(sin, cos, cos)
		vec.Mul(first, a, sin)
		vec.Mul(second, b, cos)
		vec.Add(first, first, second)
		t.MatMul(t.result(0, t.output), ones, first, 1, waves, t.points, false, true)
		if t.attr[0] == 0 {
			return
		}
		vec.Mul(first, a, cos)
		vec.Mul(second, b, sin)
		vec.Sub(first, first, second)
		t.MatMul(slopes, omega, first, d, waves, t.points, false, true)
		for k := range d {
			copy(t.result(1+k, t.output), slopes[k*t.points:])
		}
	})
}
