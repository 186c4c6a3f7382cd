package autodiff

import "github.com/gopilco/pilco/internal/vec"

// MatMul returns the matrix product xy.
func (x *Node) MatMul(y Expr) Expr {
	require(x != nil && y != nil, "matmul got a nil argument")
	attr, args := []int{0, 0}, []Expr{x, y}
	for i, arg := range args {
		if arg.rule == transposeRule {
			attr[i], args[i] = 1, arg.args[0]
		}
	}
	return matMulRule.with(attr...).apply(args...)
}

// Sandwich returns aᵀxa: for a row vector v with covariance x, the covariance of va.
func (x *Node) Sandwich(a Expr) Expr { return a.T().MatMul(x.MatMul(a)) }

// Symmetric returns (x + xᵀ)/2.
func (x *Node) Symmetric() Expr { return x.Add(x.T()).Scale(0.5) }

// Trace returns the sum of the diagonal of each matrix.
func (x *Node) Trace() Expr { return x.Diag().Sum(Cols) }

// matMulRule has an attribute for each argument, which says whether to transpose it.
var matMulRule = new(rule)

func init() {
	matMulRule.define(rule{
		name: "matmul", arity: 2, attrs: 2,
		infer: func(op operation, args []Shape) Shape {
			a, b := transposedIf(op.attr[0] != 0, args[0]), transposedIf(op.attr[1] != 0, args[1])
			require(a.Cols == b.Rows, "cannot multiply a %v by a %v matrix", a, b)
			return Shape{commonBatch(a, b), a.Rows, b.Cols}
		},
		bind: bindMatMul,
		gradient: func(y, g Expr, i int) Expr {
			factor := func(k int) Expr {
				if y.attr[k] != 0 {
					return y.args[k].T()
				}
				return y.args[k]
			}
			left, right := g, factor(1).T()
			if i == 1 {
				left, right = factor(0).T(), g
			}
			if y.attr[i] != 0 {
				return right.T().MatMul(left.T())
			}
			return left.MatMul(right)
		},
	})
}

func transposedIf(transposed bool, s Shape) Shape {
	if transposed {
		return Shape{s.Batch, s.Cols, s.Rows}
	}
	return s
}

func commonBatch(a, b Shape) int {
	require(a.Batch == b.Batch || min(a.Batch, b.Batch) == 1, "batches of %d and %d matrices do not match", a.Batch, b.Batch)
	return max(a.Batch, b.Batch)
}

func bindMatMul(c *call) func() {
	transA, transB := c.attr[0] != 0, c.attr[1] != 0
	m, k, n := c.Rows(), transposedIf(transA, c.args[0].shape).Cols, c.Cols()
	out, a, b := c.results(), c.matrices(0), c.matrices(1)
	if !transA && c.args[1].shape.Batch == 1 {
		// All rows of all matrices meet the same b, so they can be grouped freely: in one piece, or in blocks for the cores.
		const block = 192
		m *= len(out)
		if m >= 2*block && k*n*block > worthSharing {
			return c.each((m+block-1)/block, block*k*n, func(w *vec.Work, i int) {
				rows := min(block, m-i*block)
				w.MatMul(c.out[i*block*n:][:rows*n], c.in[0][i*block*k:][:rows*k], b[0], rows, k, n, false, transB)
			})
		}
		out, a = [][]float64{c.out}, [][]float64{c.in[0]}
	}
	if len(out) == 1 {
		w, out, a, b := &c.work[0], out[0], a[0], b[0]
		return func() { w.MatMul(out, a, b, m, k, n, transA, transB) }
	}
	return c.each(len(out), m*k*n, func(w *vec.Work, i int) { w.MatMul(out[i], a[i], b[i], m, k, n, transA, transB) })
}
