package learn

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// method returns the way to predict: the one configured, or else the one that suits the start.
func (l *Learner) method() rollout.Method {
	if l.config.Rollout != nil {
		return l.config.Rollout
	}
	if l.sampled() {
		return rollout.Particles{}
	}
	if name, wide := l.wideStart(); wide {
		l.note("predicting with particles, because " + name + " starts too widely for one Gaussian")
		return rollout.Particles{}
	}
	return rollout.Gaussian{}
}

// sampled reports whether the model or the policy has no exact moments by design.
func (l *Learner) sampled() bool { return l.local || l.config.Structure == Mechanics }

// choosePolicy settles the kind of policy, and tells it whether its search will be noisy. That goes by the configuration
// and the declaration alone, so that a checkpoint stands for the same policy whatever is seen later.
func (l *Learner) choosePolicy() {
	c := &l.config
	wide, unknown := false, false
	for _, signal := range l.state.Spec.Signals {
		wide = wide || signal.Angle && signal.Start != nil && signal.Start.Std > wideAngle
		unknown = unknown || signal.Angle && signal.Start == nil
	}
	kind := c.Policy
	switch {
	case c.Planner != nil, kind == nil && c.Structure == Mechanics && !wide && !unknown: // one path serves all starts
		kind = policy.NewLocal(min(c.PlanningHorizon, MaxLaws))
	case kind == nil:
		kind = policy.NewRBF(DefaultBasis)
	}
	blank := [][]float64{make([]float64, rollout.NewPlan(l.state, 1).Gains.Rows)}
	_, l.local = kind(policy.Setup{Samples: blank, Actions: len(l.state.Spec.Actions), Random: stream(0, 0, "")}).(policy.Local)
	_, noisy := c.Rollout.(rollout.Particles)
	noisy = noisy || c.Rollout == nil && (wide || l.sampled())
	c.Policy = func(s policy.Setup) policy.Policy {
		s.Noisy = noisy
		return kind(s)
	}
}

// rollout builds the prediction of a loop. If it has random draws, they come from random.
func (l *Learner) rollout(g *autodiff.Graph, loop rollout.Loop, random *rand.Rand) rollout.Trajectory {
	method := l.method()
	if particles, ok := method.(rollout.Particles); ok && particles.FellBack == nil {
		particles.FellBack = func(reason string) {
			l.note(reason + ", so particles take independent draws in place of function samples")
		}
		method = particles
	}
	if gaussian, ok := method.(rollout.Gaussian); ok && gaussian.Integrator == nil {
		method = rollout.Gaussian{Integrator: gauss.Exact{Report: func(stage string, used gauss.Integrator) {
			l.note(fmt.Sprintf("the moments of the %s have no closed form, so %T integrates them", cmp.Or(stage, "transition"), used))
		}}}
	}
	path := method.Rollout(g, loop)
	if path.Draws != nil {
		path.Draws.Redraw(random.Uint64())
	}
	return path
}

// note logs a message, the first time that it is given.
func (l *Learner) note(message string) {
	if _, known := l.notes.LoadOrStore(message, true); !known {
		l.config.Logger.Info(message)
	}
}
