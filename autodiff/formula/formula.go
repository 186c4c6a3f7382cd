// Package formula turns text such as "x + 0.5*sin(theta)" into a differentiable graph.
//
// A formula is made of numbers, pi, the names of signals, the operators + - * / and ^ (or **), and the functions
// abs, acos, asin, atan, atan2, cos, cosh, exp, floor, log, max, min, sign, sin, sinh, sqrt, tan and tanh.
// Powers bind first and group from the right, so -x^2 is −(x²). A name that is not a plain word goes in backticks,
// unless it is the whole formula.
package formula

import (
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Formula is a function of named signals. It never changes, and may be built in any number of graphs.
type Formula struct {
	signals int
	build   func(x autodiff.Expr) autodiff.Expr // may return a scalar, for a constant
	series  *Series                             // nil if it has no such form
}

// Build returns the formula's value at each row of x, as a column. x has a column for each signal.
func (f *Formula) Build(x autodiff.Expr) autodiff.Expr {
	if x.Cols() != f.signals {
		autodiff.Failf("formula: got %d columns for %d signals", x.Cols(), f.signals)
	}
	return f.build(x).Broadcast(autodiff.Shape{Batch: x.Shape().Batch, Rows: x.Rows(), Cols: 1})
}

// Series returns the formula as a [Series], or nil if it has no such form. The caller must not change it.
func (f *Formula) Series() *Series { return f.series }

// Sin returns sin f.
func (f *Formula) Sin() *Formula { return f.then(autodiff.Expr.Sin, f.series.wave(-1i)) }

// Cos returns cos f.
func (f *Formula) Cos() *Formula { return f.then(autodiff.Expr.Cos, f.series.wave(1)) }

// Combine returns offset + Σ weightsᵢ·formulasᵢ, for one or more formulas of the same signals.
func Combine(offset float64, weights []float64, formulas ...*Formula) *Formula {
	sum := constant(formulas[0].signals, offset)
	for i, f := range formulas {
		if weights[i] != 0 {
			sum = sum.add(f.scale(weights[i]))
		}
	}
	return sum
}

func constant(signals int, value float64) *Formula {
	return &Formula{signals, func(x autodiff.Expr) autodiff.Expr { return x.Graph().Row(value) }, flat(signals, value)}
}

func signal(signals, i int) *Formula {
	series := flat(signals, 0)
	series.Slope[i] = 1
	return &Formula{signals, func(x autodiff.Expr) autodiff.Expr { return x.Col(i) }, series}
}

func (f *Formula) then(op func(autodiff.Expr) autodiff.Expr, series *Series) *Formula {
	operand := f.build // and not f, which would keep every part's series in memory
	return &Formula{f.signals, func(x autodiff.Expr) autodiff.Expr { return op(operand(x)) }, series}
}

func (f *Formula) with(g *Formula, op func(a, b autodiff.Expr) autodiff.Expr, series *Series) *Formula {
	left, right := f.build, g.build
	return &Formula{f.signals, func(x autodiff.Expr) autodiff.Expr { return op(left(x), right(x)) }, series}
}

func (f *Formula) scale(c float64) *Formula {
	return f.then(func(y autodiff.Expr) autodiff.Expr { return y.Scale(c) }, f.series.scale(c))
}

func (f *Formula) add(g *Formula) *Formula {
	return f.with(g, autodiff.Expr.Add, f.series.add(g.series))
}

func (f *Formula) sub(g *Formula) *Formula {
	return f.with(g, autodiff.Expr.Sub, f.series.add(g.series.scale(-1)))
}

func (f *Formula) mul(g *Formula) *Formula {
	return f.with(g, autodiff.Expr.Mul, f.series.mul(g.series))
}

func (f *Formula) div(g *Formula) *Formula {
	if g.series.isConstant() {
		return f.with(g, autodiff.Expr.Div, f.series.scale(1/g.series.Constant))
	}
	return f.with(g, autodiff.Expr.Div, nil)
}

func (f *Formula) pow(g *Formula) *Formula {
	if !g.series.isConstant() {
		return f.with(g, autodiff.Expr.Pow, nil)
	}
	if g.series.Constant == 0 {
		return constant(f.signals, 1)
	}
	return f.with(g, autodiff.Expr.Pow, f.series.pow(g.series.Constant))
}

func allConstant(formulas []*Formula) bool {
	return !slices.ContainsFunc(formulas, func(f *Formula) bool { return !f.series.isConstant() })
}
