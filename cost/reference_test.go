package cost_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

type toolboxCase struct {
	Kind string
	Cost struct {
		Target, Widths []float64
		Weight         [][]float64
		Slope          any // a list, or a number for a hinge
		Lower, Upper   *float64
		PoleLength     float64 `json:"pole_length"`
		Exploration    float64
	}
	Mean     []float64   `json:"input_mean"`
	Cov      [][]float64 `json:"input_covariance"`
	Expected struct {
		Cost           float64     `json:"expected_cost"`
		Variance       float64     `json:"cost_variance"`
		ByMean         []float64   `json:"gradient_mean"`
		ByCov          [][]float64 `json:"gradient_covariance"`
		VarianceByMean []float64   `json:"variance_gradient_mean"`
		VarianceByCov  [][]float64 `json:"variance_gradient_covariance"`
	}
}

// costs returns the maps whose moments the case averages.
func (c toolboxCase) costs(t *testing.T) (costs []gauss.Map) {
	t.Helper()
	settings := c.Cost
	switch c.Kind {
	case "saturating":
		return []gauss.Map{cost.Saturating{Target: settings.Target, Weight: symmetric(settings.Weight...)}}
	case "quadratic":
		return []gauss.Map{cost.Quadratic{Target: settings.Target, Weight: symmetric(settings.Weight...)}}
	case "linear":
		linear := cost.Linear{Target: settings.Target}
		for _, entry := range settings.Slope.([]any) {
			linear.Slope = append(linear.Slope, entry.(float64))
		}
		return []gauss.Map{linear}
	case "hinge":
		hinge := cost.Hinge{Slope: settings.Slope.(float64), Lower: math.Inf(-1), Upper: math.Inf(1)}
		if settings.Lower != nil {
			hinge.Lower = *settings.Lower
		}
		if settings.Upper != nil {
			hinge.Upper = *settings.Upper
		}
		return []gauss.Map{hinge}
	}
	l, x, theta := settings.PoleLength, settings.Target[0], settings.Target[3]
	for _, width := range settings.Widths {
		costs = append(costs, newCost(t, "x dx dtheta theta°", cost.Term{
			Of:   of(fmt.Sprintf("x + %v*sin(theta)", l), fmt.Sprintf("%v*cos(theta)", l)),
			Cost: cost.Saturating{Target: v(x+l*math.Sin(theta), l*math.Cos(theta)), Width: v(width)},
		}))
	}
	return costs
}

func TestReferenceCosts(t *testing.T) {
	reference.Each(t, "toolbox/cost.json", func(t *testing.T, c toolboxCase) {
		x, costs := newBelief(c.Mean, c.Cov...), c.costs(t)
		got := evaluate(t, func(g graph) (results []expr) {
			var mean, variance expr
			for _, f := range costs {
				y := gauss.Exact{}.Integrate(f, x.in(g))
				mean, variance = autodiff.Total(mean, y.Mean, y.Cov.Std().Scale(c.Cost.Exploration)), autodiff.Total(variance, y.Cov)
			}
			for _, sum := range []expr{mean, variance} {
				value, gradients := autodiff.ValueAndGrad(sum.Scale(1/float64(len(costs))), g.Var(x.mean), g.Var(x.cov))
				results = append(results, value, gradients[0], gradients[1])
			}
			return results
		})
		const tolerance = 1e-11
		want := c.Expected
		reference.Near(t, "mean", got[0].Data, v(want.Cost), tolerance)
		reference.Near(t, "mean by mean", got[1].Data, want.ByMean, tolerance)
		reference.Near(t, "mean by covariance", got[2].Data, reference.Flat(want.ByCov), tolerance)
		reference.Near(t, "variance", got[3].Data, v(want.Variance), tolerance)
		if want.VarianceByMean != nil {
			reference.Near(t, "variance by mean", got[4].Data, want.VarianceByMean, tolerance)
			reference.Near(t, "variance by covariance", got[5].Data, reference.Flat(want.VarianceByCov), tolerance)
		}
	})
}

func TestReferenceTaskCosts(t *testing.T) {
	tip := of("0.5*sin(a) + 0.5*sin(b)", "1 - 0.5*cos(a) - 0.5*cos(b)")
	tasks := map[string]struct {
		signals string
		of      []string
		width   []float64
	}{
		"pendulum":             {"da a°", of("a - pi"), v(0.5)},
		"cart_pole":            {"x dx da a°", of("x + 0.5*sin(a)", "0.5*(1 + cos(a))"), v(0.25)},
		"double_pendulum":      {"da db a° b°", tip, v(0.5)},
		"pendubot":             {"da db a° b°", tip, v(0.25)},
		"cart_double_pendulum": {"x dx da db a° b°", of("x - sin(a) - sin(b)", "2 - cos(a) - cos(b)"), v(0.5)},
		"unicycle": {
			"droll dyaw dwheel dpitch dtable xc yc roll yaw pitch",
			of("xc - 0.81*sin(pitch)", "yc - 1.03*sin(roll)", "1.03 - 0.22*cos(roll) - 0.81*cos(roll)*cos(pitch)", "yaw"),
			v(math.Sqrt2, math.Sqrt2, 1/math.Sqrt(8), 4*math.Pi),
		},
	}
	type taskCase struct {
		System   string
		State    []float64
		Expected struct {
			Cost  float64   `json:"state_cost"`
			State []float64 `json:"model_state"`
		}
	}
	reference.Each(t, "toolbox/dynamics.json", func(t *testing.T, c taskCase) {
		task, state := tasks[c.System], c.State
		if c.Expected.State != nil {
			state = c.Expected.State
		}
		f := newCost(t, task.signals, cost.Term{Of: task.of, Cost: cost.Saturating{Width: task.width}})
		reference.Near(t, "cost", at(t, f, state), v(c.Expected.Cost), 1e-12)

		// With no fallback, this also shows that every task's cost has a closed form.
		certain := belief{autodiff.NewVariable("mean", autodiff.Row(state...)), autodiff.NewVariable("cov", autodiff.Zeros(len(state), len(state)))}
		reference.Near(t, "moments", momentsOf(t, gauss.Exact{}, f, certain)[:2], v(c.Expected.Cost, 0), 1e-12)
	})
}
