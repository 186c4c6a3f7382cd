package autodiff

// Slow returns x with every variable in it read as if it were marked Slow. So it is computed by Compile and
// [Program.Refresh], and not on every run, and it has no gradient.
func (x *Node) Slow() Expr {
	given := map[Expr]Expr{}
	for _, y := range sorted([]Expr{x}, nil) {
		if y.leaf != nil && !y.fixed {
			given[y] = x.graph.Var(&Variable{Name: y.leaf.Name, Value: y.leaf.Value, Slow: true})
		}
	}
	return x.graph.replay([]Expr{x}, given, nil)[0]
}
