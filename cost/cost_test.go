package cost_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

func TestATargetOfPiIsReachedAtMinusPi(t *testing.T) {
	for _, kind := range []gauss.Map{
		cost.Saturating{Target: v(1, math.Pi), Width: v(0.5)},
		&cost.Quadratic{Target: v(1, math.Pi), Weight: symmetric(v(2, 1), v(1, 3))},
	} {
		c := newCost(t, "x theta°", cost.Term{Cost: kind})
		reference.Near(t, "at the target", at(t, c, v(1, math.Pi), v(1, -math.Pi), v(1, 5*math.Pi)), v(0, 0, 0), 1e-14)
		reference.Near(t, "across the seam", at(t, c, v(1.2, -3.13)), at(t, c, v(1.2, 2*math.Pi-3.13)), 1e-14)
		reference.Near(t, "near the target", at(t, c, v(1.01, 3.15)), at(t, kind, v(1.01, 3.15)), 1e-8)
		if opposite := at(t, c, v(1, 0))[0]; opposite < 0.99 {
			t.Errorf("the opposite angle costs only %v", opposite)
		}
		around := func(theta float64) []float64 {
			return momentsOf(t, gauss.Exact{}, c, newBelief(v(1, theta), v(0.1, 0.02), v(0.02, 0.2)))
		}
		reference.Near(t, "moments", around(-math.Pi), around(math.Pi), 1e-14)
	}
}

func TestWhichFormulasAreAngles(t *testing.T) {
	const x, a, b = 0.5, 7.0, -2.0
	chord := func(angle float64) float64 { return 2 - 2*math.Cos(angle) }
	square := func(d float64) float64 { return d * d }
	for text, want := range map[string]float64{
		"a": chord(a), "2*a - b + 1": chord(2*a - b + 1),
		"a/2": square(a / 2), "a + x": square(a + x), "a + sin(b)": square(a + math.Sin(b)), "7": 49,
	} {
		c := newCost(t, "x a° b°", cost.Term{Of: of(text), Cost: cost.Quadratic{}})
		reference.Near(t, text, at(t, c, v(x, a, b)), v(want), 1e-14)
	}
	unwrapped := newCost(t, "a°", cost.Term{Cost: cost.Linear{}}, cost.Term{Cost: cost.Hinge{Slope: 2, Lower: -6, Upper: 6}})
	reference.Near(t, "linear and hinge", at(t, unwrapped, v(a)), v(a+2), 1e-14)
}

func TestWeightMatrixIsIndependentOfUnits(t *testing.T) {
	const k = 1e9
	plain := cost.Quadratic{Weight: symmetric(v(2, 1, 0), v(1, 3, 0), v(0, 0, 0))}
	scaled := cost.Quadratic{Weight: symmetric(v(2*k*k, 1, 0), v(1, 3/(k*k), 0), v(0, 0, 0))}
	reference.Near(t, "plain", at(t, plain, v(1, 2, 5)), v(18), 1e-14)
	reference.Near(t, "scaled", at(t, scaled, v(1/k, 2*k, 5)), v(18), 1e-14)
}

func TestErrorsPointAtTheSetting(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for want, term := range map[string]cost.Term{
		`of[1]: unknown signal "tehta"; did you mean "theta"?`: {Of: of("x", "sin(tehta)"), Cost: cost.Saturating{}},

		"of: there is nothing":          {Of: []string{}, Cost: cost.Linear{}},
		"of: a hinge takes one":         {Cost: cost.Hinge{Slope: 1}},
		"weight: is NaN":                {Weight: nan, Cost: cost.Linear{}},
		"cost: is missing":              {},
		"cost: gives a 3×2 value":       {Cost: gauss.Func(expr.Sin)},
		"cost: autodiff: position 5":    {Cost: gauss.Select{5}},
		"width[1]: is -1":               {Cost: cost.Saturating{Width: v(1, -1)}},
		"width[0]: is 0":                {Cost: cost.Quadratic{Width: v(0)}},
		"width[0]: is NaN":              {Cost: cost.Quadratic{Width: v(nan)}},
		"width: has length 3":           {Cost: cost.Saturating{Width: v(1, 1, 1)}},
		"width: is given together":      {Cost: cost.Saturating{Width: v(1), Weight: symmetric(v(1, 0), v(0, 1))}},
		"target: has length 1":          {Cost: cost.Saturating{Target: v(1)}},
		"target[1]: is +Inf":            {Cost: cost.Linear{Target: v(0, inf)}},
		"slope: has length 1":           {Cost: cost.Linear{Slope: v(1)}},
		"matrix: is 1×1":                {Cost: cost.Quadratic{Weight: symmetric(v(1))}},
		"matrix[1]: holds NaN":          {Cost: cost.Quadratic{Weight: symmetric(v(1, 0), v(0, nan))}},
		"matrix: has a negative eigen":  {Cost: cost.Quadratic{Weight: symmetric(v(1, 2), v(2, 1))}},
		"matrix: has a negative eigenv": {Cost: cost.Quadratic{Weight: symmetric(v(0, 1), v(1, 1))}},
		"slope: is 0":                   {Of: of("x"), Cost: cost.Hinge{}},
		"lower: is 1, above":            {Of: of("x"), Cost: cost.Hinge{Slope: 1, Lower: 1}},
		"lower: is NaN":                 {Of: of("x"), Cost: cost.Hinge{Slope: 1, Lower: nan}},
		"upper: is -Inf":                {Of: of("x"), Cost: cost.Hinge{Slope: 1, Upper: -inf}},
		"upper: neither bound":          {Of: of("x"), Cost: cost.Hinge{Slope: 1, Lower: -inf, Upper: inf}},
	} {
		_, err := cost.New(signals("x theta°"), cost.Term{Cost: cost.Linear{}}, term)
		if _, typed := errors.AsType[*cost.Error](err); !typed || !strings.HasPrefix(err.Error(), "cost[1]."+want) {
			t.Errorf("got the error %v, want cost[1].%s", err, want)
		}
	}
	if _, err := cost.New(signals("x")); err == nil {
		t.Error("a cost with no terms was accepted")
	}
	err := autodiff.Try(func() { cost.Saturating{Width: v(-1)}.At(autodiff.NewGraph().Row(0)) })
	if err == nil || !strings.Contains(err.Error(), "cost.Saturating: width[0]: is -1") {
		t.Errorf("got the error %v from a cost used on its own", err)
	}
}

func Example() {
	swingUp, err := cost.New(
		[]cost.Signal{{Name: "theta", Angle: true}, {Name: "torque"}},
		cost.Term{Of: []string{"theta"}, Cost: cost.Saturating{Target: []float64{math.Pi}, Width: []float64{0.5}}},
		cost.Term{Of: []string{"torque"}, Cost: cost.Quadratic{}, Weight: 0.01},
	)
	if err != nil {
		panic(err)
	}
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		certain, _ := swingUp.At(g.Row(-math.Pi, 2))
		uncertain := gauss.Exact{}.Integrate(swingUp, gauss.Gaussian{Mean: g.Row(-math.Pi, 2), Cov: g.Row(0.01, 1).Diagonal()})
		return []autodiff.Expr{certain, uncertain.Mean, uncertain.Cov.Std()}
	})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.3f, or %.3f ± %.3f\n", values[0].Data[0], values[1].Data[0], values[2].Data[0])
	// Output: 0.040, or 0.069 ± 0.050
}
