package learn

import (
	"context"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/rollout"
)

// CheckGradient runs one random trial, fits the model to it, and checks the gradient of the expected cost of an
// untrained policy against finite differences. It uses up the learner. The horizon is cut to ten steps,
// because rounding errors grow along it until they drown finite differences. So few steps may end far from the goal,
// where a saturating cost is flat, so those are widened.
func (l *Learner) CheckGradient(ctx context.Context) (gradcheck.Result, error) {
	l.trial++
	if err := l.act(ctx, &Trial{}); err != nil {
		return gradcheck.Result{}, err
	}
	if err := l.dynamics.refit(ctx); err != nil {
		return gradcheck.Result{}, err
	}
	if particles, ok := l.method().(rollout.Particles); ok {
		particles.Count = 4 // the gradient is exact for any number, and each variable takes several rollouts
		l.config.Rollout = particles
	}
	loop, p := l.loop(), l.newPolicy(stream(l.config.Seed, l.trial, "check"))
	loop.Policy, loop.Horizon = p, min(loop.Horizon, 10)
	var err error
	if loop.Cost, err = l.widened(5); err != nil {
		return gradcheck.Result{}, err
	}
	return gradcheck.Check(func(g *autodiff.Graph) autodiff.Expr {
		return l.rollout(g, loop, stream(l.config.Seed, l.trial, "check draws")).Total
	}, p.Variables()...)
}
