package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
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

// candidate is a policy, and how the last descent on it went.
type candidate struct {
	policy policy.Bounded
	result minimize.Result
	err    error
}

// search improves the policy on the model, in two rounds whose descents run side by side.
//
// A descent on the true objective often ends with a policy that never reaches the goal, or reaches it late. So the
// first round sketches several policies on an easier objective: the last one, and new ones. The second round
// descends on the true objective from the best sketch and from the last policy, and the lower prediction wins.
func (l *Learner) search(ctx context.Context, loop rollout.Loop) (best policy.Bounded, summary SearchSummary, err error) {
	settings, half := l.config.Search, (l.config.Search.Evaluations+1)/2
	var done atomic.Int64
	round := func(name string, loop rollout.Loop, candidates []candidate, evaluations int) {
		parallel.For(len(candidates), func(_, k int) {
			c := &candidates[k]
			c.result, c.err = l.descend(ctx, loop, c.policy, evaluations, stream(l.config.Seed, l.trial, fmt.Sprint(name, k)), func() {
				l.report("searching", int(done.Add(1)), settings.Starts*half+2*settings.Evaluations)
			})
		})
		for _, c := range candidates {
			summary.Evaluations, summary.Rejected = summary.Evaluations+c.result.Evaluations, summary.Rejected+c.result.Rejected
		}
	}

	sketches, finalists := make([]candidate, settings.Starts), []candidate{}
	for k := range sketches {
		sketches[k].policy = l.newPolicy(stream(l.config.Seed, l.trial, fmt.Sprint("start ", k)))
	}
	if l.last != nil {
		last, err := l.policy()
		if err = cmp.Or(err, l.last.restore(&sketches[0].policy)); err != nil {
			return best, summary, err
		}
		finalists = append(finalists, candidate{policy: last})
	}
	loop.Horizon = cmp.Or(l.config.PlanningHorizon, loop.Horizon)
	easier, err := l.easier(loop)
	if err != nil {
		return best, summary, err
	}
	round("sketch ", easier, sketches, half)
	finalists = append(finalists, ranked(sketches)[:min(2-len(finalists), len(sketches))]...)
	round("descent ", loop, finalists, settings.Evaluations)

	winner := ranked(finalists)[0]
	summary.InitialCost, summary.Stop = finalists[0].result.Initial, string(winner.result.Stop)
	return winner.policy, summary, cmp.Or(ctx.Err(), winner.err)
}

// ranked returns the candidates from the lowest cost to the highest, with those that failed last.
func ranked(candidates []candidate) []candidate {
	value := func(c candidate) float64 {
		if c.err != nil {
			return math.Inf(1)
		}
		return c.result.Value
	}
	return slices.SortedStableFunc(slices.Values(candidates), func(a, b candidate) int { return cmp.Compare(value(a), value(b)) })
}

// easier returns the loop over half the horizon, with every saturating cost twice as wide.
func (l *Learner) easier(loop rollout.Loop) (_ rollout.Loop, err error) {
	terms := slices.Clone(l.config.Cost)
	for i, term := range terms {
		if saturating, ok := term.Cost.(cost.Saturating); ok {
			terms[i].Cost = saturating.Widened(2)
		}
	}
	loop.Horizon = (loop.Horizon + l.config.Delay + 1) / 2
	loop.Cost, err = cost.New(costSignals(l.state.Spec), terms...)
	return loop, err
}
