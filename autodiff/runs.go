package autodiff

import (
	"cmp"
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

// A route pairs the entries of a value, in runs of equal length, with their places in another.
type route struct {
	length int
	place  func(entry int) int
}

// direct is the route that leaves every entry of a shape where it is.
func direct(s Shape) route { return route{s.Size(), func(entry int) int { return entry }} }

// along is the route of a shape whose position i along an axis has the place position(i), in an axis of another length.
// Runs hold the given number of positions.
func along(s Shape, axis Axis, other, run int, position func(i int) int) route {
	_, length, inner := s.around(axis)
	return route{run * inner, func(entry int) int {
		return (entry/inner/length*other+position(entry/inner%length))*inner + entry%inner
	}}
}

func shifted(s Shape, axis Axis, other, by int) route {
	return along(s, axis, other, s.length(axis), func(i int) int { return i + by })
}

func listed(s Shape, axis Axis, other int, positions []int) route {
	return along(s, axis, other, 1, func(i int) int { return positions[i] })
}

// stretching is the route of a broadcast, from each entry of a shape to its source in a smaller one.
func stretching(s, from Shape) route {
	length := 1
	for axis := Cols; axis >= Batch && s.length(axis) == from.length(axis); axis-- {
		length *= s.length(axis)
	}
	return route{length, func(entry int) int {
		b, i, j := entry/s.Cols/s.Rows, entry/s.Cols%s.Rows, entry%s.Cols
		return (b%from.Batch*from.Rows+i%from.Rows)*from.Cols + j%from.Cols
	}}
}

// shortestRun is the length from which runs are quicker than single entries.
const shortestRun = 4

// An operand is how a kernel reads an argument: by a route into the numbers of its source. That is the argument itself,
// unless it is fused.
type operand struct {
	source Expr
	route
	// spread says that the route leads the other way: from the source's entries to where they add to zeros.
	spread bool
}

func whole(x Expr) operand { return operand{source: x, route: direct(x.shape)} }

// moved returns x as a route into one of its arguments, if it is one whose runs are long or few.
func (x *Node) moved() (o operand, ok bool) {
	if x.rule == nil || x.operand == nil {
		return o, false
	}
	o = x.operand(x)
	sparse := o.spread && o.source.shape.Size()*shortestRun*shortestRun <= x.shape.Size()
	return o, o.length >= shortestRun || sparse
}

// fusions holds the nodes that need never be stored, because all who read them can follow their routes.
type fusions map[Expr]operand

func (f fusions) operand(x Expr) operand {
	if o, ok := f[x]; ok {
		return o
	}
	return whole(x)
}

// reads returns, for each argument of x, the node whose numbers its kernel is given.
func (f fusions) reads(x Expr) []Expr {
	reads := mapped(x.args, func(arg Expr) Expr { return cmp.Or(f[arg].source, arg) })
	if x.rule != nil && x.factored {
		reads[0] = reads[1]
	}
	return reads
}

func fuse(f *function) fusions {
	fused := fusions{}
	for _, x := range sorted(f.outputs, f.inputs) {
		if _, isView := viewOf(x); !isView {
			if o, ok := x.moved(); ok {
				fused[x] = o
			}
		} else if o, ok := fused[x.args[0]]; ok && x.rule == reshapeRule {
			fused[x] = o
		}
		for i, arg := range x.args {
			o, ok := fused[arg]
			if !ok {
				continue
			}
			follows := x.onRuns != nil && x.fixed == arg.fixed
			if follows {
				// Two routes can be followed together if neither spreads, and the runs of one are made of the other's.
				other, both := fused[x.args[1-i]]
				follows = (!o.spread || x.rule == addRule) &&
					(!both || !o.spread && !other.spread && max(o.length, other.length)%min(o.length, other.length) == 0)
			}
			if !follows {
				delete(fused, arg)
			}
		}
	}
	for _, y := range f.outputs {
		delete(fused, y)
	}
	return fused
}

// bindRuns returns the kernel that applies work to two operands, in pieces that the cores can share if it is long.
func (c *call) bindRuns(work func(*vec.Runs) func(), a, b []float64, first, second route) func() {
	length := min(first.length, second.length)
	unit := length
	if length == len(c.out) { // one run can be cut anywhere
		unit = 1
	}
	return c.chunks(func(from, to int) func() {
		length := min(length, to-from)
		return work(vec.NewRuns(c.out, a, b, (to-from)/length, length, func(k int) [3]int {
			entry := from + k*length
			return [3]int{entry, first.place(entry), second.place(entry)}
		}))
	}, unit)
}

// bindSpread returns the kernel that adds the entries of x to their places in the result.
func (c *call) bindSpread(x []float64, r route) func() {
	return vec.NewRuns(c.out, c.out, x, len(x)/r.length, r.length, func(k int) [3]int {
		place := r.place(k * r.length)
		return [3]int{place, place, k * r.length}
	}).Add
}

// bindMoved returns the kernel that stores an operand.
func (c *call) bindMoved(o operand) func() {
	x := c.in[slices.Index(c.args, o.source)]
	if o.spread {
		out, add := c.out, c.bindSpread(x, o.route)
		return func() { clear(out); add() }
	}
	return c.bindRuns(func(r *vec.Runs) func() { return r.Copy }, x, x, o.route, o.route)
}

// bindBinary returns the kernel of an elementwise operation on two operands, whose sources' numbers are c.in.
func (c *call) bindBinary(a, b operand) func() {
	x, y := c.in[0], c.in[1]
	if a.spread {
		a, b, x, y = b, a, y, x
	}
	if b.spread {
		return c.amend(x, c.bindSpread(y, b.route))
	}
	return c.bindRuns(c.onRuns, x, y, a.route, b.route)
}

// padding returns a concatenation as a spread, if all its parts but one are zeros. That is the gradient of a slice.
func padding(y Expr) (o operand) {
	from := 0
	for _, part := range y.args {
		if !part.isZero() {
			if o.source != nil {
				return operand{}
			}
			o = operand{part, shifted(part.shape, y.axis(), y.shape.length(y.axis()), from), true}
		}
		from += part.shape.length(y.axis())
	}
	return o
}

func (x *Node) isZero() bool {
	if x.rule == broadcastRule {
		x = x.args[0]
	}
	return x.constant && x.shape == scalar && x.leaf.Data[0] == 0
}
