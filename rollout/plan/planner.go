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
		objective, path := s.Objective(g, l)
		return []autodiff.Expr{objective, path.Total}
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
		objective, path := s.Objective(g, l)
		_, gradients = autodiff.ValueAndGrad(objective, g.Var(l.Plan.Offsets))
		p.draws = path.Draws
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

// Result says how good a plan is.
type Result struct {
	Objective float64 // +Inf after an error
	Cost      float64 // the loop's own J
}

// Improve tries at most the given number of Newton steps. It leaves the plan with gains that hold the plant to it,
// and whose last would hold it there for good.
func (p *Planner) Improve(ctx context.Context, steps int) (Result, error) {
	const patience, leastGain = 3, 1e-4
	failed, gentleness := Result{Objective: math.Inf(1)}, p.settings.Gentleness
	damping, holds, objective := gentleness, p.survey.lasting, 0.0
	// With no doubt the gains cost nothing, so they are free to suit the Newton step.
	_, nominal := p.settings.Method.(rollout.Nominal)
	if nominal {
		damping, holds, objective = gentleness/10, p.survey.evenly, p.objective()
	}
	for k, idle := 0, 0; k < steps && idle < patience; k++ {
		if err := errors.Join(ctx.Err(), p.survey.regain(damping, holds)); err != nil {
			return failed, err
		}
		if p.draws != nil {
			p.draws.Redraw(p.seed + 1 + uint64(k))
		}
		if !nominal {
			objective = p.objective()
		}
		before, length := objective, 0.0
		switch objective, length = p.step(objective); {
		case nominal && length == 1:
			damping = max(damping/3, 1e-5*gentleness)
		case nominal && length < 0.3:
			damping *= 4
		}
		if idle++; before-objective > leastGain*math.Abs(before) {
			idle = 0
		}
	}
	if nominal && p.survey.regain(gentleness, p.survey.lasting) != nil {
		return failed, ErrNotFinite
	}
	if objective = p.objective(); math.IsNaN(objective - objective) {
		return failed, ErrNotFinite
	}
	return Result{objective, p.value.Outputs[1].Data[0]}, nil
}

// step moves the offsets by the longest share of a Newton step that lowers the objective, which may be none.
func (p *Planner) step(objective float64) (lower, length float64) {
	p.gradient.Run()
	offsets := p.Plan.Offsets.Data
	from, step := slices.Clone(offsets), p.survey.newton(p.gradient.Outputs[0])
	for length = 1; length > 0.03; length /= 3 {
		floats.AddScaledTo(offsets, from, length, step)
		if lower = p.objective(); lower < objective {
			return lower, length
		}
	}
	copy(offsets, from)
	return objective, 0
}

func (p *Planner) objective() float64 {
	p.value.Run()
	return p.value.Outputs[0].Data[0]
}

// Actions returns the actions on the plan's nominal path, with a row for each step.
// The next call of any method overwrites them.
func (p *Planner) Actions() autodiff.Value {
	p.survey.Run()
	return p.survey.actions
}
