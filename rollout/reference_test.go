package rollout_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/reference/toolbox"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
)

type rolloutCase struct {
	Model  toolbox.Model
	Policy toolbox.Policy
	Cost   struct {
		Length         float64 `json:"pole_length"`
		Widths, Target []float64
		Exploration    float64
	}
	Angles       []int       `json:"angle_indices"`
	PolicyInputs []int       `json:"policy_input_indices"`
	ModelInputs  []int       `json:"model_input_indices"`
	Differences  []int       `json:"difference_indices"`
	Mean         []float64   `json:"initial_mean"`
	Cov          [][]float64 `json:"initial_covariance"`
	Horizon      int
	Discount     float64
	Expected     struct {
		Means        [][]float64
		Covariances  [][][]float64
		StepCosts    []float64   `json:"step_costs"`
		Total        float64     `json:"total_cost"`
		Centers      [][]float64 `json:"gradient_centers"`
		Targets      [][]float64 `json:"gradient_targets"`
		Lengthscales [][]float64 `json:"gradient_log_lengthscales"`
	}
}

// loop returns the case's closed loop for one width of the cost, without its policy.
func (c rolloutCase) loop(t *testing.T, width float64) rollout.Loop {
	state := rollout.State{Spec: envs.Spec{Actions: []envs.Action{{Name: "force"}}}}
	var signals []cost.Signal
	for i, name := range []string{"x", "v", "w", "theta"} {
		state.Spec.Signals = append(state.Spec.Signals, envs.Signal{Name: name, Angle: slices.Contains(c.Angles, i)})
		signals = append(signals, cost.Signal{Name: name})
	}
	c.checkLayout(t, state)
	l, goal := c.Cost.Length, c.Cost.Target
	tip, err := cost.New(append(signals, cost.Signal{Name: "force"}), cost.Term{
		Of: []string{
			fmt.Sprintf("x - (%v) + %v*(sin(theta) - sin(%v))", goal[0], l, goal[3]),
			fmt.Sprintf("%v*(cos(theta) - cos(%v))", l, goal[3]),
		},
		Cost: cost.Saturating{Width: []float64{width}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return rollout.Loop{
		State: state, Transition: state.Differences(c.Model.Posterior(t)), Cost: tip,
		Start:   rollout.Normal{Mean: autodiff.NewVariable("mean", autodiff.Row(c.Mean...)), Cov: autodiff.NewVariable("cov", autodiff.FromRows(c.Cov))},
		Horizon: c.Horizon, Discount: c.Discount, Exploration: c.Cost.Exploration,
	}
}

// checkLayout compares the toolbox's index lists with what follows from the signals' declarations.
func (c rolloutCase) checkLayout(t *testing.T, s rollout.State) {
	inputs := []int(s.ModelInputs())
	features := inputs[:len(inputs)-len(s.Spec.Actions)]
	got, want := [][]int{features, inputs, gauss.Span(0, s.Dim())}, [][]int{c.PolicyInputs, c.ModelInputs, c.Differences}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("the policy's inputs, the model's inputs and the differences are %v, and the case has %v", got, want)
	}
}

// build returns the total cost with its gradient in one row, the step costs, the means and the covariances.
func (c rolloutCase) build(t *testing.T) func(g *autodiff.Graph) []autodiff.Expr {
	return func(g *autodiff.Graph) []autodiff.Expr {
		policy, variables := c.Policy.Build()
		var path rollout.Trajectory
		var total, costs autodiff.Expr
		for _, width := range c.Cost.Widths { // the toolbox averages over widths
			loop := c.loop(t, width)
			loop.Policy = policy
			path = rollout.Gaussian{}.Rollout(g, loop)
			share := 1 / float64(len(c.Cost.Widths))
			total, costs = autodiff.Total(total, path.Total.Scale(share)), autodiff.Total(costs, path.Costs.Scale(share))
		}
		total, gradients := autodiff.ValueAndGrad(total, g.Var(variables[0]), g.Var(variables[1]), g.Var(variables[2]))
		gradient := autodiff.Concat(autodiff.Cols, gradients[0].Flat(), gradients[1].Flat(), gradients[2].Flat())
		return []autodiff.Expr{total, gradient, costs, path.Means, path.Covs}
	}
}

func TestReferenceRollouts(t *testing.T) {
	reference.Each(t, "toolbox/rollout_cartpole.json", func(t *testing.T, c rolloutCase) {
		got, err := autodiff.Evaluate(c.build(t))
		if err != nil {
			t.Fatal(err)
		}
		want := c.Expected
		reference.Near(t, "error of the total cost", []float64{got[0].Data[0] - want.Total}, []float64{0}, 5e-6)
		gradient := reference.Flat(slices.Concat(want.Centers, want.Targets, want.Lengthscales))
		if relative := floats.Distance(got[1].Data, gradient, 2) / floats.Norm(gradient, 2); !(relative <= 1e-5) {
			t.Errorf("the gradient has a relative error of %v", relative)
		}
		reference.Near(t, "errors of the step costs", floats.SubTo(got[2].Data, got[2].Data, want.StepCosts), make([]float64, c.Horizon), 5e-6)
		for step := range c.Horizon {
			reference.Near(t, fmt.Sprint("mean ", step+1), got[3].Data[4*step:][:4], want.Means[step+1], 1e-5)
			reference.Near(t, fmt.Sprint("covariance ", step+1), got[4].Data[16*step:][:16], reference.Flat(want.Covariances[step+1]), 1e-5)
		}
	})
}
