package autodiff

import (
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
)

// ValueAndGrad returns a scalar y and its gradient for each of wrt, which are variables. [Pullback] gives a
// gradient for any other formula.
// Use the value returned in place of y: it shares its work with the gradients.
// The results are formulas like any other, and can be differentiated again.
func ValueAndGrad(y Expr, wrt ...Expr) (value Expr, gradients []Expr) {
	require(y != nil, "a formula is nil")
	require(y.shape == scalar, "only a scalar has a gradient, not a %v value", y.shape)
	for i, x := range wrt {
		require(x != nil && x.rule == nil && !x.constant && x.graph == y.graph,
			"gradient %d is not for a variable of the formula's graph; use Pullback for a part of a formula", i)
	}
	values, gradients := pullback([]Expr{y}, []Expr{y.graph.Row(1)}, wrt)
	return values[0], gradients
}

// Pullback returns f(x), and the gradient for x of Σ weights∘f(x) with the weights held constant.
// The weights are stretched to the shape of f(x).
func Pullback(f func(x Expr) Expr, x, weights Expr) (value, gradient Expr) {
	at := x.graph.placeholder(x.shape)
	y := f(at)
	values, gradients := pullback([]Expr{y}, []Expr{weights.Broadcast(y.shape)}, []Expr{at})
	results := x.graph.replay([]Expr{values[0], gradients[0]}, map[Expr]Expr{at: x}, nil)
	return results[0], results[1]
}

// Jacobian returns f(x), and the matrix with ∂fᵢ/∂xⱼ in row i and column j, counting entries by rows.
// It takes one backward pass for each entry of f(x).
func Jacobian(f func(x Expr) Expr, x Expr) (value, jacobian Expr) {
	g := x.graph
	at := g.placeholder(x.shape)
	y := f(at)
	seed := g.placeholder(y.shape)
	values, gradients := pullback([]Expr{y}, []Expr{seed}, []Expr{at})
	units, rows := g.Eye(y.shape.Size()), make([]Expr, y.shape.Size())
	for i := range rows {
		unit := units.Slice(Rows, i, i+1).Reshape(y.shape)
		rows[i] = g.replay(gradients, map[Expr]Expr{at: x, seed: unit}, nil)[0].Flat()
	}
	return g.replay(values, map[Expr]Expr{at: x}, nil)[0], Concat(Rows, rows...)
}

// pullback returns ys, and for each of wrt the gradient of Σₖ seedₖ·yₖ.
func pullback(ys, seeds, wrt []Expr) (values, gradients []Expr) {
	ys = withoutUnusedRoots(ys, wrt)
	g, active := ys[0].graph, activity(ys, wrt)
	// A formula among wrt gets a stand-in, or an expansion could look through it, as MatMul does through a transpose.
	standIns, originals := identities(wrt), map[Expr]Expr{}
	wrt = mapped(wrt, func(x Expr) Expr {
		if standIns[x].rule != nil {
			standIns[x] = g.placeholder(x.shape)
		}
		originals[standIns[x]] = x
		return standIns[x]
	})
	values = g.replay(ys, standIns, func(old, x Expr) Expr {
		if !active[old] || x.expand == nil {
			return x
		}
		if x.linearize != nil {
			if y := x.linearize(x, mapped(old.args, func(arg Expr) bool { return active[arg] })); y != nil {
				return y
			}
		}
		return x.expand(x)
	})
	for attempt := 0; gradients == nil; attempt++ {
		gradients = backpropagate(values, seeds, wrt, attempt)
	}
	results := g.replay(slices.Concat(values, gradients), originals, func(_, x Expr) Expr {
		if x.rule == customRule {
			return x.args[0]
		}
		return x
	})
	return results[:len(ys)], results[len(ys):]
}

func identities(xs []Expr) map[Expr]Expr {
	same := make(map[Expr]Expr, len(xs))
	for _, x := range xs {
		same[x] = x
	}
	return same
}

// activity returns the nodes that lie on a differentiable path from wrt to ys.
func activity(ys, wrt []Expr) map[Expr]bool {
	order, varies := sorted(ys, wrt), setOf(wrt)
	for _, x := range order {
		for i, arg := range x.args {
			if varies[arg] && x.flows(i) {
				varies[x] = true
			}
		}
	}
	active := make(map[Expr]bool, len(varies))
	for _, y := range ys {
		active[y] = varies[y]
	}
	for _, x := range slices.Backward(order) {
		for i, arg := range x.args {
			if active[x] && varies[arg] && x.flows(i) {
				active[arg] = true
			}
		}
	}
	return active
}

// backward is one run of gorgonia.Backpropagate. Gorgonia caches derivatives on its nodes and so is right only
// once for each graph: the run takes place on a copy.
type backward struct {
	copy     *Graph
	active   map[Expr]bool
	nodes    map[*gorgonia.Node]Expr // the terms handed to Gorgonia
	terms    map[Expr][]Expr         // the same, by the node whose gradient they add to
	collided bool
}

// backpropagate returns the gradients, or nil if a hash collision spoiled this attempt.
func backpropagate(ys, seeds, wrt []Expr, attempt int) []Expr {
	b := &backward{copy: NewGraph(), active: map[Expr]bool{}, nodes: map[*gorgonia.Node]Expr{}, terms: map[Expr][]Expr{}}
	b.copy.count = attempt // other names give other hashes
	active, copies, originals := activity(ys, wrt), map[Expr]Expr{}, map[Expr]Expr{}
	record := func(x, copied Expr) { copies[x], originals[copied], b.active[copied] = copied, x, active[x] }
	copyOf := func(x Expr) Expr {
		if copies[x] == nil {
			record(x, b.copy.placeholder(x.shape))
		}
		return copies[x]
	}
	for _, x := range sorted(ys, wrt) {
		if active[x] {
			copied := x.apply(mapped(x.args, copyOf)...)
			copied.scope, copied.Gorgonia().Op().(*nativeOp).pass = x.scope, b
			record(x, copied)
		}
	}

	// Gorgonia counts a repeated output once, so its seeds are summed beforehand.
	var outputs []Expr
	seedOf := map[Expr]Expr{}
	for k, y := range ys {
		if active[y] {
			if seedOf[y] == nil {
				outputs = append(outputs, y)
			}
			seedOf[y] = Total(seedOf[y], seeds[k])
		}
	}
	outputSeeds := mapped(outputs, func(y Expr) *gorgonia.Node {
		seed := b.copy.placeholder(y.shape)
		originals[seed] = seedOf[y]
		return b.hand(copyOf(y), seed)
	})

	g := ys[0].graph
	gradients := mapped(wrt, func(x Expr) Expr { return g.Fill(x.shape, 0) })
	used := slices.DeleteFunc(slices.Clone(wrt), func(x Expr) bool { return !active[x] })
	if len(used) == 0 {
		return gradients
	}
	sums, err := gorgonia.Backpropagate(natives(mapped(outputs, copyOf)), outputSeeds, natives(mapped(used, copyOf)))
	require(err == nil, "%v", err)
	for i, x := range wrt {
		if k := slices.Index(used, x); k >= 0 {
			gradients[i] = g.replay([]Expr{b.adopt(copies[x], sums[k])}, originals, nil)[0]
		}
	}
	if b.collided {
		return nil
	}
	return gradients
}

// through applies y's gradient rule for the wanted arguments.
func (b *backward) through(y Expr, sum *gorgonia.Node, wanted []bool) gorgonia.Nodes {
	const prefix = "gradient of "
	defer b.copy.Within(prefix + strings.TrimPrefix(strings.TrimSpace(y.scope+" "+y.name), prefix))()
	g, terms := b.adopt(y, sum), make(gorgonia.Nodes, len(y.args))
	for i, arg := range y.args {
		if wanted[i] {
			terms[i] = b.hand(arg, y.gradient(y, g, i).sumTo(arg.shape))
		}
	}
	return terms
}

// hand gives Gorgonia one term of x's gradient.
func (b *backward) hand(x, term Expr) *gorgonia.Node {
	b.nodes[term.Gorgonia()], b.terms[x] = term, append(b.terms[x], term)
	return term.Gorgonia()
}

// adopt turns x's gradient, which Gorgonia sums with stock Add nodes, into a formula.
// Gorgonia merges two such nodes if their hashes collide, which shows as a wrong list of terms.
func (b *backward) adopt(x Expr, sum *gorgonia.Node) Expr {
	var flatten func(n *gorgonia.Node) []Expr
	flatten = func(n *gorgonia.Node) []Expr {
		if term, ok := b.nodes[n]; ok {
			return []Expr{term}
		}
		return slices.Concat(mapped(children(n), flatten)...)
	}
	terms := flatten(sum)
	b.collided = b.collided || !slices.Equal(terms, b.terms[x])
	return Total(terms...)
}

func children(n *gorgonia.Node) (nodes []*gorgonia.Node) {
	for from := n.Graph().From(n.ID()); from.Next(); {
		nodes = append(nodes, from.Node().(*gorgonia.Node))
	}
	return nodes
}

// customRule marks a value whose gradient is a given function. It exists only during differentiation.
// Its arguments are the value, the attr[0] nodes that it has a gradient for, and what that function captured.
var customRule = &rule{
	name: "fused", arity: variadic, attrs: 1,
	infer:  func(_ operation, args []Shape) Shape { return args[0] },
	opaque: func(op operation, i int) bool { return i == 0 || i > op.attr[0] },
	gradient: func(y, g Expr, i int) Expr {
		one := function{y.body.inputs, y.body.outputs[i-1 : i]}
		return one.apply(append([]Expr{g}, y.args[1+y.attr[0]:]...)...)[0]
	},
}

// withGradient returns value, with the gradients for wrt that rule derives from the gradient for the value.
func withGradient(value Expr, wrt []Expr, rule func(g Expr) []Expr) Expr {
	seed := value.graph.placeholder(value.shape)
	body, captured := capture([]Expr{seed}, rule(seed))
	return operation{customRule, []int{len(wrt)}, body}.apply(slices.Concat([]Expr{value}, wrt, captured)...)
}
