package autodiff

import (
	"math"

	"github.com/gopilco/pilco/internal/vec"
)

// Add returns x + y.
func (x *Node) Add(y Expr) Expr { return addRule.stretched(x, y) }

// Sub returns x − y.
func (x *Node) Sub(y Expr) Expr { return subRule.stretched(x, y) }

// Mul returns the elementwise product of x and y.
func (x *Node) Mul(y Expr) Expr {
	if x != nil && y != nil && x.shape != y.shape {
		switch scalar {
		case y.shape:
			return scaleRule.of(x, y)
		case x.shape:
			return scaleRule.of(y, x)
		}
	}
	return mulRule.stretched(x, y)
}

// Div returns the elementwise quotient of x and y.
func (x *Node) Div(y Expr) Expr { return divRule.stretched(x, y) }

// Max returns the greater of x and y in each entry. At a tie the gradient goes to y.
func (x *Node) Max(y Expr) Expr { return maxRule.stretched(x, y) }

// Min returns the lesser of x and y in each entry. At a tie the gradient goes to y.
func (x *Node) Min(y Expr) Expr { return x.Neg().Max(y.Neg()).Neg() }

// Pow returns xʸ. A constant whole power is a product, which is quicker and has derivatives of every order at zero.
func (x *Node) Pow(y Expr) Expr {
	if x != nil && y != nil && y.constant && y.shape == scalar {
		switch n := y.leaf.Data[0]; {
		case n == 1:
			return x
		case n < 1 || n > 1024:
		case math.Mod(n, 2) == 0:
			return x.Square().Pow(x.graph.Row(n / 2))
		case math.Mod(n, 2) == 1:
			return x.Pow(x.graph.Row(n - 1)).Mul(x)
		}
	}
	return powRule.stretched(x, y)
}

// Atan2 returns the angle of the point (y, x): x is the sine and y the cosine, up to a positive factor.
func (x *Node) Atan2(y Expr) Expr { return atan2Rule.stretched(x, y) }

// Scale returns c·x.
func (x *Node) Scale(c float64) Expr {
	if c == 1 {
		return x
	}
	return x.Mul(x.graph.Row(c))
}

// Shift returns x + c.
func (x *Node) Shift(c float64) Expr { return x.Add(x.graph.Row(c)) }

// Neg returns −x.
func (x *Node) Neg() Expr { return x.Scale(-1) }

// Reciprocal returns 1/x in each entry.
func (x *Node) Reciprocal() Expr { return x.graph.Row(1).Div(x) }

// Square returns x² in each entry.
func (x *Node) Square() Expr { return x.Mul(x) }

// Abs returns |x|.
func (x *Node) Abs() Expr { return x.Max(x.Neg()) }

// Sign returns −1, 0 or 1 in each entry. Its gradient is zero.
func (x *Node) Sign() Expr { return x.Positive().Sub(x.Neg().Positive()) }

// Exp returns eˣ.
func (x *Node) Exp() Expr { return expRule.of(x) }

// Log returns the natural logarithm of x.
func (x *Node) Log() Expr { return logRule.of(x) }

// Sqrt returns √x.
func (x *Node) Sqrt() Expr { return sqrtRule.of(x) }

// Std returns the root of a variance. One that is zero, or negative by rounding, gives a finite value and gradient.
func (x *Node) Std() Expr { return x.Max(x.graph.Row(1e-100)).Sqrt() }

// Sin returns sin x.
func (x *Node) Sin() Expr { return sinRule.of(x) }

// Cos returns cos x.
func (x *Node) Cos() Expr { return cosRule.of(x) }

// Tanh returns tanh x.
func (x *Node) Tanh() Expr { return tanhRule.of(x) }

// NormalCDF returns Φ(x), the standard normal distribution function.
func (x *Node) NormalCDF() Expr { return normalCDFRule.of(x) }

// NormalPDF returns φ(x), the standard normal density.
func (x *Node) NormalPDF() Expr { return x.Square().Scale(-0.5).Exp().Scale(1 / math.Sqrt(2*math.Pi)) }

// Positive returns 1 where x > 0 and 0 elsewhere. Its gradient is zero.
func (x *Node) Positive() Expr { return positiveRule.of(x) }

// Floor returns the greatest integer that is at most x. Its gradient is zero.
func (x *Node) Floor() Expr { return floorRule.of(x) }

// Total returns the sum of the terms that are not nil, or nil if there are none.
func Total(terms ...Expr) (sum Expr) {
	for _, term := range terms {
		if sum == nil {
			sum = term
		} else if term != nil {
			sum = sum.Add(term)
		}
	}
	return sum
}

func (r *rule) stretched(x, y Expr) Expr {
	if x == nil || y == nil || x.shape == y.shape {
		return r.of(x, y) // which refuses nil
	}
	both := Shape{max(x.Shape().Batch, y.Shape().Batch), max(x.Rows(), y.Rows()), max(x.Cols(), y.Cols())}
	require(stretches(x.Shape(), both) && stretches(y.Shape(), both), "%s cannot combine a %v and a %v value", r.name, x.Shape(), y.Shape())
	return r.of(x.Broadcast(both), y.Broadcast(both))
}

var (
	addRule, subRule, mulRule, divRule   = new(rule), new(rule), new(rule), new(rule)
	scaleRule, maxRule, powRule          = new(rule), new(rule), new(rule)
	expRule, logRule, sqrtRule, tanhRule = new(rule), new(rule), new(rule), new(rule)
	sinRule, cosRule, atan2Rule          = new(rule), new(rule), new(rule)
	normalCDFRule                        = new(rule)
	positiveRule, floorRule              = new(rule), new(rule)
)

// In the gradient rules, y is the result and g its gradient.
func init() {
	addRule.arithmetic("add", func(r *vec.Runs) func() { return r.Add },
		func(_, _, _, g Expr) (Expr, Expr) { return g, g })
	subRule.arithmetic("sub", func(r *vec.Runs) func() { return r.Sub },
		func(_, _, _, g Expr) (Expr, Expr) { return g, g.Neg() })
	mulRule.arithmetic("mul", func(r *vec.Runs) func() { return r.Mul },
		func(a, b, _, g Expr) (Expr, Expr) { return g.Mul(b), g.Mul(a) })
	divRule.arithmetic("div", func(r *vec.Runs) func() { return r.Div },
		func(_, b, y, g Expr) (Expr, Expr) { return g.Div(b), g.Div(b).Mul(y).Neg() })
	maxRule.arithmetic("max", func(r *vec.Runs) func() { return r.Max }, func(a, b, _, g Expr) (Expr, Expr) {
		first := g.Mul(a.Sub(b).Positive())
		return first, g.Sub(first)
	})
	powRule.binary("pow", math.Pow, func(a, b, y, g Expr) (Expr, Expr) {
		return g.Mul(b.Mul(a.Pow(b.Shift(-1)))), g.Mul(y.Mul(a.Log()))
	})
	atan2Rule.binary("atan2", math.Atan2, func(a, b, _, g Expr) (Expr, Expr) {
		scaled := g.Div(a.Square().Add(b.Square()))
		return scaled.Mul(b), scaled.Mul(a).Neg()
	})

	expRule.unary("exp", vec.Exp, func(_, y Expr) Expr { return y })
	logRule.unary("log", entrywise(math.Log), func(x, _ Expr) Expr { return x.Reciprocal() })
	sqrtRule.unary("sqrt", vec.Sqrt, func(_, y Expr) Expr { return y.graph.Row(0.5).Div(y) })
	sinRule.unary("sin", vec.Sin, func(x, _ Expr) Expr { return x.Cos() })
	cosRule.unary("cos", vec.Cos, func(x, _ Expr) Expr { return x.Sin().Neg() })
	tanhRule.unary("tanh", vec.Tanh, func(_, y Expr) Expr { return y.graph.Row(1).Sub(y.Square()) })
	normalCDFRule.unary("normalcdf", entrywise(func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }),
		func(x, _ Expr) Expr { return x.NormalPDF() })
	positiveRule.unary("positive", vec.Positive, nil)
	floorRule.unary("floor", entrywise(math.Floor), nil)

	scaleRule.define(rule{
		name: "scale", arity: 2, inPlace: true,
		infer: func(_ operation, args []Shape) Shape {
			require(args[1] == scalar, "scale got a %v factor", args[1])
			return args[0]
		},
		bind: func(c *call) func() {
			// The result shares the factor's buffer only if it has one entry.
			return c.chunks(func(from, to int) func() {
				out, x, factor := c.out[from:to], c.in[0][from:to], &c.in[1][0]
				return func() { vec.Scale(out, x, *factor) }
			}, 1)
		},
		gradient: func(y, g Expr, i int) Expr { return g.Mul(y.args[1-i]) },
	})
}

// unary defines a function of each entry by its kernel and its derivative, which is nil for a step function.
func (r *rule) unary(name string, kernel func(dst, x []float64), derivative func(x, y Expr) Expr) {
	r.define(rule{
		name: name, arity: 1, infer: sameShape, inPlace: true,
		bind: func(c *call) func() {
			return c.chunks(func(from, to int) func() {
				out, x := c.out[from:to], c.in[0][from:to]
				return func() { kernel(out, x) }
			}, 1)
		},
		gradient: func(y, g Expr, _ int) Expr { return g.Mul(derivative(y.args[0], y)) },
		opaque:   func(operation, int) bool { return derivative == nil },
	})
}

// binaryGradients returns the gradients for a and b, given the result y and its gradient g.
type binaryGradients func(a, b, y, g Expr) (Expr, Expr)

// arithmetic defines a function of two entries that has a vector kernel.
func (r *rule) arithmetic(name string, onRuns func(*vec.Runs) func(), gradients binaryGradients) {
	r.binary(name, nil, gradients)
	r.onRuns, r.bind = onRuns, func(c *call) func() { return c.bindBinary(whole(c.args[0]), whole(c.args[1])) }
}

// binary defines any function of two entries.
func (r *rule) binary(name string, f func(a, b float64) float64, gradients binaryGradients) {
	r.define(rule{
		name: name, arity: 2, infer: sameShape, inPlace: true,
		bind: func(c *call) func() {
			return c.chunks(func(from, to int) func() {
				return func() {
					for i := from; i < to; i++ {
						c.out[i] = f(c.in[0][i], c.in[1][i])
					}
				}
			}, 1)
		},
		gradient: func(y, g Expr, i int) Expr {
			ga, gb := gradients(y.args[0], y.args[1], y, g)
			return []Expr{ga, gb}[i]
		},
	})
}

func sameShape(op operation, args []Shape) Shape {
	if args[0] != args[len(args)-1] {
		refuse("%s got a %v and a %v value", op.name, args[0], args[len(args)-1])
	}
	return args[0]
}

// chunk is about how many entries of an elementwise operation make a task for a core.
const chunk = 1 << 14

// chunks returns an elementwise kernel, given that for a range of the result. If it is long, the cores share it
// in multiples of unit.
func (c *call) chunks(kernel func(from, to int) func(), unit int) func() {
	if len(c.out) < 2*chunk {
		return kernel(0, len(c.out))
	}
	var parts []func()
	for from, size := 0, max(chunk/unit, 1)*unit; from < len(c.out); from += size {
		parts = append(parts, kernel(from, min(from+size, len(c.out))))
	}
	return c.each(len(parts), chunk, func(_ *vec.Work, i int) { parts[i]() })
}

func entrywise(f func(float64) float64) func(dst, x []float64) {
	return func(dst, x []float64) {
		for i := range dst {
			dst[i] = f(x[i])
		}
	}
}
