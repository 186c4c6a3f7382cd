package autodiff

import (
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

// pointwise defines a fused operation that gives some numbers for each of P points, which are the rows of its first
// argument. The result has a row for each number and a column for each point. If the attribute is set, the slopes
// along each coordinate of the points follow it in the batch: they are all that a gradient for the points needs.
//
// The function outputs checks the arguments and counts the numbers; formula gives them in basic operations,
// and with them their slopes, as a matrix of coordinates × points for each number.
func (r *rule) pointwise(name string, outputs func(args []Shape) int, formula func(x Expr, data []Expr) (values, slopes Expr),
	bind func(c *call) func()) {
	r.define(rule{
		name: name, arity: variadic, attrs: 1, bind: bind,
		infer: func(op operation, args []Shape) Shape {
			require(args[0].Batch == 1, "%s needs one point in each row of a matrix, not a %v value", name, args[0])
			return Shape{1 + op.attr[0]*args[0].Cols, outputs(args), args[0].Rows}
		},
		expand: func(y Expr) Expr {
			values, slopes := formula(y.args[0], y.args[1:])
			if y.attr[0] == 0 {
				return values
			}
			var byCoordinate []int
			for d := range slopes.Rows() {
				byCoordinate = append(byCoordinate, sequence(d, slopes.Rows(), y.Rows())...)
			}
			return Concat(Batch, values, slopes.Unstack().Take(Batch, byCoordinate...).Reshape(y.shape.with(Batch, slopes.Rows())))
		},
		linearize: func(y Expr, active []bool) Expr {
			if y.attr[0] != 0 || slices.Contains(active[1:], true) {
				return nil
			}
			all := r.with(1).apply(y.args...)
			return withGradient(all.Slice(Batch, 0, 1), y.args[:1], func(g Expr) []Expr {
				return []Expr{all.Slice(Batch, 1, all.shape.Batch).Mul(g).Sum(Rows).Stack().T()}
			})
		},
	})
}

// block is the share of a pointwise operation that one task does: some points, for one output.
type block struct {
	*call
	*vec.Work
	output, first, points int
	spare                 []float64
}

// blocks returns a kernel that runs a task for each output and each run of size points. The task may take up to
// scratch numbers for each point, which leaves extra spare. It has the given number of multiply-adds to do for each point.
func (c *call) blocks(outputs, size, scratch, extra, multiplyAdds int, task func(b block)) func() {
	points := c.Cols()
	size = min(size, points)
	share := max(1, 64/size) * size // cores that took turns at short runs would write to the same cache lines
	count := (points + share - 1) / share
	return c.each(outputs*count, min(share, points)*multiplyAdds, func(w *vec.Work, i int) {
		from := i % count * share
		for first := from; first < min(from+share, points); first += size {
			task(block{c, w, i / count, first, min(size, points-first), w.Borrow(size*scratch + extra)})
		}
	})
}

// take returns scratch space with n numbers for each point.
func (b *block) take(n int) (part []float64) {
	part, b.spare = b.spare[:n*b.points], b.spare[n*b.points:]
	return part
}

// x returns the block's points, one in each row.
func (b *block) x() []float64 {
	d := b.args[0].Cols()
	return b.in[0][b.first*d:][:b.points*d]
}

// matrix returns matrix k of the batch that is argument i.
func (b *block) matrix(i, k int) []float64 {
	size := b.args[i].Rows() * b.args[i].Cols()
	return b.in[i][k*size:][:size]
}

// result returns the block's part of a row of the result: of the values for k = 0, or of the slopes along coordinate k − 1.
func (b *block) result(k, row int) []float64 {
	return b.out[(k*b.Rows()+row)*b.Cols()+b.first:][:b.points]
}
