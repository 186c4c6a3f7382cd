package autodiff_test

import (
	"fmt"

	ad "github.com/gopilco/pilco/autodiff"
)

func Example() {
	// The quadratic form ½ xA⁻¹xᵀ has the gradient xA⁻¹.
	x := ad.NewVariable("x", ad.Row(1, 2))
	objective, _ := ad.NewObjective([]*ad.Variable{x}, func(g *ad.Graph) ad.Expr {
		a := g.Const(ad.FromRows([][]float64{{2, 1}, {1, 3}}))
		return g.Var(x).MatMul(a.Solve(g.Var(x).T())).Scale(0.5)
	})
	gradient := make([]float64, 2)
	fmt.Printf("%.2f %.2f\n", objective.Evaluate([]float64{1, 2}, gradient), gradient)
	// Output: 0.70 [0.20 0.60]
}

func ExampleJacobian() {
	values, _ := ad.Evaluate(func(g *ad.Graph) []ad.Expr {
		// f(x) = (x₀x₁, sin x₀)
		value, jacobian := ad.Jacobian(func(x ad.Expr) ad.Expr {
			return ad.Concat(ad.Cols, x.Col(0).Mul(x.Col(1)), x.Col(0).Sin())
		}, g.Row(0, 3))
		return []ad.Expr{value, jacobian}
	})
	fmt.Println(values[0].Data, values[1].Shape, values[1].Data)
	// Output: [0 0] 2×2 [3 0 1 0]
}

func ExampleScan() {
	// Three steps of x′ = ax from x = 1 cost Σ x′² = a² + a⁴ + a⁶.
	a := ad.NewVariable("a", ad.Row(0.5))
	objective, _ := ad.NewObjective([]*ad.Variable{a}, func(g *ad.Graph) ad.Expr {
		_, costs := ad.Scan(3, []ad.Expr{g.Row(1)}, nil, func(state, _ []ad.Expr) (next, emit []ad.Expr) {
			x := state[0].Mul(g.Var(a))
			return []ad.Expr{x}, []ad.Expr{x.Square()}
		})
		return costs[0].Sum()
	})
	gradient := make([]float64, 1)
	fmt.Println(objective.Evaluate(objective.Point(), gradient), gradient)
	// Output: 0.328125 [1.6875]
}

func ExampleProgram_Trace() {
	level := ad.NewVariable("level", ad.Row(4))
	program, _ := ad.Compile(func(g *ad.Graph) []ad.Expr {
		final, _ := ad.Scan(5, []ad.Expr{g.Var(level)}, nil, func(state, _ []ad.Expr) (next, emit []ad.Expr) {
			defer g.Within("outflow")()
			return []ad.Expr{state[0].Sub(state[0].Sqrt())}, nil
		})
		return final
	})
	fmt.Println(program.Trace())
	// Output: sqrt gave NaN in outflow at step 4
}
