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
	"github.com/gopilco/pilco/rollout/gauss"
)

// SearchSummary says how the search for a policy went.
type SearchSummary struct {
	// Evaluations counts the gradients for a policy's variables, and Rejected those that were not finite.
	Evaluations int `json:"evaluations"`
	Rejected    int `json:"rejected"`
	// InitialCost is the predicted cost of the last policy under the new model.
	InitialCost float64 `json:"initial_cost"`
	// Stop is why the best search ended: "converged", "budget" or "stalled".
	Stop string `json:"stop"`
}

// newPolicy returns an untrained policy, scaled to the features seen so far.
func (l *Learner) newPolicy(random *rand.Rand) policy.Bounded {
	var features [][]float64
	for _, s := range l.dynamics.samples {
		features = append(features, s.Features)
	}
	seen, p := autodiff.FromRows(features), policy.Bounded{Limits: l.limits()}
	p.Center, p.Spread, _ = gpmodel.Spreads(seen.Dense())
	if l.config.Search.Direct {
		seen, p.Center, p.Spread = l.toolboxScales(random)
	}
	setup := policy.Setup{Actions: len(l.state.Spec.Actions), Random: random}
	for i := range seen.Rows {
		row := seen.Dense().RawRowView(i)
		for j := range row {
			row[j] = (row[j] - p.Center[j]) / p.Spread[j]
		}
		setup.Samples = append(setup.Samples, row)
	}
	p.Inner = l.config.Policy(setup)
	return p
}

func (l *Learner) limits() (limits policy.Squash) {
	for _, a := range l.state.Spec.Actions {
		limits.Lower, limits.Upper = append(limits.Lower, a.Lower), append(limits.Upper, a.Upper)
	}
	return limits
}

// candidate is a policy, and how the last descent on it went.
type candidate struct {
	policy policy.Bounded
	result minimize.Result
	err    error
}

// tally counts the work of a search, from any goroutine.
type tally struct {
	done    atomic.Int64
	report  func(done int)
	summary SearchSummary
}

func (t *tally) add(work int) { t.report(int(t.done.Add(int64(work)))) }

// search returns the checkpoint of the best policy that it finds on the model.
//
// A descent on the true objective often ends with a policy that never reaches the goal, or reaches it late. So new
// starts are sketched first: as a plan for a local policy, and on an easier objective for any other.
// Then the best sketch and the last policy descend on the true objective, and the lower prediction wins.
func (l *Learner) search(ctx context.Context) (_ *Checkpoint, _ SearchSummary, err error) {
	settings, loop := l.config.Search, l.loop()
	if loop.Horizon = l.searchHorizon(); settings.Direct {
		loop.State.Spec = withoutSensorNoise(loop.State.Spec)
	}
	work := &tally{report: func(done int) { l.report("searching", done, max(done, (settings.Starts+4)*settings.Evaluations/2)) }}
	var finalists []candidate
	if l.last != nil {
		last, err := l.policy()
		if err != nil {
			return nil, work.summary, err
		}
		finalists = append(finalists, candidate{policy: last})
	}

	var planned *rollout.Plan
	var scouting bool
	var sketches []candidate
	switch first := l.newPolicy(stream(l.config.Seed, l.trial, "start 0")); {
	case l.local:
		if planned, scouting, err = l.bestPlan(ctx, work); err == nil {
			sketches, err = []candidate{{policy: first}}, l.follow(first, planned)
		}
		if scouting {
			l.note("the model finds no way to the goal yet, so the policy only heads toward it")
			finalists = nil
		}
		settings.Evaluations = (settings.Evaluations + 9) / 10
	case !settings.Direct:
		sketches, err = l.sketchPolicies(ctx, loop, work)
	case l.last == nil:
		sketches = []candidate{{policy: first}}
	}
	if err != nil {
		return nil, work.summary, cmp.Or(ctx.Err(), err)
	}
	finalists = append(finalists, sketches[:min(2-len(finalists), len(sketches))]...)
	l.descendAll(ctx, "descent ", loop, finalists, settings.Evaluations, work)

	winner := ranked(finalists)[0]
	work.summary.InitialCost, work.summary.Stop = finalists[0].result.Initial, string(winner.result.Stop)
	checkpoint := newCheckpoint(l.trial, winner.policy, planned)
	checkpoint.Scouting = scouting
	return checkpoint, work.summary, cmp.Or(ctx.Err(), winner.err)
}

// searchHorizon returns the planning horizon or, while the plant ends every trial early, three times the longest trial.
// Far past a fall, a prediction says nothing of how to put it off.
func (l *Learner) searchHorizon() int {
	longest := 0
	for _, e := range l.episodes {
		if longest = max(longest, len(e.Actions)); !e.Terminated {
			return l.config.PlanningHorizon
		}
	}
	return min(l.config.PlanningHorizon, 3*longest+l.config.Delay)
}

// sketchPolicies descends from the last policy and from new ones, over half the horizon and with a cost twice as wide.
// It returns them from the best to the worst.
func (l *Learner) sketchPolicies(ctx context.Context, loop rollout.Loop, work *tally) (_ []candidate, err error) {
	sketches := make([]candidate, l.config.Search.Starts)
	for k := range sketches {
		sketches[k].policy = l.newPolicy(stream(l.config.Seed, l.trial, fmt.Sprint("start ", k)))
	}
	if l.last != nil {
		if err := l.last.restore(&sketches[0].policy); err != nil {
			return nil, err
		}
	}
	loop.Horizon = (loop.Horizon + l.config.Delay + 1) / 2
	if loop.Cost, err = l.widened(2); err != nil {
		return nil, err
	}
	l.descendAll(ctx, "sketch ", loop, sketches, (l.config.Search.Evaluations+1)/2, work)
	return ranked(sketches), nil
}

// descendAll runs a descent from each candidate, side by side.
func (l *Learner) descendAll(ctx context.Context, name string, loop rollout.Loop, candidates []candidate, evaluations int, work *tally) {
	parallel.For(len(candidates), func(_, k int) {
		c := &candidates[k]
		c.result, c.err = l.descend(ctx, loop, c.policy, evaluations, stream(l.config.Seed, l.trial, fmt.Sprint(name, k)), func() { work.add(1) })
	})
	for _, c := range candidates {
		work.summary.Evaluations += c.result.Evaluations
		work.summary.Rejected += c.result.Rejected
	}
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

// widened returns the cost with every saturating term wider by a factor.
func (l *Learner) widened(factor float64) (gauss.Map, error) {
	terms := slices.Clone(l.config.Cost)
	for i, term := range terms {
		if saturating, ok := term.Cost.(cost.Saturating); ok {
			terms[i].Cost = saturating.Widened(factor)
		}
	}
	return cost.New(costSignals(l.state.Spec), terms...)
}
