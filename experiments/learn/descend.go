package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/minimize"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// descend moves a policy's variables to the lowest expected cost that it finds.
func (l *Learner) descend(ctx context.Context, loop rollout.Loop, p policy.Policy, evaluations int,
	random *rand.Rand, evaluated func()) (result minimize.Result, err error) {
	loop.Policy = p
	var draws *gauss.Draws
	objective, err := autodiff.NewObjective(p.Variables(), func(g *autodiff.Graph) autodiff.Expr {
		path := l.rollout(g, loop, random)
		draws = path.Draws
		return path.Total
	})
	if err != nil {
		return result, err
	}
	f := func(x, gradient []float64) float64 {
		defer evaluated()
		if draws != nil {
			draws.Redraw(random.Uint64())
		}
		return objective.Evaluate(x, gradient)
	}
	start := objective.Point()
	if draws == nil {
		result, err = minimize.BFGS(ctx, f, start, minimize.Settings{Evaluations: evaluations, Gain: 1e-4, Patience: 10, Bold: l.config.Search.Direct})
	} else if result, err = minimize.Adam(ctx, f, start, evaluations, l.adamStep()); err == nil {
		result.Initial, result.Value = l.commonCost(objective, draws, start), l.commonCost(objective, draws, result.X)
		if result.Value >= result.Initial {
			result.X, result.Value, result.Stop = start, result.Initial, minimize.Stalled
		}
	}
	if err != nil {
		return result, fmt.Errorf("the prediction failed: %w", cmp.Or(ctx.Err(), objective.Trace(), err))
	}
	objective.Set(result.X)
	return result, nil
}

// adamStep suits a policy of standardised features, whose variables are all of order 1. A local one starts nearly right.
func (l *Learner) adamStep() float64 {
	if l.local {
		return 0.001
	}
	return 0.1
}

// commonCost returns the objective's mean at x over a few draws, or +Inf if that is not finite. They are the same draws
// for every search of a trial, and none that it descended on, so the costs of its policies can be compared.
func (l *Learner) commonCost(objective *autodiff.Objective, draws *gauss.Draws, x []float64) (mean float64) {
	const repeats = 4
	seeds, gradient := stream(l.config.Seed, l.trial, "compare"), make([]float64, len(x))
	for range repeats {
		draws.Redraw(seeds.Uint64())
		mean += objective.Evaluate(x, gradient) / repeats
	}
	if math.IsNaN(mean - mean) {
		return math.Inf(1)
	}
	return mean
}
