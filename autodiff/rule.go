package autodiff

import (
	"github.com/gopilco/pilco/internal/parallel"
	"github.com/gopilco/pilco/internal/vec"
)

// rule defines a kind of operation.
type rule struct {
	name  string
	arity int
	attrs int // the length of operation.attr
	// infer checks the arguments and returns the result's shape.
	infer func(op operation, args []Shape) Shape
	// bind returns the kernel that computes c.out from c.in.
	bind func(c *call) func()
	// gradient returns the gradient for argument i of y, given the gradient g for y itself.
	gradient func(y, g Expr, i int) Expr
	// opaque reports an argument through which no gradient flows. It may be nil.
	opaque func(op operation, i int) bool

	// A fused operation has no gradient, and these two in its place.

	// expand returns y's formula in basic operations.
	expand func(y Expr) Expr
	// linearize returns y in a form that has a gradient for the active arguments, or nil to have it expanded.
	linearize func(y Expr, active []bool) Expr

	// view returns the offset at which y lies whole in its first argument, if it does. It may be nil.
	view func(y Expr) (offset int, ok bool)
	// operand returns y as a route into one of its arguments, or as nothing. It may be nil.
	operand func(y Expr) operand
	// onRuns returns the kernel of an elementwise operation that can follow routes. It may be nil.
	onRuns func(r *vec.Runs) func()
	// moves says that each entry of the result is a copy of an entry of an argument.
	moves bool
	// factored says that the first argument only gets the gradient. The kernel reads its factor, which is the second.
	factored bool
	// inPlace says that the result may overwrite an argument of its own size.
	inPlace bool
	// amends says that the result may overwrite its first argument, and no other.
	amends bool
}

// variadic stands for any number of arguments or attributes.
const variadic = -1

// operation is a rule with its settings.
type operation struct {
	*rule
	attr []int
	body *function
}

// rules holds every rule by name. It is filled when the package starts, and never changes.
var rules = map[string]*rule{}

// define fills in a rule. Rules refer to one another, so they are declared first and defined in init functions.
func (r *rule) define(as rule) {
	*r = as
	rules[r.name] = r
}

func (r *rule) with(attr ...int) operation { return operation{rule: r, attr: attr} }

func (r *rule) of(args ...Expr) Expr { return r.with().apply(args...) }

// flows reports whether the gradient of x reaches its argument i.
func (x *Node) flows(i int) bool {
	return (!x.factored || i != 1) && (x.opaque == nil || !x.opaque(x.operation, i))
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// call is a node together with the memory that it works on.
type call struct {
	*Node
	out   []float64
	in    [][]float64
	reads []Expr     // the nodes whose numbers are in: the arguments, or the sources of those that are fused
	work  []vec.Work // one for each worker
	run   func()
	// trace, if the kernel sets it, runs in its place and looks inside it for a number that is not finite.
	trace func() *NonFinite
}

// worthSharing is the number of multiply-adds above which a second core saves more than it costs.
const worthSharing = 30_000

// each returns a kernel that runs count independent tasks, across cores if they are worth it.
func (c *call) each(count, multiplyAdds int, task func(w *vec.Work, i int)) func() {
	work := c.work
	if count > 1 && count*multiplyAdds > worthSharing {
		shared := func(worker, i int) { task(&work[worker], i) }
		return func() { parallel.For(count, shared) }
	}
	return func() {
		for i := range count {
			task(&work[0], i)
		}
	}
}

// matrices splits argument i into one matrix for each of the result's, repeating a batch of one.
func (c *call) matrices(i int) [][]float64 { return split(c.in[i], c.args[i].shape, c.shape.Batch) }

// results splits the result into its matrices.
func (c *call) results() [][]float64 { return split(c.out, c.shape, c.shape.Batch) }

func split(data []float64, s Shape, count int) [][]float64 {
	parts, size := make([][]float64, count), s.Rows*s.Cols
	for b := range parts {
		parts[b] = data[b%s.Batch*size:][:size]
	}
	return parts
}
