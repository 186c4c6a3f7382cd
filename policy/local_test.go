package policy_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout/gauss"
)

// threeLaws has two features and two actions. Its centres are two apart, or more.
func threeLaws() policy.Local {
	gains := autodiff.FromRows([][]float64{{1, 2}, {3, 4}, {-1, 0}, {0.5, 1}, {0, -2}, {1, 0}})
	gains.Batch, gains.Rows = 3, 2
	return policy.Local{
		Centers: autodiff.NewVariable("centers", autodiff.FromRows([][]float64{{0, 0}, {2, 0}, {-1, 3}})),
		Outputs: autodiff.NewVariable("outputs", autodiff.FromRows([][]float64{{0.1, -0.2}, {0.5, 0.3}, {-1, 0.7}})),
		Gains:   autodiff.NewVariable("gains", gains),
	}
}

func outputsAt(t *testing.T, p gauss.Map, points ...[]float64) []float64 {
	t.Helper()
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		return []autodiff.Expr{gauss.MeanOf(p)(g.Const(autodiff.FromRows(points)))}
	})
	if err != nil {
		t.Fatal(err)
	}
	return values[0].Data
}

func TestALocalPolicyIsEachLawNearItsCentreAndBlendsThemBetween(t *testing.T) {
	p := threeLaws()
	reference.Near(t, "at the centres", outputsAt(t, p, slices.Collect(slices.Chunk(p.Centers.Data, 2))...), p.Outputs.Data, 1e-6)
	reference.Near(t, "beside them", outputsAt(t, p, []float64{0.1, -0.1}, []float64{2.1, 0.1}, []float64{-1.1, 3}),
		[]float64{-0.1, -0.4, 0.45, 0.4, -1, 0.9}, 1e-5)
	reference.Near(t, "midway", outputsAt(t, p, []float64{1, 0}), []float64{(1.1 + 1.5) / 2, (1.8 + 0.3) / 2}, 1e-3)
}

func TestFarAwayALocalPolicyStaysAtItsLimits(t *testing.T) {
	for _, far := range []float64{1e3, 1e9, 1e30} {
		reference.Near(t, "outputs", outputsAt(t, threeLaws(), []float64{0, far}, []float64{0, -far}),
			[]float64{math.Pi / 2, math.Pi / 2, -math.Pi / 2, -math.Pi / 2}, 0)
	}
}

func TestLocalGradient(t *testing.T) {
	// The points are near one centre, between two, and where one output is clipped.
	p, x := threeLaws(), autodiff.NewVariable("x", autodiff.FromRows([][]float64{{0.1, 0.05}, {1.05, -0.1}, {-1.6, 3.2}}))
	gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return gauss.MeanOf(p)(g.Var(x)) }, append(p.Variables(), x)...)
}
