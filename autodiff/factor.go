package autodiff

import (
	"math"

	"github.com/gopilco/pilco/internal/vec"
)

// Cholesky returns the lower triangular L with LLᵀ = x. It is NaN unless x is positive definite.
func (x *Node) Cholesky() Expr { return choleskyRule.with(0).apply(x) }

// Root is Cholesky for a covariance that may be singular: a pivot that is zero to rounding, or negative,
// gives a column of zeros.
func (x *Node) Root() Expr { return choleskyRule.with(1).apply(x) }

// Inverse returns x⁻¹ for a positive definite x.
func (x *Node) Inverse() Expr { return inverseRule.of(x, x.Cholesky()) }

// LogDet returns ln|x| for a positive definite x.
func (x *Node) LogDet() Expr { return logDetRule.of(x, x.Cholesky()) }

// Solve returns x⁻¹b for a positive definite x.
func (x *Node) Solve(b Expr) Expr { return solveRule.of(x, x.Cholesky(), b) }

// SolveLower returns x⁻¹b for a lower triangular x. A zero on its diagonal gives a row of zeros.
func (x *Node) SolveLower(b Expr) Expr { return solveLowerRule.with(0).apply(x, b) }

// SolveLowerT returns x⁻ᵀb for a lower triangular x. A zero on its diagonal gives a row of zeros.
func (x *Node) SolveLowerT(b Expr) Expr { return solveLowerRule.with(1).apply(x, b) }

// InverseLower returns x⁻¹ for a lower triangular x.
func (x *Node) InverseLower() Expr { return inverseLowerRule.of(x) }

// MulLower returns xb for a lower triangular x, in half the time of MatMul.
func (x *Node) MulLower(b Expr) Expr { return mulLowerRule.with(0).apply(x, b) }

// MulLowerT returns xᵀb for a lower triangular x, in half the time of MatMul.
func (x *Node) MulLowerT(b Expr) Expr { return mulLowerRule.with(1).apply(x, b) }

// lower keeps what is below the diagonal, and multiplies the diagonal by a factor.
func (x *Node) lower(diagonal float64) Expr {
	n := x.Rows()
	mask := Zeros(n, n)
	for i := range n {
		for j := range i {
			mask.Data[i*n+j] = 1
		}
		mask.Data[i*n+i] = diagonal
	}
	return x.Mul(x.graph.Const(mask))
}

// Inverse, LogDet and Solve take the matrix, which gets the gradient, and then its factor, which does the work.
// So they share one factorisation, and their gradients need not pass through it.
var (
	choleskyRule, inverseRule, logDetRule, solveRule = new(rule), new(rule), new(rule), new(rule)
	solveLowerRule, inverseLowerRule, mulLowerRule   = new(rule), new(rule), new(rule)
)

func init() {
	choleskyRule.define(rule{
		name: "cholesky", arity: 1, attrs: 1, infer: squareShape, inPlace: true,
		bind: bindSquare(func(c *call, w *vec.Work, l, a []float64) { w.Cholesky(l, a, c.Rows(), c.attr[0] != 0) }),
		// Ā = L⁻ᵀ Φ(LᵀL̄) L⁻¹, where Φ keeps the lower triangle and halves the diagonal.
		gradient: func(l, g Expr, _ int) Expr {
			if l.attr[0] != 0 {
				// A root is the factor of a definite matrix, with ones for the zero pivots, less those columns.
				kept := l.Diag().Positive()
				l, g = l.Add(kept.Neg().Shift(1).Diagonal()), g.Mul(kept)
			}
			return l.SolveLowerT(l.SolveLowerT(l.T().MatMul(g).lower(0.5)).T()).Symmetric()
		},
	})
	inverseRule.define(rule{
		name: "inverse", arity: 2, infer: squareShape, factored: true, inPlace: true,
		bind:     bindSquare(func(c *call, w *vec.Work, inverse, l []float64) { w.InvertCholesky(inverse, l, c.Rows()) }),
		gradient: func(y, g Expr, _ int) Expr { return y.MatMul(g).MatMul(y).Neg() },
	})
	inverseLowerRule.define(rule{
		name: "inverselower", arity: 1, infer: squareShape,
		bind:     bindSquare(func(c *call, w *vec.Work, inverse, l []float64) { w.InvertLower(inverse, l, c.Rows()) }),
		gradient: func(y, g Expr, _ int) Expr { return y.T().MatMul(g).MatMul(y.T()).lower(1).Neg() },
	})
	logDetRule.define(rule{
		name: "logdet", arity: 2, factored: true,
		infer: func(op operation, args []Shape) Shape { return Shape{squareShape(op, args).Batch, 1, 1} },
		bind: func(c *call) func() {
			factors, n := c.matrices(1), c.args[1].Rows()
			return func() {
				for b, l := range factors {
					c.out[b] = 2 * logDiagonalProduct(l, n)
				}
			}
		},
		gradient: func(y, g Expr, _ int) Expr { return inverseRule.of(y.args...).Mul(g) },
	})
	solveRule.define(rule{
		name: "solve", arity: 3, infer: rightHandShape, factored: true,
		bind: func(c *call) func() {
			out, l, b, n, cols := c.results(), c.matrices(1), c.matrices(2), c.Rows(), c.Cols()
			half := split(make([]float64, len(c.out)), c.shape, len(out))
			return c.each(len(out), n*n*cols, func(w *vec.Work, i int) {
				w.SolveLower(half[i], l[i], b[i], n, cols, false)
				w.SolveLower(out[i], l[i], half[i], n, cols, true)
			})
		},
		gradient: func(y, g Expr, i int) Expr {
			gb := solveRule.of(y.args[0], y.args[1], g)
			if i == 0 {
				return gb.Neg().MatMul(y.T())
			}
			return gb
		},
	})
	solveLowerRule.triangular("solvelower", (*vec.Work).SolveLower, func(y, _, gb Expr) (Expr, Expr) { return gb.Neg(), y })
	mulLowerRule.triangular("mullower", (*vec.Work).MulLower, func(y, g, _ Expr) (Expr, Expr) { return g, y.args[1] })
}

// triangular defines a linear map of b by a lower triangular L, or by Lᵀ if the attribute is set. The gradient
// for b is the transposed map of g. The gradient for L is the lower triangle of uvᵀ, or of vuᵀ, with u and v from outer.
func (r *rule) triangular(name string, kernel func(w *vec.Work, out, l, b []float64, n, cols int, trans bool),
	outer func(y, g, gb Expr) (u, v Expr)) {
	r.define(rule{
		name: name, arity: 2, attrs: 1, infer: rightHandShape,
		bind: func(c *call) func() {
			if r == mulLowerRule && c.attr[0] == 0 && len(c.out) == c.Rows() {
				return bindMulLowerColumn(c)
			}
			out, l, b, n, cols := c.results(), c.matrices(0), c.matrices(1), c.Rows(), c.Cols()
			return c.each(len(out), n*n*cols/2, func(w *vec.Work, i int) { kernel(w, out[i], l[i], b[i], n, cols, c.attr[0] != 0) })
		},
		gradient: func(y, g Expr, i int) Expr {
			transposed := y.attr[0] != 0
			gb := r.with(flag(!transposed)).apply(y.args[0], g)
			if i == 1 {
				return gb
			}
			u, v := outer(y, g, gb)
			if transposed {
				u, v = v, u
			}
			return u.MatMul(v.T()).lower(1)
		},
	})
}

func squareShape(op operation, args []Shape) Shape {
	require(args[0].Rows == args[0].Cols, "%s needs a square matrix, not a %v one", op.name, args[0])
	return sameShape(op, args)
}

func rightHandShape(op operation, args []Shape) Shape {
	a, b := squareShape(op, args[:len(args)-1]), args[len(args)-1]
	require(a.Rows == b.Rows, "%s got a %v matrix and a %v right-hand side", op.name, a, b)
	return Shape{commonBatch(a, b), b.Rows, b.Cols}
}

// bindSquare binds a cubic-time kernel from each matrix of the last argument to each of the result.
func bindSquare(kernel func(c *call, w *vec.Work, out, in []float64)) func(c *call) func() {
	return func(c *call) func() {
		out, in, n := c.results(), c.matrices(len(c.in)-1), c.Rows()
		return c.each(len(out), n*n*n, func(w *vec.Work, b int) { kernel(c, w, out[b], in[b]) })
	}
}

// logDiagonalProduct returns Σ ln Lᵢᵢ, taking a logarithm only when the product nears the end of its range.
func logDiagonalProduct(l []float64, n int) (sum float64) {
	product := 1.0
	for i := range n {
		if product *= l[i*n+i]; product > 1e100 || product < 1e-100 {
			sum, product = sum+math.Log(product), 1
		}
	}
	return sum + math.Log(product)
}
