package autodiff_test

import (
	"math"
	"strings"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
	"gonum.org/v1/gonum/mat"
)

func evaluate(t *testing.T, formula func(g *ad.Graph) expr) []float64 {
	t.Helper()
	values, err := ad.Evaluate(func(g *ad.Graph) []expr { return []expr{formula(g)} })
	if err != nil {
		t.Fatal(err)
	}
	return values[0].Data
}

// Each of these is wrong when Gorgonia is used directly.
func TestGorgoniasTrapsAreAvoided(t *testing.T) {
	two := ad.NewVariable("x", ad.Row(2))
	derivative := func(y, x expr) expr { _, gradients := ad.ValueAndGrad(y, x); return gradients[0] }
	large := func(middle float64) ad.Value { v := ad.Zeros(1, 1001); v.Data[500] = middle; return v }
	for name, c := range map[string]struct {
		formula func(g *ad.Graph) expr
		want    float64
	}{
		"third derivative": {func(g *ad.Graph) expr {
			x := g.Var(two)
			return derivative(derivative(derivative(x.Square().Square(), x), x), x)
		}, 48},
		"two gradients of one graph": {func(g *ad.Graph) expr {
			x := g.Var(two)
			return derivative(x.Square(), x).Add(derivative(x.Square().Scale(10), x))
		}, 44},
		"an unused input":      {func(g *ad.Graph) expr { return derivative(g.Row(3), g.Var(two)) }, 0},
		"inputs of one name":   {func(g *ad.Graph) expr { return g.Var(two).Add(g.Var(ad.NewVariable("x", ad.Row(10)))) }, 12},
		"two large constants":  {func(g *ad.Graph) expr { return g.Const(large(1)).Add(g.Const(large(5))).Sum() }, 6},
		"a negative over zero": {func(g *ad.Graph) expr { return g.Row(-1).Div(g.Row(0)).Exp() }, 0},
		"one output twice": {func(g *ad.Graph) expr {
			final, _ := ad.Scan(1, []expr{g.Var(two), g.Var(two)}, nil, func(state, _ []expr) (next, emit []expr) {
				return []expr{state[0].Square(), state[0].Square()}, nil
			})
			return derivative(final[0].Add(final[1]), g.Var(two))
		}, 8},
	} {
		reference.Near(t, name, evaluate(t, c.formula), []float64{c.want}, 0)
	}
}

func TestFactorisationsAgreeWithGonum(t *testing.T) {
	v := randomVariables(3, []ad.Shape{shape(1, 7, 7), shape(1, 7, 2)})
	a := mat.NewSymDense(7, evaluate(t, func(g *ad.Graph) expr { return definite(g.Var(v[0])) }))
	var cholesky mat.Cholesky
	var l mat.TriDense
	var solution, inverse mat.Dense
	if !cholesky.Factorize(a) || solution.Solve(a, v[1].Dense()) != nil || inverse.Inverse(a) != nil {
		t.Fatal("the matrix is singular")
	}
	cholesky.LTo(&l)
	for name, c := range map[string]struct {
		formula func(a, b expr) expr
		want    mat.Matrix
	}{
		"cholesky": {func(a, _ expr) expr { return a.Cholesky() }, &l},
		"solve":    {expr.Solve, &solution},
		"inverse":  {func(a, _ expr) expr { return a.Inverse() }, &inverse},
		"logdet":   {func(a, _ expr) expr { return a.LogDet() }, ad.Row(cholesky.LogDet()).Dense()},
	} {
		got := evaluate(t, func(g *ad.Graph) expr { return c.formula(g.Const(ad.FromMatrix(a)), g.Var(v[1])) })
		reference.Near(t, name, got, ad.FromMatrix(c.want).Data, 1e-13)
	}
}

func TestAStandardDeviationIsFiniteAtRoundingError(t *testing.T) {
	variance := ad.NewVariable("variance", ad.Row(-1e-17, 0, 4))
	got := evaluate(t, func(g *ad.Graph) expr {
		value, gradients := ad.ValueAndGrad(g.Var(variance).Std().Sum(), g.Var(variance))
		return ad.Concat(ad.Cols, value, gradients[0])
	})
	reference.Near(t, "value and gradient", got, []float64{2, 0, 0, 0.25}, 1e-15)
}

func TestSlowVariablesAreReadOnRefresh(t *testing.T) {
	slow, fast := &ad.Variable{Name: "slow", Value: ad.Row(2), Slow: true}, ad.NewVariable("fast", ad.Row(1))
	p, err := ad.Compile(func(g *ad.Graph) []expr { return []expr{g.Var(slow).Square().Add(g.Var(fast))} })
	if err != nil {
		t.Fatal(err)
	}
	slow.Data[0], fast.Data[0] = 3, 10
	p.Run()
	reference.Near(t, "before", p.Outputs[0].Data, []float64{14}, 0)
	p.Refresh()
	p.Run()
	reference.Near(t, "after", p.Outputs[0].Data, []float64{19}, 0)
}

func TestTraceNamesTheCause(t *testing.T) {
	x := ad.NewVariable("x", ad.Row(0))
	for want, formula := range map[string]func(g *ad.Graph) expr{
		"variable speed gave NaN": func(g *ad.Graph) expr { return g.Var(ad.NewVariable("speed", ad.Row(math.NaN()))).Sin() },
		"cholesky gave NaN":       func(g *ad.Graph) expr { return g.Var(x).Shift(-1).LogDet() },
		"div gave +Inf in gradient of norm sqrt": func(g *ad.Graph) expr {
			defer g.Within("norm")()
			return g.Var(x).Sqrt()
		},
	} {
		objective, err := ad.NewObjective([]*ad.Variable{x}, formula)
		if err == nil {
			err = objective.Trace()
		}
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMisuseIsAnErrorWithShapes(t *testing.T) {
	for want, formula := range map[string]func(g *ad.Graph) expr{
		"cannot multiply a 1×2 by a 1×2": func(g *ad.Graph) expr { return g.Row(1, 2).MatMul(g.Row(1, 2)) },
		"a 1×2 and a 1×3":                func(g *ad.Graph) expr { return g.Row(1, 2).Add(g.Row(1, 2, 3)) },
		"position 2 is outside":          func(g *ad.Graph) expr { return g.Row(1, 2).Col(2) },
		"different graphs":               func(g *ad.Graph) expr { return g.Row(1).Add(ad.NewGraph().Row(1)) },
		"no axis 3":                      func(g *ad.Graph) expr { return g.Row(1, 2).Sum(3) },
		"step returned a nil": func(g *ad.Graph) expr {
			final, _ := ad.Scan(2, []expr{g.Row(1)}, nil, func(_, _ []expr) (next, emit []expr) { return []expr{nil}, nil })
			return final[0]
		},
		"is empty": func(g *ad.Graph) expr { return g.Row() },
		"use Pullback": func(g *ad.Graph) expr {
			x := g.Var(ad.NewVariable("x", ad.Zeros(2, 2))).T()
			value, _ := ad.ValueAndGrad(x.MatMul(x).Sum(), x)
			return value
		},
		"the formula needs more than the 4 GiB": func(g *ad.Graph) expr { return g.Row(1).Exp().Broadcast(shape(1, 1, 1<<29)) },
		"of memory allowed":                     func(g *ad.Graph) expr { return g.Fill(shape(1<<20, 1<<20, 1<<30), 0) },
	} {
		if _, err := ad.Compile(func(g *ad.Graph) []expr { return []expr{formula(g)} }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}
