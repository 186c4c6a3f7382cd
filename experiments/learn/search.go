package learn

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/internal/minimize"
	"github.com/gopilco/pilco/internal/parallel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
)

// SearchSummary says how the search for a policy went.
type SearchSummary struct {
	// Evaluations counts the gradients of all starts, and Rejected those that were not finite.
	Evaluations int `json:"evaluations"`
	Rejected    int `json:"rejected"`
	// InitialCost is the predicted cost of the last policy under the new model.
	InitialCost float64 `json:"initial_cost"`
	// Stop is why the best search ended: "converged", "budget" or "stalled".
	Stop string `json:"stop"`
}

// newPolicy returns an untrained policy, scaled to the features seen so far.
func (l *Learner) newPolicy(random *rand.Rand) policy.Bounded {
	seen := autodiff.FromRows(l.dynamics.features)
	p := policy.Bounded{}
	p.Center, p.Spread, _ = gpmodel.Spreads(seen.Dense())
	setup := policy.Setup{Actions: len(l.state.Spec.Actions), Random: random}
	for i := range seen.Rows {
		row := seen.Dense().RawRowView(i)
		for j := range row {
			row[j] = (row[j] - p.Center[j]) / p.Spread[j]
		}
		setup.Samples = append(setup.Samples, row)
	}
	for _, a := range l.state.Spec.Actions {
		p.Limits.Lower, p.Limits.Upper = append(p.Limits.Lower, a.Lower), append(p.Limits.Upper, a.Upper)
	}
	p.Inner = l.config.Policy(setup)
	return p
}

// search improves the policy on the model. The starts run side by side, and the best prediction wins.
func (l *Learner) search(ctx context.Context, loop rollout.Loop) (best policy.Bounded, summary SearchSummary, err error) {
	settings := l.config.Search
	policies, results, errs := make([]policy.Bounded, settings.Starts), make([]minimize.Result, settings.Starts), make([]error, settings.Starts)
	var done atomic.Int64
	parallel.For(settings.Starts, func(_, k int) {
		random := stream(l.config.Seed, l.trial, fmt.Sprint("search ", k))
		if policies[k] = l.newPolicy(random); k == 0 && l.last != nil {
			if errs[k] = l.last.restore(&policies[k]); errs[k] != nil {
				return
			}
		}
		results[k], errs[k] = l.descend(ctx, loop, policies[k], settings.Evaluations, random, func() {
			l.report("searching", int(done.Add(1)), settings.Starts*settings.Evaluations)
		})
	})
	winner := -1
	for k, r := range results {
		summary.Evaluations, summary.Rejected = summary.Evaluations+r.Evaluations, summary.Rejected+r.Rejected
		if errs[k] == nil && (winner < 0 || r.Value < results[winner].Value) {
			winner = k
		}
	}
	if winner < 0 || ctx.Err() != nil {
		return best, summary, cmp.Or(ctx.Err(), errs[0])
	}
	summary.InitialCost, summary.Stop = results[0].Initial, string(results[winner].Stop)
	return policies[winner], summary, nil
}
