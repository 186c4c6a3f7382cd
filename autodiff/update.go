package autodiff

import "slices"

// Assignment gives a variable its next value.
type Assignment struct {
	To    *Variable
	Value Expr
}

// Update is a program that changes its own variables, in two stages. Run computes the outputs and changes
// nothing, so the caller can inspect them and then decide whether to Commit.
type Update struct {
	*Program
	commit []func()
}

// CompileUpdate is [Compile] for outputs and assignments. A value that is made from its variable by elementwise
// operations, AddOuter and Replace is computed in the variable's own memory, if no output needs it.
func CompileUpdate(build func(g *Graph) (outputs []Expr, assignments []Assignment)) (u *Update, err error) {
	err = Try(func() {
		g := NewGraph()
		outputs, assignments := build(g)
		all := slices.Clone(outputs)
		for _, a := range assignments {
			require(!a.To.Slow, "%s is marked Slow, and so cannot be assigned", a.To.Name)
			require(a.Value != nil && a.Value.shape == a.To.Shape, "%s must be assigned a %v value", a.To.Name, a.To.Shape)
			if base := storage(a.Value); base.rule == nil && a.Value != g.Var(a.To) {
				a.Value = scaleRule.of(a.Value, g.Row(1)) // a copy, since another assignment may overwrite it
			}
			all = append(all, a.Value)
		}
		order, first := sorted(all, nil), setOf(sorted(outputs, nil))
		pinned := map[Expr][]float64{}
		for i, a := range assignments {
			for _, x := range overwriters(g.Var(a.To), all[len(outputs)+i], order, all, first) {
				pinned[x] = a.To.Data
			}
		}
		// Nothing is fused, since that could put off the reading of a variable until it is overwritten.
		p := compilePinned(&function{outputs: all}, nil, pinned, nil, newWork())
		stage := len(slices.DeleteFunc(slices.Clone(p.calls), func(c *call) bool { return !first[c.Node] }))
		u = &Update{p, slices.Clone(p.kernels[stage:])}
		for i, a := range assignments {
			if to, from := a.To.Data, p.Outputs[len(outputs)+i].Data; &to[0] != &from[0] {
				u.commit = append(u.commit, func() { copy(to, from) })
			}
		}
		p.kernels, p.calls, p.Outputs = p.kernels[:stage], p.calls[:stage], p.Outputs[:len(outputs)]
	})
	return u, err
}

// Commit makes the assignments, all from the variables' old values. It may be called once after each Run.
func (u *Update) Commit() {
	for _, kernel := range u.commit {
		kernel()
	}
}

// storage returns the node in whose memory x lies.
func storage(x Expr) Expr {
	if _, ok := viewOf(x); ok {
		return storage(x.args[0])
	}
	return x
}

// overwriters returns the chain of operations from a variable to its next value, if each can overwrite its first
// argument: it is outside the first stage, and nothing reads that argument later. Otherwise it returns nil.
func overwriters(variable, next Expr, order, results []Expr, first map[Expr]bool) (chain []Expr) {
	for x := next; x != variable; x = x.args[0] {
		if x.rule == nil || !x.inPlace && !x.amends || first[x] || x.fixed {
			return nil
		}
		readers := slices.Concat(results, x.args[1:])
		for _, later := range order[slices.Index(order, x)+1:] {
			readers = append(readers, later.args...)
		}
		if slices.ContainsFunc(readers, func(y Expr) bool { return storage(y) == x.args[0] }) {
			return nil
		}
		chain = append(chain, x)
	}
	return chain
}

// Constants holds variables at the values they had when it first met them. Its zero value works.
type Constants struct{ values map[*Variable]Value }

// Fix returns the formulas with a constant in place of every variable but the live ones.
// What depends on those alone is then computed once, by the compiler.
func (c *Constants) Fix(formulas []Expr, live ...*Variable) []Expr {
	if c.values == nil {
		c.values = map[*Variable]Value{}
	}
	g, given := formulas[0].graph, map[Expr]Expr{}
	for _, x := range sorted(formulas, nil) {
		if v := x.leaf; v != nil && !x.constant && !slices.Contains(live, v) {
			if _, known := c.values[v]; !known {
				c.values[v] = Value{v.Shape, slices.Clone(v.Data)}
			}
			given[x] = g.Const(c.values[v])
		}
	}
	return g.replay(formulas, given, nil)
}

// Changed returns the sorted names of the variables that now differ from their constants.
func (c *Constants) Changed() (names []string) {
	for v, value := range c.values {
		if !slices.Equal(v.Data, value.Data) {
			names = append(names, v.Name)
		}
	}
	slices.Sort(names)
	return names
}
