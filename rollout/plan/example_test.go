package plan_test

import (
	"context"
	"fmt"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"github.com/gopilco/pilco/rollout/plan"
)

// The plant x′ = x + u starts at 1, and each of three steps costs x′² + u². The best actions are −8/13, −3/13 and −1/13.
func Example() {
	state := rollout.State{Spec: envs.Spec{Signals: []envs.Signal{{Name: "x"}}, Actions: []envs.Action{{Name: "u", Lower: -1, Upper: 1}}}}
	planner, err := plan.New(rollout.Loop{
		State: state, Start: rollout.Marginals{{Mean: 1}}, Horizon: 3,
		Policy:     gauss.Chain{}, // the plan's outputs are the actions
		Transition: state.Differences(gauss.Select{1}),
		Cost:       cost.Quadratic{},
	}, plan.Settings{Effort: 1e-9})
	if err != nil {
		panic(err)
	}
	result, err := planner.Improve(context.Background(), 10)
	fmt.Printf("%.2f %.2f %v\n", planner.Actions().Data, result.Objective, err)
	// Output: [-0.62 -0.23 -0.08] 0.62 <nil>
}
