package learn

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/minimize"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
)

// descend moves a policy's variables to the lowest expected cost that it finds.
func (l *Learner) descend(ctx context.Context, loop rollout.Loop, p policy.Policy, evaluations int,
	_ *rand.Rand, evaluated func()) (minimize.Result, error) {
	loop.Policy = p
	objective, err := autodiff.NewObjective(p.Variables(), func(g *autodiff.Graph) autodiff.Expr {
		return l.config.Rollout.Rollout(g, loop).Total
	})
	if err != nil {
		return minimize.Result{}, err
	}
	result, err := minimize.BFGS(ctx, func(x, gradient []float64) float64 {
		defer evaluated()
		return objective.Evaluate(x, gradient)
	}, objective.Point(), minimize.Settings{Evaluations: evaluations, Gain: 1e-4, Patience: 10})
	if err != nil {
		return result, fmt.Errorf("the prediction failed: %w", cmp.Or(ctx.Err(), objective.Trace(), err))
	}
	objective.Set(result.X)
	return result, nil
}
