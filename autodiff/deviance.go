package autodiff

import "github.com/gopilco/pilco/internal/vec"

// Deviance returns bᵀx⁻¹b + ln|x| for a positive definite x and a column b. That is −2 ln N(b; 0, x), less a constant.
// Its gradient takes fewer passes over a large matrix than that of the formula.
func (x *Node) Deviance(b Expr) Expr {
	formula := b.T().MatMul(x.Solve(b)).Add(x.LogDet())
	require(b.Cols() == 1, "a deviance needs a column, not a %v value", b.shape)
	if formula.shape != scalar || x.Rows() == 1 {
		return formula
	}
	return devianceRule.of(formula, x, b)
}

// devianceRule takes the formula, x and b. downdateRule gives s(A − aaᵀ) from A, a and s.
var devianceRule, downdateRule = new(rule), new(rule)

func init() {
	first := func(_ operation, args []Shape) Shape { return args[0] }
	devianceRule.define(rule{
		name: "deviance", arity: 3, infer: first,
		view:   func(Expr) (int, bool) { return 0, true },
		expand: func(y Expr) Expr { return y.args[0] },
		linearize: func(y Expr, _ []bool) Expr {
			x, solved := y.args[1], y.args[1].Solve(y.args[2])
			return withGradient(y.args[0], y.args[1:], func(g Expr) []Expr {
				return []Expr{downdateRule.of(x.Inverse(), solved, g), solved.Mul(g.Scale(2))}
			})
		},
	})
	downdateRule.define(rule{
		name: "downdate", arity: 3, infer: first, inPlace: true,
		expand: func(y Expr) Expr { return y.args[0].Sub(y.args[1].MatMul(y.args[1].T())).Mul(y.args[2]) },
		bind: func(c *call) func() {
			n, a, s := c.Rows(), c.in[1], &c.in[2][0]
			return c.chunks(func(from, to int) func() {
				return func() {
					for i := from / n; i < to/n; i++ {
						row := c.out[i*n:][:n]
						vec.Scale(row, c.in[0][i*n:], *s)
						vec.AddScaled(row, a, -*s*a[i])
					}
				}
			}, n)
		},
	})
}
