package autodiff

import (
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Stock returns the formula that f builds from Gorgonia's own operations. Each argument reaches f as a float64
// matrix in a scratch graph. The result may be a matrix, a scalar, or a vector, which becomes a column.
//
// The nodes are translated into this package's operations, so they run and differentiate like any others.
// An operation that has no translation, or whose gradient Gorgonia gets wrong, is refused by name.
// An input that f makes must have a value and a name of its own, and is taken as a constant:
// to learn a value, pass it as an argument. f is called more than once, and must build the same nodes each time.
func Stock(f func(args ...*gorgonia.Node) (*gorgonia.Node, error), args ...Expr) Expr {
	require(f != nil && len(args) > 0 && !slices.Contains(args, nil), "Stock needs a function and at least one argument")
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Error:
			panic(cause)
		default: // Gorgonia panics on some misuse, and so does gorgonia.Must
			Failf("autodiff: Stock: %v", cause)
		}
	}()
	// Gorgonia merges two nodes if their 32-bit hashes collide. Other names for the arguments give other hashes,
	// so a formula that comes out twice is sound.
	const attempts = 3
	var seen []Expr
	t := translator{graph: args[0].graph, constants: map[string]Expr{}}
	for attempt := range attempts {
		y := t.run(f, args, attempt)
		if slices.Contains(seen, y) {
			return y
		}
		seen = append(seen, y)
	}
	Failf("autodiff: Stock: the function builds other nodes on each call; draw random values outside it")
	return nil
}

// translator turns Gorgonia's nodes into formulas.
type translator struct {
	graph     *Graph
	constants map[string]Expr // by their entries, so that every attempt finds the same nodes
	scratch   *gorgonia.ExprGraph
	done      map[*gorgonia.Node]Expr
}

func (t *translator) run(f func(...*gorgonia.Node) (*gorgonia.Node, error), args []Expr, attempt int) Expr {
	t.scratch, t.done = gorgonia.NewGraph(), map[*gorgonia.Node]Expr{}
	inputs := make([]*gorgonia.Node, len(args))
	for i, x := range args {
		require(x.shape.Batch == 1, "Stock takes matrices, but argument %d is %v; Stack it first", i, x.shape)
		inputs[i] = gorgonia.NewMatrix(t.scratch, tensor.Float64, gorgonia.WithShape(x.Rows(), x.Cols()),
			gorgonia.WithName(fmt.Sprintf("argument %d.%d", i, attempt)))
		t.done[inputs[i]] = x
	}
	y, err := f(inputs...)
	if err != nil {
		Failf("autodiff: Stock: %w", err)
	}
	require(y != nil, "Stock: the function returned no node")
	return t.translate(y)
}

func (t *translator) translate(n *gorgonia.Node) Expr {
	if t.done[n] != nil {
		return t.done[n]
	}
	require(n.Graph() == nil || n.Graph() == t.scratch,
		"Stock: %s belongs to another graph; build on the arguments, in args[0].Graph()", n.Name())
	require(n.Dtype() == tensor.Float64,
		"Stock: %s holds %v; use float64, and set retSame in a comparison", n.Name(), n.Dtype())
	var y Expr
	switch kindOf(n.Op()) {
	case "<nil>":
		require(n.Value() != nil, "Stock: the input %s has no value; give it one, or pass it as an argument", n.Name())
		require(!strings.HasPrefix(n.Name(), "%!"), // how Name prints an input that has none
			"Stock: an input of shape %v has no name, and Gorgonia merges such inputs; name it with WithName", n.Shape())
		y = t.constant(n.Value())
	case "constantScalar", "constantTensor":
		const printedInFull = 8 // Gorgonia tells constants apart by their print, which skips the middle of a longer axis
		require(slices.Max(stockShape(n).dims()) <= printedInFull,
			"Stock: Gorgonia confuses large constants such as this one of shape %v; pass it as an argument, or make it a named input",
			n.Shape())
		y = t.constant(n.Value())
	case "sizeOp":
		y = t.constant(sizeOf(n))
	default:
		y = stockOperation(n)(mapped(children(n), t.translate))
	}
	t.done[n] = y.Reshape(stockShape(n))
	return t.done[n]
}

func (t *translator) constant(v gorgonia.Value) Expr {
	entries := entriesOf(v)
	key := fmt.Sprint(entries)
	if t.constants[key] == nil {
		t.constants[key] = t.graph.Row(entries...)
	}
	return t.constants[key]
}

// kindOf returns the name of an operation's type, which Gorgonia does not export.
func kindOf(op gorgonia.Op) string {
	return strings.TrimPrefix(strings.TrimPrefix(fmt.Sprintf("%T", op), "*"), "gorgonia.")
}

// stockShape returns the shape of a node's translation. A vector is a column.
func stockShape(n *gorgonia.Node) Shape {
	require(n.Dims() <= 3, "Stock: %s has %d axes; use at most 3", n.Name(), n.Dims())
	s := scalar
	for axis, length := range n.Shape() {
		s = s.with(stockAxis(n, axis), length)
	}
	return s
}

// stockAxis returns what becomes of one of a node's axes.
func stockAxis(n *gorgonia.Node, axis int) Axis { return Axis(axis + flag(n.Dims() < 3)) }

// entriesOf returns a copy of a value's entries by rows, however it stores them.
func entriesOf(v gorgonia.Value) []float64 {
	if entry, ok := v.Data().(float64); ok {
		return []float64{entry}
	}
	shape := v.Shape()
	entries, at := make([]float64, shape.TotalSize()), make([]int, len(shape))
	for i := range entries {
		for axis, rest := len(shape)-1, i; axis >= 0; axis-- {
			at[axis], rest = rest%shape[axis], rest/shape[axis]
		}
		entry, err := v.(tensor.Tensor).At(at...)
		require(err == nil, "Stock: %v", err)
		entries[i] = entry.(float64)
	}
	return entries
}

// moved translates an operation that only moves entries. Running it on numbered entries shows where each goes.
func moved(n *gorgonia.Node, args []Expr) Expr {
	values, count := make([]gorgonia.Value, len(args)), 0
	for i, child := range children(n) {
		if values[i] = numbered(child, count); kindOf(n.Op()) == "repeatOp" && i == 1 {
			values[i], args = sizeOf(child), args[:1]
		}
		count += child.Shape().TotalSize()
	}
	positions := mapped(entriesOf(do(n, values...)), func(entry float64) int { return int(entry) })
	return Concat(Cols, mapped(args, Expr.Flat)...).Take(Cols, positions...)
}

// numbered returns a value in the shape of n, whose entries count up from first.
func numbered(n *gorgonia.Node, first int) gorgonia.Value {
	if n.Dims() == 0 {
		return gorgonia.NewF64(float64(first))
	}
	entries := mapped(sequence(first, 1, n.Shape().TotalSize()), func(i int) float64 { return float64(i) })
	return tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(entries))
}

// sizeOf returns the value of a node made by gorgonia.SizeOf.
func sizeOf(n *gorgonia.Node) gorgonia.Value { return do(n, numbered(children(n)[0], 0)) }

func do(n *gorgonia.Node, values ...gorgonia.Value) gorgonia.Value {
	result, err := n.Op().Do(values...)
	require(err == nil, "Stock: %v: %v", n.Op(), err)
	return result
}
