// Package rollout predicts a closed loop over a horizon, and gives its expected cumulative cost as a graph:
//
//	J = Σ γᵗ (E[cₜ] + b √Var[cₜ]),  t = 1…H
//
// Here cₜ is the cost of the signals after step t and of the action chosen at its start. Differentiate J
// with [autodiff.NewObjective]. Angles, differences, delay and the policy's sensor noise all follow from the [State].
package rollout

import (
	"cmp"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Loop is a policy acting on a model of a plant.
type Loop struct {
	State  State
	Start  Start
	Policy gauss.Map // from the state's features, as the sensors give them, to the action
	// Plan, if set, stands between the features and the policy, which then reads its outputs.
	Plan       *Plan
	Transition Transition
	Cost       gauss.Map // from the signals and the action to one number
	Horizon    int
	// Discount is γ. Zero means 1.
	Discount float64
	// Exploration is b. A negative value favours uncertain outcomes, and a positive one is cautious.
	Exploration float64
}

// check fails unless the loop has all its parts, and they are in range.
func (l Loop) check(g *autodiff.Graph) {
	switch s := l.State; {
	case l.Start == nil || l.Policy == nil || l.Cost == nil || l.Transition.Predict == nil || l.Transition.Update == nil:
		autodiff.Failf("rollout: a loop needs a Start, a Policy, a Transition and a Cost")
	case l.Horizon < 1:
		autodiff.Failf("rollout: the horizon is %d, and must be at least 1", l.Horizon)
	case !(l.Discount >= 0):
		autodiff.Failf("rollout: the discount is %v, and must not be negative", l.Discount)
	case s.Delay < 0 || s.History < 0:
		autodiff.Failf("rollout: the delay is %d and the history %d, and neither may be negative", s.Delay, s.History)
	case l.Plan != nil && !l.Plan.fits(s, l.Horizon):
		autodiff.Failf("rollout: the plan is not of this state's size and %d steps; make it with NewPlan", l.Horizon)
	case l.Start.Gaussian(g).Dim() != s.Dim():
		autodiff.Failf("rollout: the start has %d coordinates, and the state %d", l.Start.Gaussian(g).Dim(), s.Dim())
	}
}

// Method is a way to carry a belief about the state through the loop.
type Method interface {
	Rollout(g *autodiff.Graph, l Loop) Trajectory
}

// Trajectory is a prediction. Each batch has one entry for each of the steps 1…H.
type Trajectory struct {
	Total autodiff.Expr // J, or NaN if a variance is clearly negative
	Costs autodiff.Expr // H×1×1, without the discount
	Means autodiff.Expr // H×1×D
	Covs  autodiff.Expr // H×D×D
	// Draws holds the random numbers that these depend on, or is nil if there are none.
	Draws *gauss.Draws
}

// Discounts returns γᵗ for the steps 1…H.
func (l Loop) Discounts() []float64 {
	discounts := make([]float64, l.Horizon)
	for t := range discounts {
		discounts[t] = math.Pow(cmp.Or(l.Discount, 1), float64(t+1))
	}
	return discounts
}

// trajectory adds up what the steps emitted: their costs, means and covariances.
func (l Loop) trajectory(emitted []autodiff.Expr) Trajectory {
	costs, g := emitted[0], emitted[0].Graph()
	start := l.Start.Gaussian(g)
	total := costs.Flat().Mul(g.Row(l.Discounts()...)).Sum().Mul(gauss.CheckVariances(start.Mean, start.Cov.Diag()))
	return Trajectory{Total: total, Costs: costs, Means: emitted[1], Covs: emitted[2]}
}

// charge returns what one step adds to J, given the distribution of its cost.
func (l Loop) charge(cost gauss.Gaussian) autodiff.Expr {
	if l.Exploration == 0 {
		return cost.Mean
	}
	return cost.Mean.Add(cost.Cov.Std().Scale(l.Exploration))
}

// stages is one step of the loop as three maps, so that every method shares its logic.
type stages struct {
	// noise holds the variances of the sensor errors that the policy sees. It is empty if there are none.
	noise []float64
	// predict maps the state and those errors to the extended state and the transition's prediction. It may be noisy.
	predict gauss.Map
	// update maps that to the next state and the action.
	update gauss.Map
	// cost maps that to the cost.
	cost gauss.Map
}

// stages returns the stages of the step with these inputs, which start with the plan's.
func (l Loop) stages(input []autodiff.Expr) stages {
	s := l.State
	if l.Plan != nil {
		l.Policy = gauss.Chain{gauss.Affine{A: input[0], B: input[1]}, l.Policy}
	}
	dim, angles := s.Dim(), s.angles()
	features, extended := s.featuresOf(dim), gauss.Span(0, s.extended())
	noise, sense := s.sensors()
	predict := gauss.Chain{withSinCos(angles)}
	if noise != nil {
		// The state as sensed follows the true one. Their sines come from one stage, which gives their exact covariance.
		for _, i := range s.angles() {
			angles = append(angles, dim+i)
		}
		predict = gauss.Chain{sense, withSinCos(angles)}
		for k, i := range features {
			if features[k] += dim; i >= dim {
				features[k] += len(angles)
			}
		}
		end := 2*dim + 2*len(angles)
		extended = slices.Concat(gauss.Span(0, dim), gauss.Span(2*dim, 2*dim+len(angles)), gauss.Span(end, end+s.actions()))
	}
	return stages{
		noise: noise,
		predict: append(predict,
			gauss.Append{Map: gauss.Chain{features, gauss.Named{Name: "policy", Map: l.Policy, Outputs: s.actions()}}},
			extended,
			gauss.Append{Map: gauss.Named{Name: "model", Map: l.Transition.Predict}}),
		update: gauss.Stack{l.Transition.Update, s.action(0)},
		cost: gauss.Chain{
			append(gauss.Span(0, s.signals()), gauss.Span(dim, dim+s.actions())...),
			gauss.Named{Name: "cost", Map: l.Cost, Outputs: 1},
		},
	}
}

// sensors returns the variances of the errors in the readings that make up the state, and the map from
// the state and those errors to the state followed by the state as sensed.
func (s State) sensors() (variances []float64, sense gauss.Map) {
	dim := s.Dim()
	var rows [][]float64
	for i := range dim {
		row := make([]float64, 2*dim)
		row[i], row[dim+i] = 1, 1
		rows = append(rows, row)
	}
	for i := range s.measured() {
		std := s.Spec.Signals[i%s.signals()].NoiseStd
		if std == 0 {
			continue
		}
		// The error of a reading enters the change that ends at it, and with the other sign the one that starts at it.
		row := make([]float64, 2*dim)
		if row[dim+i] = 1; i >= s.signals() {
			row[dim+i] = -1
		}
		if older := i + s.signals(); older < s.measured() {
			row[dim+older] = 1
		}
		variances, rows = append(variances, std*std), append(rows, row)
	}
	return variances, gauss.Linear(autodiff.FromRows(rows))
}
