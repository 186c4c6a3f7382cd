package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
)

// Checkpoint is all that the learner knows after a trial, apart from the episodes. It survives JSON bit for bit.
type Checkpoint struct {
	Trial  int  `json:"trial"`
	Solved bool `json:"solved"`
	// Center and Spread standardise the policy's features.
	Center []float64 `json:"center"`
	Spread []float64 `json:"spread"`
	// Variables holds the entries of each of the policy's variables.
	Variables [][]float64 `json:"variables"`
	// Plan holds the gains and the offsets of the best plan, if the search made one.
	Plan [][]float64 `json:"plan,omitempty"`
	// Scouting says that the model found no way to the goal, so that the policy only heads toward it.
	Scouting bool `json:"scouting,omitempty"`
}

func newCheckpoint(trial int, p policy.Bounded, planned *rollout.Plan) *Checkpoint {
	c := &Checkpoint{Trial: trial, Center: p.Center, Spread: p.Spread}
	for _, v := range p.Variables() {
		c.Variables = append(c.Variables, slices.Clone(v.Data))
	}
	if planned != nil {
		c.Plan = [][]float64{planned.Gains.Data, planned.Offsets.Data}
	}
	return c
}

// plan returns the plan, which must be of the given size.
func (c *Checkpoint) plan(s rollout.State, horizon int) (*rollout.Plan, error) {
	p := rollout.NewPlan(s, horizon)
	if !fill([]*autodiff.Variable{p.Gains, p.Offsets}, c.Plan) {
		return nil, fmt.Errorf("the checkpoint of trial %d has no plan of %d steps", c.Trial, horizon)
	}
	return p, nil
}

// fill overwrites some variables, unless the entries are not of their sizes.
func fill(variables []*autodiff.Variable, entries [][]float64) bool {
	if !slices.EqualFunc(variables, entries, func(v *autodiff.Variable, data []float64) bool { return len(v.Data) == len(data) }) {
		return false
	}
	for i, v := range variables {
		copy(v.Data, entries[i])
	}
	return true
}

// restore overwrites a policy of the same kind.
func (c *Checkpoint) restore(p *policy.Bounded) error {
	if len(c.Center) != len(p.Center) || len(c.Spread) != len(p.Spread) || !fill(p.Variables(), c.Variables) {
		return fmt.Errorf("the checkpoint of trial %d is of another kind or size of policy", c.Trial)
	}
	p.Center, p.Spread = c.Center, c.Spread
	return nil
}

// Resume brings a new learner to where another stood at a checkpoint, given the episodes of its trials up to there.
// What follows is then the same, bit for bit.
func (l *Learner) Resume(ctx context.Context, c *Checkpoint, trials []*Episode) error {
	if l.trial > 0 || c.Trial < 1 || len(trials) != c.Trial {
		return fmt.Errorf("cannot resume at trial %d from %d episodes, after %d trials", c.Trial, len(trials), l.trial)
	}
	for _, e := range trials {
		if err := l.Add(e); err != nil {
			return fmt.Errorf("trial %d: %w", l.trial+1, err)
		}
		l.trial++
		if err := l.dynamics.refit(ctx); err != nil {
			return fmt.Errorf("trial %d: %w", l.trial, err)
		}
	}
	l.last = c
	_, err := l.policy()
	if err == nil && l.local {
		_, err = c.plan(l.state, l.planningLoop().Horizon)
	}
	return err
}

// policy returns the policy of the last checkpoint.
func (l *Learner) policy() (policy.Bounded, error) {
	p := l.newPolicy(stream(l.config.Seed, l.last.Trial, "restore"))
	return p, l.last.restore(&p)
}

// Controller returns what would drive the plant in the next trial: the last policy, or the planner on the model.
func (l *Learner) Controller(ctx context.Context) (Controller, error) {
	if l.last == nil {
		return nil, errors.New("there is no controller before the first trial")
	}
	if l.config.Planner != nil && !l.last.Scouting { // a planner that sees no way would stay where it is
		return l.newPlanning(ctx)
	}
	stored, err := l.store()
	if err != nil {
		return nil, err
	}
	return stored.Controller()
}

// store freezes the last policy, with all that stands between it and the plant: memory, features and limits.
func (l *Learner) store() (*policy.Stored, error) {
	p, err := l.policy()
	if err != nil {
		return nil, err
	}
	s := l.state
	return policy.Store(s.Spec, s.Memory(), func(x autodiff.Expr) autodiff.Expr {
		g, state := x.Graph(), s.Observe(x)
		features, _ := s.Features().At(state)
		action, _ := p.At(features)
		action = action.Max(g.Row(p.Limits.Lower...)).Min(g.Row(p.Limits.Upper...)) // the squash can overshoot by rounding
		return autodiff.Concat(autodiff.Cols, action, s.Remember(state, action))
	})
}
