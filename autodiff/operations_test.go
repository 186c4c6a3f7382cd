package autodiff_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
)

type expr = ad.Expr

func shape(batch, rows, cols int) ad.Shape { return ad.Shape{Batch: batch, Rows: rows, Cols: cols} }

// operationCase is a formula of arguments with the given shapes, and entries between 0.5 and 1.5.
type operationCase struct {
	shapes  []ad.Shape
	formula func(x ...expr) expr
}

func unary(f func(expr) expr) operationCase {
	return operationCase{[]ad.Shape{shape(2, 3, 3)}, func(x ...expr) expr { return f(x[0]) }}
}

func binary(a, b ad.Shape, f func(a, b expr) expr) operationCase {
	return operationCase{[]ad.Shape{a, b}, func(x ...expr) expr { return f(x[0], x[1]) }}
}

func definite(x expr) expr { return x.MatMul(x.T()).Add(x.Graph().Eye(x.Rows())) }

func deviance(x, b expr) expr { return definite(x).Deviance(b) }

func pairSum(x ...expr) expr {
	return ad.PairSum(definite(x[0]), x[1], x[2], x[3], x[4], x[5].Symmetric())
}

var pairSumShapes = []ad.Shape{shape(3, 2, 2), shape(1, 1, 2), shape(1, 5, 2), shape(2, 1, 2), shape(2, 1, 5), shape(2, 5, 5)}

// fusedPairSum holds the data constant, which is when the operation computes its own slopes.
func fusedPairSum(x ...expr) expr {
	for _, v := range randomVariables(7, pairSumShapes[2:]) {
		x = append(x, x[0].Graph().Const(v.Value))
	}
	return pairSum(x...)
}

// withConstants holds all arguments but the first constant, which is when a pointwise operation computes its own slopes.
func withConstants(c operationCase) operationCase {
	return operationCase{c.shapes[:1], func(x ...expr) expr {
		for _, v := range randomVariables(7, c.shapes[1:]) {
			x = append(x, x[0].Graph().Const(v.Value))
		}
		return c.formula(x...)
	}}
}

// bumps has 2 outputs of 3 inputs, and weights with the given number of rows.
func bumps(points, centers, weightRows int, root bool) operationCase {
	shapes := []ad.Shape{shape(1, points, 3), shape(1, centers, 3), shape(2, 1, 3), shape(2, 1, 1), shape(2, weightRows, centers)}
	if root {
		shapes = append(shapes, shape(2, centers, centers))
	}
	return operationCase{shapes, func(x ...expr) expr {
		var r expr
		if root {
			r = definite(x[5].Scale(0.1)).Cholesky().Scale(0.1)
		}
		sum, explained := ad.Bumps(x[0], x[1], x[2], x[3].Neg(), x[4].Shift(-1), r)
		return ad.Concat(ad.Cols, sum, explained)
	}}
}

// waves has 2 outputs, and 3 groups of which the last is short.
var waves = operationCase{
	[]ad.Shape{shape(1, 5, 3), shape(6, 3, 4), shape(6, 2, 4), shape(6, 2, 4)},
	func(x ...expr) expr { return ad.Waves(x[0], x[1], x[2], x[3]) },
}

func recurrence(x ...expr) expr {
	final, emitted := ad.Scan(4, x[:1], x[1:2], func(state, input []expr) (next, emit []expr) {
		moved := state[0].MatMul(x[2].Square()).Sin().Add(input[0])
		return []expr{moved}, []expr{moved.Square().Sum(), state[0]}
	})
	return ad.Concat(ad.Cols, final[0].Flat(), emitted[0].Flat(), emitted[1].Flat())
}

func operationCases() map[string]operationCase {
	square, tall, batch, row := shape(2, 3, 3), shape(1, 3, 2), shape(2, 3, 2), shape(1, 1, 2)
	factor := func(x expr) expr { return definite(x).Cholesky() }
	return map[string]operationCase{
		"add": binary(batch, row, expr.Add), "sub": binary(tall, batch, expr.Sub), "mul": binary(batch, shape(2, 3, 1), expr.Mul),
		"div": binary(row, batch, expr.Div), "max": binary(batch, tall, expr.Max), "min": binary(batch, tall, expr.Min),
		"pow": binary(batch, row, expr.Pow), "atan2": binary(batch, row, expr.Atan2), "scale": binary(batch, shape(1, 1, 1), expr.Mul),
		"exp": unary(expr.Exp), "log": unary(expr.Log), "sqrt": unary(expr.Sqrt), "sin": unary(expr.Sin), "cos": unary(expr.Cos),
		"tanh": unary(expr.Tanh), "normalcdf": unary(expr.NormalCDF), "std": unary(expr.Std),
		"abs":      unary(func(x expr) expr { return x.Shift(-1).Abs() }),
		"positive": unary(func(x expr) expr { return x.Shift(-1).Positive().Mul(x) }),
		"floor":    unary(func(x expr) expr { return x.Floor().Mul(x) }),

		"transpose": unary(expr.T), "flat": unary(expr.Flat), "trace": unary(expr.Trace),
		"diagonal": unary(func(x expr) expr { return x.Unstack().Diagonal() }),
		"sum": unary(func(x expr) expr {
			return x.Sum(ad.Batch).Mul(x.Sum(ad.Rows)).Mul(x.Mean(ad.Cols)).Add(x.Sum())
		}),
		"slice": unary(func(x expr) expr { return x.Slice(ad.Batch, 1, 2).Mul(x.Slice(ad.Rows, 1, 2)).Mul(x.Col(0)) }),
		"take":  unary(func(x expr) expr { return x.Take(ad.Rows, 2, 0, 2).Take(ad.Cols, 1, 1).Take(ad.Batch, 1, 0) }),
		"concat": unary(func(x expr) expr {
			wide := ad.Concat(ad.Cols, x, x.Col(1).Exp())
			return ad.Concat(ad.Batch, ad.Concat(ad.Rows, wide, wide.Sin()), ad.Concat(ad.Rows, wide, wide))
		}),

		"matmul":   binary(square, tall, expr.MatMul),
		"matmulT":  binary(tall, square, func(a, b expr) expr { return a.T().MatMul(b.T()).MatMul(b.T()).T().MatMul(a.T()) }),
		"sandwich": binary(square, batch, expr.Sandwich),
		"cholesky": unary(factor),
		"root":     binary(tall, row, func(a, b expr) expr { return a.Mul(b).MatMul(a.Mul(b).T()).Add(a.Graph().Eye(3)).Root() }),
		"singular root": unary(func(x expr) expr {
			return definite(x).Take(ad.Rows, 0, 0, 1).Take(ad.Cols, 0, 0, 1).Root()
		}),
		"inverse":      unary(func(x expr) expr { return definite(x).Inverse() }),
		"logdet":       unary(func(x expr) expr { return definite(x).LogDet() }),
		"inverselower": unary(func(x expr) expr { return factor(x).InverseLower() }),
		"solve":        binary(square, tall, func(a, b expr) expr { return definite(a).Solve(b) }),
		"solvelower":   binary(square, tall, func(a, b expr) expr { return factor(a).SolveLower(b) }),
		"solvelowerT":  binary(square, batch, func(a, b expr) expr { return factor(a).SolveLowerT(b) }),
		"mullower":     binary(square, batch, func(a, b expr) expr { return factor(a).MulLower(b) }),

		"deviance":            binary(shape(1, 3, 3), shape(1, 3, 1), deviance),
		"deviance of a batch": binary(square, shape(1, 3, 1), deviance),
		"gradient of a deviance": binary(shape(1, 3, 3), shape(1, 3, 1), func(a, b expr) expr {
			_, gradient := ad.Pullback(func(a expr) expr { return deviance(a, b) }, a, b.Sum())
			return gradient
		}),

		"bumps": bumps(4, 5, 1, false), "bumps with own weights": bumps(4, 5, 4, false), "bumps with a root": bumps(4, 5, 1, true),
		"fused bumps":                  withConstants(bumps(2, 5, 1, false)),
		"fused bumps with own weights": withConstants(bumps(63, 200, 63, false)),
		"fused bumps with a root":      withConstants(bumps(83, 21, 1, true)),
		"waves":                        waves,
		"fused waves":                  withConstants(waves),

		"unpack":    binary(shape(1, 1, 6), tall, func(p, a expr) expr { return p.Unpack().Sandwich(a).Pack() }),
		"mulpacked": binary(shape(1, 2, 5), shape(1, 1, 15), expr.MulPacked),
		"addouter":  binary(shape(1, 1, 15), shape(1, 2, 5), func(p, a expr) expr { return p.AddOuter(a.Mul(a.Col(0)), a) }),
		"replace":   binary(batch, row, func(x, v expr) expr { return x.Replace([]int{7, 2}, v) }),

		"pairsum":       {pairSumShapes, pairSum},
		"fused pairsum": {pairSumShapes[:2], fusedPairSum},
		"scan":          {[]ad.Shape{row, shape(4, 1, 2), shape(1, 2, 2)}, recurrence},
		"nested scan": binary(row, row, func(a, b expr) expr {
			final, _ := ad.Scan(2, []expr{a}, nil, func(outer, _ []expr) (next, emit []expr) {
				return ad.Scan(3, outer, nil, func(inner, _ []expr) (next, emit []expr) {
					return []expr{inner[0].Mul(b).Add(outer[0]).Sin()}, nil
				})
			})
			return final[0]
		}),
		"scan around a fused operation on a transpose": binary(row, shape(1, 3, 2), func(x, w expr) expr {
			final, _ := ad.Scan(2, []expr{x}, nil, func(state, _ []expr) (next, emit []expr) {
				amplitudes := w.Col(0).T()
				return []expr{state[0].Add(ad.Waves(state[0], w.T(), amplitudes, amplitudes))}, nil
			})
			return final[0]
		}),
		"jacobian": binary(row, shape(1, 2, 3), func(x, w expr) expr {
			value, jacobian := ad.Jacobian(func(x expr) expr { return x.MatMul(w).Sin().Mul(x.Sum()) }, x)
			return value.MatMul(jacobian)
		}),
	}
}

func randomVariables(seed uint64, shapes []ad.Shape) (variables []*ad.Variable) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i, s := range shapes {
		v := ad.NewVariable(string(rune('a'+i)), ad.Value{Shape: s, Data: make([]float64, s.Size())})
		for k := range v.Data {
			v.Data[k] = 0.5 + random.Float64()
		}
		variables = append(variables, v)
	}
	return variables
}

func (c operationCase) build() (formula func(*ad.Graph) expr, variables []*ad.Variable) {
	variables = randomVariables(1, c.shapes)
	return func(g *ad.Graph) expr { return c.formula(inputs(g, variables)...) }, variables
}

func inputs(g *ad.Graph, variables []*ad.Variable) (xs []expr) {
	for _, v := range variables {
		xs = append(xs, g.Var(v))
	}
	return xs
}

// withGradient returns a scalar made of the formula, followed by its whole gradient, as one row.
func withGradient(formula func(*ad.Graph) expr, variables []*ad.Variable) func(*ad.Graph) expr {
	return func(g *ad.Graph) expr {
		value, gradients := ad.ValueAndGrad(formula(g).Sin().Sum(), inputs(g, variables)...)
		for _, gradient := range gradients {
			value = ad.Concat(ad.Cols, value, gradient.Flat())
		}
		return value
	}
}

func TestEveryOperationHasAGradientCheck(t *testing.T) {
	var checked []string
	for _, c := range operationCases() {
		formula, _ := c.build()
		checked = append(checked, ad.OperationsIn(formula(ad.NewGraph()))...)
	}
	for _, name := range ad.Operations() {
		if !slices.Contains(checked, name) {
			t.Errorf("operation %q is in none of the cases", name)
		}
	}
}

func TestOperationGradients(t *testing.T) {
	for name, c := range operationCases() {
		t.Run(name, func(t *testing.T) {
			formula, variables := c.build()
			gradcheck.Test(t, formula, variables...)
			t.Run("second", func(t *testing.T) { gradcheck.Test(t, withGradient(formula, variables), variables...) })
		})
	}
}

func TestTapeMachineAgreesOnEveryOperation(t *testing.T) {
	for name, c := range operationCases() {
		t.Run(name, func(t *testing.T) {
			build := func(g *ad.Graph) []expr { return []expr{withGradient(c.build())(g)} }
			tape, err := ad.Interpret(build)
			if err != nil {
				t.Fatal(err)
			}
			program, err := ad.Compile(build)
			if err != nil {
				t.Fatal(err)
			}
			if allocations := testing.AllocsPerRun(2, program.Run); allocations != 0 {
				t.Errorf("a run allocates %v times", allocations)
			}
			reference.Near(t, "value and gradient", program.Outputs[0].Data, tape[0].Data, 1e-12)
		})
	}
}
