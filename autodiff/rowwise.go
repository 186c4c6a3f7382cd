package autodiff

// Repeated returns x with each row repeated some times in a run.
func (x *Node) Repeated(times int) Expr {
	return x.Unstack().Broadcast(Shape{x.Rows(), times, x.Cols()}).Stack()
}

// RowJacobians returns the batch of Jacobians, each outputs×D, of a function that treats each row of x on its own.
// f is given x.Repeated(outputs), so that one backward pass finds them all.
func RowJacobians(f func(x Expr) Expr, x Expr, outputs int) (value, jacobians Expr) {
	square := Shape{x.Rows(), outputs, outputs}
	value, jacobians = Pullback(f, x.Repeated(outputs), x.graph.Eye(outputs).Broadcast(square).Stack())
	return value.Reshape(square).Slice(Rows, 0, 1).Stack(), jacobians.Reshape(square.with(Cols, x.Cols()))
}
