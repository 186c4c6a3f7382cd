package autodiff

import (
	"math"
	"runtime"
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

// PackedIndex returns where entry (i, j) of a symmetric matrix lies in its packed form.
func PackedIndex(i, j int) int { return max(i, j)*(max(i, j)+1)/2 + min(i, j) }

// Pack returns the packed form of a symmetric matrix: the rows of its lower triangle, joined in one row.
// That takes half the memory, and cannot lose its symmetry to rounding.
func (x *Node) Pack() Expr {
	n := x.Rows()
	require(x.shape == Shape{1, n, n}, "only one square matrix can be packed, not a %v value", x.shape)
	var positions []int
	for i := range n {
		positions = append(positions, sequence(i*n, 1, i+1)...)
	}
	return x.Flat().Take(Cols, positions...)
}

// Unpack returns the symmetric matrix whose packed form is x.
func (x *Node) Unpack() Expr {
	n := packedOrder(x.shape)
	positions := make([]int, n*n)
	for k := range positions {
		positions[k] = PackedIndex(k/n, k%n)
	}
	return x.Take(Cols, positions...).Reshape(Shape{1, n, n})
}

// MulPacked returns xP, for a few rows x and a packed P.
func (x *Node) MulPacked(p Expr) Expr { return mulPackedRule.of(p, x) }

// AddOuter returns P + aᵀb in packed form, for the packed P that is x. The product aᵀb must be symmetric.
func (x *Node) AddOuter(a, b Expr) Expr { return addOuterRule.of(x, a, b) }

// Replace returns x with the entries at some distinct positions, counted by rows, replaced by those of values.
func (x *Node) Replace(positions []int, values Expr) Expr {
	return replaceRule.with(slices.Clone(positions)...).apply(x, values)
}

func packedOrder(s Shape) int {
	n := int(math.Sqrt(float64(2 * s.Cols)))
	require(s == Shape{1, 1, PackedIndex(n, 0)}, "a %v value is not a packed matrix", s)
	return n
}

// weighPacked multiplies the diagonal of a packed matrix by one factor, and the rest by another.
func (x *Node) weighPacked(diagonal, rest float64) Expr {
	return x.Mul(x.graph.Eye(packedOrder(x.shape)).Pack().Scale(diagonal - rest).Shift(rest))
}

var mulPackedRule, addOuterRule, replaceRule = new(rule), new(rule), new(rule)

func init() {
	requireRows := func(op operation, args []Shape) {
		n := packedOrder(args[0])
		require(sameShape(op, args[1:]) == Shape{1, args[1].Rows, n}, "%s got a %v value for a packed %d×%d matrix", op.name, args[1], n, n)
	}
	mulPackedRule.define(rule{
		name: "mulpacked", arity: 2, bind: bindMulPacked,
		infer: func(op operation, args []Shape) Shape { requireRows(op, args); return args[1] },
		gradient: func(y, g Expr, i int) Expr {
			p, x := y.args[0], y.args[1]
			if i == 1 {
				return g.MulPacked(p)
			}
			return y.graph.Fill(p.shape, 0).AddOuter(Concat(Rows, g, x), Concat(Rows, x, g)).weighPacked(0.5, 1)
		},
	})
	addOuterRule.define(rule{
		name: "addouter", arity: 3, amends: true, bind: bindAddOuter,
		infer: func(op operation, args []Shape) Shape { requireRows(op, args); return args[0] },
		gradient: func(y, g Expr, i int) Expr {
			if i == 0 {
				return g
			}
			return y.args[3-i].MulPacked(g.weighPacked(1, 0.5))
		},
	})
	replaceRule.define(rule{
		name: "replace", arity: 2, attrs: variadic, amends: true,
		infer: func(op operation, args []Shape) Shape {
			require(len(op.attr) == args[1].Size(), "replace got %d positions for a %v value", len(op.attr), args[1])
			requirePositions(op.attr, args[0].Size())
			require(len(slices.Compact(slices.Sorted(slices.Values(op.attr)))) == len(op.attr), "replace got a position twice")
			return args[0]
		},
		bind: func(c *call) func() {
			return c.amend(c.in[0], func() {
				for k, position := range c.attr {
					c.out[position] = c.in[1][k]
				}
			})
		},
		gradient: func(y, g Expr, i int) Expr {
			if i == 0 {
				return g.Replace(y.attr, y.graph.Fill(y.args[1].shape, 0))
			}
			return g.Flat().Take(Cols, y.attr...).Reshape(y.args[1].shape)
		},
	})
}

// amend returns a kernel that makes a change to x, in its own buffer if that is the result's, or else in a copy.
func (c *call) amend(x []float64, change func()) func() {
	out := c.out
	if &out[0] == &x[0] {
		return change
	}
	return func() { copy(out, x); change() }
}

// bands cuts the rows of an n×n triangle into pieces of equal area for the cores, and returns their bounds.
func bands(n int) (bounds []int) {
	count := min(max(n*n/2/worthSharing, 1), 8)
	for k := range count {
		bounds = append(bounds, int(float64(n)*math.Sqrt(float64(k)/float64(count)))/vec.StripRows*vec.StripRows)
	}
	return append(bounds, n)
}

// eachBand returns a kernel that runs a task for each band of rows. Each core gets one run of bands, so that it
// meets the same rows in every pass and finds them in its own cache.
func (c *call) eachBand(bounds []int, task func(band, from, to int)) func() {
	count := len(bounds) - 1
	runs := min(count, runtime.GOMAXPROCS(0))
	return c.each(runs, worthSharing, func(_ *vec.Work, run int) {
		for k := run * count / runs; k < (run+1)*count/runs; k++ {
			task(k, bounds[k], bounds[k+1])
		}
	})
}

func bindMulPacked(c *call) func() {
	n, rows, bounds := c.Cols(), c.Rows(), bands(c.Cols())
	last := len(bounds) - 2
	shares := make([][]float64, last+1) // each band's share of the result
	for k := range last {
		shares[k] = make([]float64, len(c.out))
	}
	shares[last] = c.out
	multiply := c.eachBand(bounds, func(k, from, to int) {
		for r := range rows {
			vec.MulPackedRows(shares[k][r*n:], c.in[0], c.in[1][r*n:], from, to)
		}
	})
	return func() {
		multiply()
		for _, share := range shares[:last] {
			vec.Add(c.out, c.out, share)
		}
	}
}

func bindAddOuter(c *call) func() {
	n, rows := c.args[1].Cols(), c.args[1].Rows()
	return c.amend(c.in[0], c.eachBand(bands(n), func(_, from, to int) {
		for r := range rows {
			vec.AddOuterRows(c.out, c.in[1][r*n:], c.in[2][r*n:], from, to)
		}
	}))
}

// bindMulLowerColumn is MulLower for one column, which is limited by memory and so reads only the triangle.
func bindMulLowerColumn(c *call) func() {
	return c.eachBand(bands(c.Rows()), func(_, from, to int) { vec.MulLowerRows(c.out, c.in[0], c.in[1], from, to) })
}
