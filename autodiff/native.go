package autodiff

import (
	"fmt"
	"hash"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Gorgonia returns the node in Gorgonia's graph, for inspection. [Stock] builds on it with Gorgonia's operations.
func (x *Node) Gorgonia() *gorgonia.Node {
	// Gorgonia searches all its nodes to add one, so each is added only when it is asked for.
	switch {
	case x.native != nil:
	case x.rule == nil:
		x.native = nativeInput(x)
	default:
		x.native = nativeApply(x)
	}
	return x.native
}

// nativeInput adds a leaf to Gorgonia's graph. Gorgonia merges inputs that share a name, so each gets its own.
func nativeInput(x Expr) *gorgonia.Node {
	name, options := "argument", []gorgonia.NodeConsOpt{gorgonia.WithShape(x.shape.dims()...)}
	if x.leaf != nil {
		name, options = x.leaf.Name, append(options, gorgonia.WithValue(x.leaf.Tensor()))
	}
	options = append(options, gorgonia.WithName(fmt.Sprintf("%s#%d", name, x.id)))
	return gorgonia.NewTensor(x.graph.exprs, tensor.Float64, 3, options...)
}

func nativeApply(x Expr) *gorgonia.Node {
	n, err := gorgonia.ApplyOp(&nativeOp{node: x}, natives(x.args)...)
	require(err == nil, "%s: %v", x.name, err)
	return n
}

func natives(xs []Expr) gorgonia.Nodes { return mapped(xs, Expr.Gorgonia) }

// nativeOp presents a node's operation to Gorgonia.
type nativeOp struct {
	node Expr
	pass *backward // set while Gorgonia differentiates the graph
}

var _ gorgonia.SDOp = (*nativeOp)(nil)

func (o *nativeOp) String() string       { return o.node.name }
func (o *nativeOp) Arity() int           { return len(o.node.args) }
func (o *nativeOp) ReturnsPtr() bool     { return false }
func (o *nativeOp) CallsExtern() bool    { return false }
func (o *nativeOp) OverwritesInput() int { return -1 }

// Hashcode is unique in the graph, which keeps Gorgonia from merging different nodes.
func (o *nativeOp) Hashcode() uint32      { return uint32(o.node.id) }
func (o *nativeOp) WriteHash(h hash.Hash) { _, _ = h.Write(appendInts(nil, []int{o.node.id})) }

// Type returns a fresh value on each call, because Gorgonia puts it into a pool.
func (o *nativeOp) Type() hm.Type {
	batch := hm.Type(gorgonia.TensorType{Dims: 3, Of: tensor.Float64})
	return hm.NewFnType(slices.Repeat([]hm.Type{batch}, o.Arity()+1)...)
}

func (o *nativeOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return o.node.shape.dims(), nil
}

// Do lets Gorgonia's own machines run the operation.
func (o *nativeOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	result := zeros(o.node.shape)
	o.node.bind(&call{Node: o.node, out: result.Data, in: mapped(values, numbers), work: newWork()})()
	return result.Tensor(), nil
}

func numbers(v gorgonia.Value) []float64 { return v.(*tensor.Dense).Float64s() }

func (o *nativeOp) DiffWRT(inputs int) []bool {
	wanted := make([]bool, inputs)
	for i, arg := range o.node.args {
		wanted[i] = o.pass != nil && o.node.flows(i) && o.pass.active[arg]
	}
	return wanted
}

func (o *nativeOp) SymDiff(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	return o.pass.through(o.node, grad, o.DiffWRT(o.Arity())), nil
}

// Interpret evaluates formulas on Gorgonia's own tape machine, with scans unrolled and fused operations expanded.
// It is slow, and serves as a check on [Compile].
func Interpret(build func(g *Graph) []Expr) (values []Value, err error) {
	g := NewGraph()
	var outputs []Expr
	if err := Try(func() { outputs = g.replay(expanded(build(NewGraph())), nil, nil) }); err != nil {
		return nil, err
	}
	results := make([]gorgonia.Value, len(outputs))
	for i, y := range outputs {
		gorgonia.Read(y.Gorgonia(), &results[i])
	}
	machine := gorgonia.NewTapeMachine(g.exprs)
	defer func() { _ = machine.Close() }()
	if err := machine.RunAll(); err != nil {
		return nil, err
	}
	for i, y := range outputs {
		values = append(values, Value{y.shape, numbers(results[i])})
	}
	return values, nil
}
