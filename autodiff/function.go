package autodiff

import "slices"

// sorted lists the nodes that outputs need, each after its arguments. It does not look behind the nodes in stop.
func sorted(outputs, stop []Expr) []Expr {
	return sortedBy(func(x Expr) []Expr { return x.args }, outputs, stop)
}

// sortedBy is sorted, for nodes that need others than their arguments.
func sortedBy(needs func(x Expr) []Expr, outputs, stop []Expr) (order []Expr) {
	seen := map[*Graph][]bool{}
	see := func(x Expr) (before bool) {
		require(x != nil, "a formula is nil")
		marks := seen[x.graph]
		if marks == nil {
			marks = make([]bool, x.graph.count+1)
			seen[x.graph] = marks
		}
		before, marks[x.id] = marks[x.id], true
		return before
	}
	for _, x := range stop {
		see(x)
	}
	var visit func(x Expr)
	visit = func(x Expr) {
		if see(x) {
			return
		}
		for _, arg := range needs(x) {
			visit(arg)
		}
		order = append(order, x)
	}
	for _, y := range outputs {
		visit(y)
	}
	return order
}

func setOf(xs []Expr) map[Expr]bool {
	set := make(map[Expr]bool, len(xs))
	for _, x := range xs {
		set[x] = true
	}
	return set
}

// function is a piece of a graph, from its inputs to its outputs, that can be applied in any graph.
type function struct{ inputs, outputs []Expr }

func (f *function) apply(args ...Expr) []Expr {
	given := make(map[Expr]Expr, len(args))
	for i, input := range f.inputs {
		given[input] = args[i]
	}
	return args[0].graph.replay(f.outputs, given, nil)
}

// replay builds outputs again in g, with the given nodes replaced, and records in given what became of the others.
// If rewrite is not nil, it may replace each new node, knowing the old one that it copies.
func (g *Graph) replay(outputs []Expr, given map[Expr]Expr, rewrite func(old, copied Expr) Expr) []Expr {
	if given == nil {
		given = map[Expr]Expr{}
	}
	var visit func(x Expr) Expr
	visit = func(x Expr) Expr {
		if y, ok := given[x]; ok {
			return y
		}
		args := mapped(x.args, visit)
		if x.scope != "" && x.scope != g.scope {
			defer g.Within(x.scope)()
		}
		var y Expr
		switch {
		case x.graph == g && slices.Equal(args, x.args):
			y = x
		case x.rule != nil:
			y = x.apply(args...)
		case x.constant:
			y = g.Const(x.leaf.Value)
		default:
			require(x.leaf != nil, "a value from inside a function was used outside it")
			y = g.Var(x.leaf)
		}
		if rewrite != nil && x.rule != nil {
			y = rewrite(x, y)
		}
		given[x] = y
		return y
	}
	return mapped(outputs, visit)
}

// capture returns outputs as a function of the parameters followed by the captured nodes: those that
// the parameters do not affect, which can therefore be computed once, outside the function.
func capture(parameters, outputs []Expr) (f *function, captured []Expr) {
	inside, taken := setOf(parameters), map[Expr]bool{}
	take := func(xs []Expr) {
		for _, x := range xs {
			if !inside[x] && !taken[x] {
				taken[x], captured = true, append(captured, x)
			}
		}
	}
	for _, x := range sorted(outputs, parameters) {
		if slices.ContainsFunc(x.args, func(arg Expr) bool { return inside[arg] }) {
			inside[x] = true
			take(x.args)
		}
	}
	take(outputs)
	return &function{slices.Concat(parameters, captured), outputs}, captured
}

// expanded returns the same formulas in basic operations alone.
func expanded(outputs []Expr) []Expr {
	done := map[Expr]Expr{}
	var expand func(_, x Expr) Expr
	expand = func(_, x Expr) Expr {
		if x.expand == nil {
			return x
		}
		for _, arg := range x.args {
			done[arg] = arg
		}
		return x.graph.replay([]Expr{x.expand(x)}, done, expand)[0]
	}
	return outputs[0].graph.replay(outputs, done, expand)
}
