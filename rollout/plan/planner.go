// Package plan optimises the actions of a loop step by step, together with the feedback that holds a plant to them.
//
// The gradient is that of the loop's own rollout, by any method, and so takes in the model's doubt and the sensors' noise.
// The curvature comes from the Riccati recursion along the nominal path. Under that recursion's gains, the
// Gauss-Newton Hessian for the offsets has a block for each step and nothing else, so a Newton step is cheap.
// With [rollout.Nominal] as the method this is iterative LQR.
package plan

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
)

// Planner improves a plan. It serves one goroutine at a time.
type Planner struct {
	// Plan is what the planner works on. Change its entries to start from elsewhere.
	Plan *rollout.Plan

	settings        Settings
	survey          *survey
	value, gradient *autodiff.Program
	draws           *gauss.Draws // the gradient's, if it has any
	seed            uint64
}

// New compiles a planner for a loop, whose Policy maps the outputs of a plan to actions. Outputs of about ±1 should
// reach the actions' limits. If the loop has no Plan, the planner starts from one of zeros.
func New(l rollout.Loop, s Settings) (p *Planner, err error) {
	if err := s.complete(l); err != nil {
		return nil, err
	}
	if l.Plan == nil {
		l.Plan = rollout.NewPlan(l.State, l.Horizon)
	}
	p = &Planner{Plan: l.Plan, settings: s}
	if p.value, err = autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		total, _ := s.Objective(g, l)
		return []autodiff.Expr{total}
	}); err != nil {
		return nil, err
	}
	if p.survey, err = newSurvey(l, s); err != nil {
		return nil, err
	}
	// Gradients come from a few particles of their own, drawn afresh for each step. One that falls spoils only that step,
	// and the line search cannot reward a step for saving it by luck.
	if m, ok := s.Method.(rollout.Particles); ok {
		m.Count = max(cmp.Or(m.Count, rollout.DefaultParticles)/4, 2)
		s.Method, p.seed = m, m.Seed
	}
	p.gradient, err = autodiff.Compile(func(g *autodiff.Graph) (gradients []autodiff.Expr) {
		var total autodiff.Expr
		total, p.draws = s.Objective(g, l)
		_, gradients = autodiff.ValueAndGrad(total, g.Var(l.Plan.Offsets))
		return gradients
	})
	return p, err
}

// Refresh takes in a change to the model's variables.
func (p *Planner) Refresh() {
	for _, program := range []*autodiff.Program{p.survey.Program, p.value, p.gradient} {
		program.Refresh()
	}
}

// ErrNotFinite says that the prediction under a plan is not finite.
var ErrNotFinite = errors.New("plan: the prediction is not finite")

// Improve tries at most the given number of Newton steps, and returns the objective. It leaves the plan with
// gains that hold the plant to it, and whose last would hold it there for good. After an error the objective is +Inf.
func (p *Planner) Improve(ctx context.Context, steps int) (cost float64, err error) {
	const patience, leastGain = 3, 1e-4
	// With no doubt the gains cost nothing, so they may serve as the damping of Levenberg and Marquardt.
	_, nominal := p.settings.Method.(rollout.Nominal)
	stiffness, idle := p.settings.Stiffness, 0
	cost = p.cost()
	for k := 0; k < steps && idle < patience; k++ {
		if err := errors.Join(ctx.Err(), p.survey.regain(stiffness, !nominal)); err != nil {
			return math.Inf(1), err
		}
		if p.draws != nil {
			p.draws.Redraw(p.seed + 1 + uint64(k))
		}
		if !nominal {
			cost = p.cost()
		}
		before, length := cost, 0.0
		switch cost, length = p.step(cost); {
		case nominal && length == 1:
			stiffness = max(stiffness/3, 1e-4*p.settings.Stiffness)
		case nominal && length < 0.3:
			stiffness *= 4
		}
		if idle++; before-cost > leastGain*math.Abs(before) {
			idle = 0
		}
	}
	if nominal {
		err = p.survey.regain(p.settings.Stiffness, true)
	}
	if err != nil || math.IsNaN(cost-cost) {
		return math.Inf(1), ErrNotFinite
	}
	return cost, nil
}

// step moves the offsets by the longest share of a Newton step that lowers the cost, which may be none.
func (p *Planner) step(cost float64) (lower, length float64) {
	p.gradient.Run()
	offsets := p.Plan.Offsets.Data
	from, step := slices.Clone(offsets), p.survey.newton(p.gradient.Outputs[0])
	for length = 1; length > 0.03; length /= 3 {
		floats.AddScaledTo(offsets, from, length, step)
		if lower = p.cost(); lower < cost {
			return lower, length
		}
	}
	copy(offsets, from)
	return cost, 0
}

func (p *Planner) cost() float64 {
	p.value.Run()
	return p.value.Outputs[0].Data[0]
}

// Actions returns the actions on the plan's nominal path, with a row for each step.
// The next call of any method overwrites them.
func (p *Planner) Actions() autodiff.Value {
	p.survey.Run()
	return p.survey.actions
}
