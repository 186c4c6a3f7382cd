package learn

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// method returns the way to predict: the one configured, or else the one that suits the start.
func (l *Learner) method() rollout.Method {
	if l.config.Rollout != nil {
		return l.config.Rollout
	}
	if name, wide := l.wideStart(); wide {
		l.note("predicting with particles, because " + name + " starts too widely for one Gaussian")
		return rollout.Particles{}
	}
	return rollout.Gaussian{}
}

// suited returns the kind of policy, told whether its search will be noisy. That goes by the configuration and the
// declaration alone, so that a checkpoint stands for the same policy whatever is seen later.
func suited(c Config, spec envs.Spec) policy.Kind {
	_, noisy := c.Rollout.(rollout.Particles)
	for _, signal := range spec.Signals {
		noisy = noisy || c.Rollout == nil && signal.Angle && signal.Start != nil && signal.Start.Std > wideAngle
	}
	return func(s policy.Setup) policy.Policy {
		s.Noisy = noisy
		return c.Policy(s)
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
