package cost_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

func wide() belief { return newBelief(v(0.3, -0.4), v(0.5, 0.2), v(0.2, 0.3)) }

// stockCost is the sum of the sigmoids of each row, in Gorgonia's own operations.
func stockCost(x expr) expr {
	return autodiff.Stock(func(args ...*gorgonia.Node) (*gorgonia.Node, error) {
		return gorgonia.Sum(gorgonia.Must(gorgonia.Sigmoid(args[0])), 1)
	}, x)
}

// terms has one of each kind, on affine formulas, so that what each reads is exactly Gaussian.
func terms() map[string]cost.Term {
	return map[string]cost.Term{
		"saturating": {Weight: 2, Cost: cost.Saturating{Target: v(0.1, 0.2), Width: v(0.7, 1.1)}},
		"quadratic":  {Weight: 0.3, Of: of("x - y", "y"), Cost: cost.Quadratic{Target: v(1, 0), Weight: symmetric(v(1, 2), v(2, 4))}},
		"linear":     {Weight: -1, Cost: cost.Linear{Target: v(1, 2), Slope: v(0.5, -0.7)}},
		"hinge":      {Of: of("x + 0.37*y"), Cost: cost.Hinge{Slope: 1.5, Lower: -0.5, Upper: 0.6}},
		"stock":      {Weight: 3, Of: of("x", "x - 2*y"), Cost: gauss.Func(stockCost)},
	}
}

// eachSum runs check on every term alone, and on every pair.
func eachSum(t *testing.T, check func(t *testing.T, c gauss.Map, kinds ...string)) {
	t.Helper()
	all := terms()
	kinds := slices.Sorted(maps.Keys(all))
	for i, a := range kinds {
		t.Run(a, func(t *testing.T) { check(t, newCost(t, "x y", all[a]), a) })
		for _, b := range kinds[i:] {
			other := all[b]
			other.Of = map[bool][]string{true: of("y - 0.29*x"), false: of("y - 0.29*x", "x + 0.1")}[b == "hinge"]
			t.Run(a+"+"+b, func(t *testing.T) { check(t, newCost(t, "x y", all[a], other), a, b) })
		}
	}
}

func TestClosedFormsAgreeWithQuadrature(t *testing.T) {
	eachSum(t, func(t *testing.T, c gauss.Map, kinds ...string) {
		dense, tolerance := grid(60), 1e-10
		if slices.Contains(kinds, "hinge") {
			dense, tolerance = 300, 1e-5 // the grid converges slowly at a kink
		}
		got, want := momentsOf(t, gauss.Exact{Fallback: grid(60)}, c, wide()), momentsOf(t, dense, c, wide())
		if len(kinds) == 2 && !slices.ContainsFunc(kinds, func(kind string) bool { return kind != "hinge" && kind != "stock" }) {
			reference.Near(t, "variance to second order", got[1:2], want[1:2], 0.02)
			got[1] = want[1]
		}
		reference.Near(t, "mean, variance and slope", got, want, tolerance)
	})
}

func TestSinesHaveExactMoments(t *testing.T) {
	c := newCost(t, "x y°",
		cost.Term{Of: of("x + sin(y)*cos(x - 1)", "cos(y)^2"), Cost: cost.Linear{Slope: v(2, 3)}},
		cost.Term{Of: of("sin(2*y + 1) - y"), Cost: cost.Linear{}})
	reference.Near(t, "moments", momentsOf(t, gauss.Exact{}, c, wide()), momentsOf(t, grid(60), c, wide()), 1e-12)
}

func TestOtherFormulasGoToTheFallback(t *testing.T) {
	c := newCost(t, "x y",
		cost.Term{Of: of("x*cos(y)", "sin(y)"), Cost: cost.Linear{}},
		cost.Term{Of: of("x - y"), Cost: cost.Linear{}})
	var stages []string
	exact := gauss.Exact{Fallback: grid(60), Report: func(stage string, _ gauss.Integrator) { stages = append(stages, stage) }}
	reference.Near(t, "moments", momentsOf(t, exact, c, wide()), momentsOf(t, grid(60), c, wide()), 1e-12)
	if !slices.Equal(stages, []string{"cost formulas"}) {
		t.Errorf("the fallback was used for %q", stages)
	}
	reference.Near(t, "value", at(t, c, v(2, 3)), v(2*math.Cos(3)+math.Sin(3)-1), 1e-14)
}

func checkGradients(t *testing.T, c gauss.Map) {
	t.Helper()
	points, x := autodiff.NewVariable("points", autodiff.FromRows([][]float64{{0.9, 0.3}, {-1, 0.2}, {0.1, -0.8}})), wide()
	gradcheck.Test(t, func(g graph) expr { y, _ := c.At(g.Var(points)); return y }, points)
	gradcheck.Test(t, func(g graph) expr { return flat(gauss.Exact{Fallback: grid(12)}.Integrate(c, x.in(g))) }, x.mean, x.cov)
}

func TestGradients(t *testing.T) {
	eachSum(t, func(t *testing.T, c gauss.Map, _ ...string) { checkGradients(t, c) })
	t.Run("angles and other formulas", func(t *testing.T) {
		checkGradients(t, newCost(t, "x y°",
			cost.Term{Cost: cost.Saturating{Target: v(0, 3)}},
			cost.Term{Of: of("x*y", "y"), Cost: cost.Quadratic{}}))
	})
}

func TestSingularBeliefsGiveFiniteGradients(t *testing.T) {
	eachSum(t, func(t *testing.T, c gauss.Map, _ ...string) {
		x := wide()
		objective, err := autodiff.NewObjective([]*autodiff.Variable{x.mean, x.cov}, func(g graph) expr {
			y := gauss.Exact{Fallback: grid(12)}.Integrate(c, x.in(g))
			return y.Mean.Add(y.Cov.Std()).Add(y.Slope.Sum())
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, mean := range [][]float64{{0.1, 0.2}, {0.6, 0}, {-300, 40}} { // a target, a bound, and far from both
			for _, cov := range [][]float64{{0, 0, 0, 0}, {1, 2, 2, 4}, {0, 0, 0, 1}, {1e-30, 0, 0, 1e-90}} {
				copy(x.mean.Data, mean)
				copy(x.cov.Data, cov)
				if err := objective.Trace(); err != nil {
					t.Errorf("at N(%v, %v): %v", mean, cov, err)
				}
			}
		}
	})
}

func TestVarianceDifferentiatesInsideAScan(t *testing.T) {
	all, x := terms(), wide()
	c := newCost(t, "x y", all["saturating"], all["quadratic"], all["hinge"])
	gradcheck.Test(t, func(g graph) expr {
		_, costs := autodiff.Scan(3, []expr{x.in(g).Mean, x.in(g).Cov}, nil, func(state, _ []expr) (next, emit []expr) {
			y := gauss.Exact{}.Integrate(c, gauss.Gaussian{Mean: state[0], Cov: state[1]})
			return []expr{state[0].Sin(), state[1].Scale(0.8)}, []expr{y.Mean.Add(y.Cov.Std())}
		})
		return costs[0].Sum()
	}, x.mean, x.cov)
}
