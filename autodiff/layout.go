package autodiff

import (
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

// Reshape returns the entries of x, in order, in another shape.
func (x *Node) Reshape(s Shape) Expr {
	if s == x.shape {
		return x
	}
	return reshapeRule.with(s.dims()...).apply(x)
}

// Flat returns the entries of x as one row.
func (x *Node) Flat() Expr { return x.Reshape(Shape{1, 1, x.shape.Size()}) }

// Unstack returns the rows of a matrix as a batch of row vectors.
func (x *Node) Unstack() Expr { return x.Reshape(Shape{x.shape.Batch * x.Rows(), 1, x.Cols()}) }

// Stack returns the matrices of a batch one above the other.
func (x *Node) Stack() Expr { return x.Reshape(Shape{1, x.shape.Batch * x.Rows(), x.Cols()}) }

// T returns the transpose of each matrix.
func (x *Node) T() Expr {
	switch {
	case x.rule == transposeRule:
		return x.args[0]
	case x.Rows() == 1 || x.Cols() == 1:
		return x.Reshape(Shape{x.shape.Batch, x.Cols(), x.Rows()})
	}
	return transposeRule.of(x)
}

// Broadcast repeats x along its axes of length 1, to fill a shape.
func (x *Node) Broadcast(s Shape) Expr {
	if s == x.shape {
		return x
	}
	return broadcastRule.with(s.dims()...).apply(x)
}

// Sum adds the entries along the given axes, which keep a length of 1. With no axes it adds them all.
func (x *Node) Sum(axes ...Axis) Expr {
	if len(axes) == 0 {
		return x.Flat().Sum(Cols)
	}
	s := x.shape
	for _, axis := range axes {
		s = s.with(axis, 1)
	}
	return x.sumTo(s)
}

// Mean averages the entries along the given axes. With no axes it averages them all.
func (x *Node) Mean(axes ...Axis) Expr {
	sum := x.Sum(axes...)
	return sum.Scale(float64(sum.shape.Size()) / float64(x.shape.Size()))
}

// sumTo undoes a broadcast from s, by adding.
func (x *Node) sumTo(s Shape) Expr {
	for axis, length := range s.dims() {
		if length != x.shape.dims()[axis] {
			x = sumRule.with(axis).apply(x)
		}
	}
	return x
}

// Slice returns the positions from ≤ i < to along an axis.
func (x *Node) Slice(axis Axis, from, to int) Expr {
	if from == 0 && x.shape.with(axis, to) == x.shape {
		return x
	}
	return sliceRule.with(int(axis), from, to).apply(x)
}

// Col returns column j.
func (x *Node) Col(j int) Expr { return x.Slice(Cols, j, j+1) }

// Take returns the given positions along an axis, in order. They may repeat.
func (x *Node) Take(axis Axis, positions ...int) Expr {
	if len(positions) > 0 && slices.Equal(positions, sequence(positions[0], 1, len(positions))) {
		return x.Slice(axis, positions[0], positions[0]+len(positions))
	}
	return takeRule.with(append([]int{int(axis)}, positions...)...).apply(x)
}

// put undoes Take: it adds position i of x to positions[i] of an axis of zeros.
func (x *Node) put(axis Axis, length int, positions []int) Expr {
	return putRule.with(append([]int{int(axis), length}, positions...)...).apply(x)
}

// Diag returns the diagonal of each square matrix, as a row.
func (x *Node) Diag() Expr {
	n := x.Rows()
	require(x.Cols() == n, "a %v matrix has no diagonal", x.shape)
	return x.Reshape(Shape{x.shape.Batch, 1, n * n}).Take(Cols, sequence(0, n+1, n)...)
}

// Diagonal returns the diagonal matrix made from each row vector.
func (x *Node) Diagonal() Expr {
	n := x.Cols()
	require(x.Rows() == 1, "a diagonal matrix is made from a row, not from a %v value", x.shape)
	return x.put(Cols, n*n, sequence(0, n+1, n)).Reshape(Shape{x.shape.Batch, n, n})
}

// Concat joins the parts that are not nil along an axis.
func Concat(axis Axis, parts ...Expr) Expr {
	parts = slices.DeleteFunc(slices.Clone(parts), func(x Expr) bool { return x == nil })
	if len(parts) == 1 {
		return parts[0]
	}
	return concatRule.with(int(axis)).apply(parts...)
}

func sequence(first, step, count int) []int {
	values := make([]int, count)
	for i := range values {
		values[i] = first + i*step
	}
	return values
}

func stretches(from, to Shape) bool {
	return slices.EqualFunc(from.dims(), to.dims(), func(a, b int) bool { return a == b || a == 1 })
}

// axis returns the axis that an operation works along, which is its first attribute.
func (op operation) axis() Axis {
	if len(op.attr) == 0 || op.attr[0] < 0 || op.attr[0] > int(Cols) {
		refuse("%s needs an axis", op.name)
	}
	return Axis(op.attr[0])
}

func requirePositions(positions []int, length int) {
	for _, p := range positions {
		if p < 0 || p >= length {
			refuse("position %d is outside an axis of length %d", p, length)
		}
	}
}

var (
	reshapeRule, transposeRule, broadcastRule, sumRule = new(rule), new(rule), new(rule), new(rule)
	sliceRule, concatRule, takeRule, putRule           = new(rule), new(rule), new(rule), new(rule)
)

func init() {
	reshapeRule.define(rule{
		name: "reshape", arity: 1, attrs: 3, moves: true,
		infer: func(op operation, args []Shape) Shape {
			require(shapeOf(op.attr).Size() == args[0].Size(), "cannot reshape %v to %v", args[0], shapeOf(op.attr))
			return shapeOf(op.attr)
		},
		view:     func(Expr) (int, bool) { return 0, true },
		bind:     func(c *call) func() { return func() { copy(c.out, c.in[0]) } },
		gradient: func(y, g Expr, _ int) Expr { return g.Reshape(y.args[0].shape) },
	})
	transposeRule.define(rule{
		name: "transpose", arity: 1, moves: true,
		infer: func(_ operation, args []Shape) Shape { return Shape{args[0].Batch, args[0].Cols, args[0].Rows} },
		bind: func(c *call) func() {
			out, x := c.results(), c.matrices(0)
			return c.each(len(out), len(out[0]), func(_ *vec.Work, b int) { vec.Transpose(out[b], x[b], c.Cols(), c.Rows()) })
		},
		gradient: func(_, g Expr, _ int) Expr { return g.T() },
	})
	broadcastRule.define(rule{
		name: "broadcast", arity: 1, attrs: 3, moves: true,
		infer: func(op operation, args []Shape) Shape {
			require(stretches(args[0], shapeOf(op.attr)), "cannot stretch %v to %v", args[0], shapeOf(op.attr))
			return shapeOf(op.attr)
		},
		bind:     bindBroadcast,
		operand:  func(y Expr) operand { return operand{source: y.args[0], route: stretching(y.shape, y.args[0].shape)} },
		gradient: func(_, g Expr, _ int) Expr { return g },
	})
	sumRule.define(rule{
		name: "sum", arity: 1, attrs: 1,
		infer:    func(op operation, args []Shape) Shape { return args[0].with(op.axis(), 1) },
		bind:     bindSum,
		gradient: func(y, g Expr, _ int) Expr { return g.Broadcast(y.args[0].shape) },
	})
	sliceRule.define(rule{
		name: "slice", arity: 1, attrs: 3, moves: true,
		infer: func(op operation, args []Shape) Shape {
			_, length, _ := args[0].around(op.axis())
			requirePositions([]int{op.attr[1], op.attr[2] - 1}, length)
			return args[0].with(op.axis(), op.attr[2]-op.attr[1])
		},
		view: func(y Expr) (int, bool) {
			outer, _, inner := y.shape.around(y.axis())
			return y.attr[1] * inner, outer == 1
		},
		bind: bindSlice,
		operand: func(y Expr) operand {
			return operand{source: y.args[0], route: shifted(y.shape, y.axis(), y.args[0].shape.length(y.axis()), y.attr[1])}
		},
		gradient: func(y, g Expr, _ int) Expr {
			margin := func(length int) Expr {
				if length == 0 {
					return nil
				}
				return g.graph.Fill(g.shape.with(y.axis(), length), 0)
			}
			_, length, _ := y.args[0].shape.around(y.axis())
			return Concat(y.axis(), margin(y.attr[1]), g, margin(length-y.attr[2]))
		},
	})
	concatRule.define(rule{
		name: "concat", arity: variadic, attrs: 1, moves: true,
		infer: func(op operation, args []Shape) Shape {
			total := 0
			for _, s := range args {
				require(s.with(op.axis(), 1) == args[0].with(op.axis(), 1), "cannot join a %v and a %v value", args[0], s)
				total += s.length(op.axis())
			}
			return args[0].with(op.axis(), total)
		},
		bind: bindConcat, operand: padding,
		gradient: func(y, g Expr, i int) Expr {
			from := 0
			for _, part := range y.args[:i] {
				from += part.shape.length(y.axis())
			}
			return g.Slice(y.axis(), from, from+y.args[i].shape.length(y.axis()))
		},
	})
	takeRule.define(rule{
		name: "take", arity: 1, attrs: variadic, moves: true,
		infer: func(op operation, args []Shape) Shape {
			length := args[0].length(op.axis())
			requirePositions(op.attr[1:], length)
			return args[0].with(op.axis(), len(op.attr)-1)
		},
		bind: bindTake,
		operand: func(y Expr) operand {
			return operand{source: y.args[0], route: listed(y.shape, y.axis(), y.args[0].shape.length(y.axis()), y.attr[1:])}
		},
		gradient: func(y, g Expr, _ int) Expr {
			return g.put(y.axis(), y.args[0].shape.length(y.axis()), y.attr[1:])
		},
	})
	putRule.define(rule{
		name: "put", arity: 1, attrs: variadic,
		infer: func(op operation, args []Shape) Shape {
			require(len(op.attr)-2 == args[0].length(op.axis()), "put needs one position for each that it moves")
			requirePositions(op.attr[2:], op.attr[1])
			return args[0].with(op.axis(), op.attr[1])
		},
		bind: bindPut,
		operand: func(y Expr) operand {
			return operand{y.args[0], listed(y.args[0].shape, y.axis(), y.attr[1], y.attr[2:]), true}
		},
		gradient: func(y, g Expr, _ int) Expr { return g.Take(y.axis(), y.attr[2:]...) },
	})
}
