package autodiff

import (
	"encoding/binary"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"
)

// Graph is a Gorgonia expression graph in which equal formulas are one node.
type Graph struct {
	exprs *gorgonia.ExprGraph
	known map[identity]Expr
	count int
	scope string
}

// identity is what makes two nodes the same. Gorgonia's own test is a 32-bit hash, which collides.
type identity struct {
	rule     *rule
	body     *function
	variable *Variable
	data     *float64
	text     string
}

// Node is one value in a Graph.
type Node struct {
	operation
	args     []Expr
	shape    Shape
	graph    *Graph
	id       int
	scope    string
	leaf     *Variable // the numbers of a variable or a constant
	constant bool
	fixed    bool           // it depends on constants and slow variables alone
	native   *gorgonia.Node // nil until Gorgonia needs it
}

// Expr is a formula, given by its last node.
type Expr = *Node

// NewGraph returns an empty graph.
func NewGraph() *Graph { return &Graph{exprs: gorgonia.NewGraph(), known: map[identity]Expr{}} }

// Graph returns the graph that x belongs to.
func (x *Node) Graph() *Graph { return x.graph }

// Shape returns the shape of x.
func (x *Node) Shape() Shape { return x.shape }

// Rows returns the number of rows of x.
func (x *Node) Rows() int { return x.shape.Rows }

// Cols returns the number of columns of x.
func (x *Node) Cols() int { return x.shape.Cols }

// Var returns the input that reads v.
func (g *Graph) Var(v *Variable) Expr {
	require(v != nil, "a variable is nil; give every hyperparameter and parameter a value")
	return g.shared(identity{variable: v}, func() Expr { return g.input(v.Shape, v) })
}

// Const returns a constant. It keeps v.Data, which must not change afterwards.
func (g *Graph) Const(v Value) Expr {
	const small = 64
	id, text := identity{}, appendInts(make([]byte, 0, 64), v.dims())
	if len(v.Data) > small {
		id.data = &v.Data[0]
	} else {
		for _, entry := range v.Data {
			text = binary.LittleEndian.AppendUint64(text, math.Float64bits(entry))
		}
	}
	id.text = string(text)
	return g.shared(id, func() Expr {
		x := g.input(v.Shape, &Variable{Name: "constant", Value: v, Slow: true})
		x.constant = true
		return x
	})
}

// Row returns a constant row vector or, given one entry, a scalar.
func (g *Graph) Row(entries ...float64) Expr { return g.Const(Row(entries...)) }

// Fill returns a constant with the same number in every entry.
func (g *Graph) Fill(s Shape, entry float64) Expr { return g.Row(entry).Broadcast(s) }

// Eye returns the n×n identity matrix.
func (g *Graph) Eye(n int) Expr { return g.Fill(Shape{1, 1, n}, 1).Diagonal() }

// Within names the part of the formula that is built until leave is called. [Program.Trace] reports the name.
//
//	defer g.Within("policy")()
func (g *Graph) Within(name string) (leave func()) {
	outer := g.scope
	g.scope = name
	return func() { g.scope = outer }
}

// Scope returns the name last given to Within.
func (g *Graph) Scope() string { return g.scope }

func (g *Graph) shared(id identity, create func() Expr) Expr {
	x, ok := g.known[id]
	if !ok {
		x = create()
		g.known[id] = x
	}
	return x
}

func (g *Graph) node(s Shape) Expr {
	if min(s.Batch, s.Rows, s.Cols) <= 0 {
		refuse("a value of shape %v is empty", s)
	}
	if float64(s.Batch)*float64(s.Rows)*float64(s.Cols) > maxEntries {
		refuse("a value of shape %v %s", s, tooLarge)
	}
	g.count++
	return &Node{shape: s, graph: g, id: g.count, scope: g.scope}
}

// maxEntries bounds one value, and all the buffers of one program together.
const (
	maxEntries = 1 << 29
	tooLarge   = "needs more than the 4 GiB of memory allowed; use fewer steps, points or parameters"
)

// input returns a new leaf. With no variable it is a placeholder, which stands for the argument of a function.
func (g *Graph) input(s Shape, v *Variable) Expr {
	x := g.node(s)
	if v != nil {
		require(len(v.Data) == s.Size(), "%s has %d numbers for the shape %v", v.Name, len(v.Data), s)
	}
	x.leaf, x.fixed = v, v != nil && v.Slow
	return x
}

func (g *Graph) placeholder(s Shape) Expr { return g.input(s, nil) }

func (g *Graph) placeholders(like []Expr) []Expr {
	return mapped(like, func(x Expr) Expr { return g.placeholder(x.shape) })
}

// apply returns the node for an operation on args.
func (op operation) apply(args ...Expr) Expr {
	if len(args) == 0 || op.arity != variadic && op.arity != len(args) {
		refuse("%s got %d arguments", op.name, len(args))
	}
	text := appendInts(make([]byte, 0, 64), op.attr)
	for _, arg := range args {
		if arg == nil {
			refuse("%s got a nil argument", op.name)
		} else if arg.graph != args[0].graph {
			refuse("%s got arguments from different graphs", op.name)
		}
		text = binary.AppendVarint(text, int64(arg.id))
	}
	g := args[0].graph
	return g.shared(identity{rule: op.rule, body: op.body, text: string(text)}, func() Expr {
		x := g.node(op.infer(op, mapped(args, Expr.Shape)))
		x.operation, x.args, x.fixed = op, args, true
		for _, arg := range args {
			x.fixed = x.fixed && arg.fixed
		}
		return x
	})
}

func appendInts(text []byte, ints []int) []byte {
	text = binary.AppendVarint(text, int64(len(ints)))
	for _, i := range ints {
		text = binary.AppendVarint(text, int64(i))
	}
	return text
}

func mapped[From, To any](xs []From, f func(From) To) []To {
	ys := make([]To, len(xs))
	for i, x := range xs {
		ys[i] = f(x)
	}
	return ys
}

// Error is the panic that reports a formula which cannot be built.
type Error struct{ Err error }

func (e Error) Error() string { return e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// Failf abandons the formula that is being built, by panicking with an [Error].
func Failf(format string, args ...any) { panic(Error{fmt.Errorf(format, args...)}) }

func refuse(format string, args ...any) { Failf("autodiff: "+format, args...) }

// require allocates its arguments even if all is well, so the checks that every node passes call refuse themselves.
func require(ok bool, format string, args ...any) {
	if !ok {
		refuse(format, args...)
	}
}

// Try calls build, and returns the [Error] that it panics with, if any.
func Try(build func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Error:
			err = cause.Err
		default:
			panic(cause)
		}
	}()
	build()
	return nil
}
