// Custom-env is the whole pilco command line, with a plant, a cost and an experiment of its own. Try:
//
//	go run ./examples/custom-env check tanks
//	go run ./examples/custom-env run tanks
package main

import (
	"context"
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/cli"
	"github.com/gopilco/pilco/rollout/gauss"
)

// newTanks simulates a pump that fills one tank, which drains into a second, which drains away.
// A plant that is not a set of equations implements envs.Env in place of calling NewODE.
func newTanks(context.Context) (envs.Env, error) {
	level := func(name string) envs.Signal {
		return envs.Signal{Name: name, Unit: "m", NoiseStd: 0.002, Start: &envs.Start{Mean: 0.1, Std: 0.01}}
	}
	spec := envs.Spec{
		Signals:  []envs.Signal{level("upper"), level("lower")},
		Actions:  []envs.Action{{Name: "pump", Unit: "%", Lower: 0, Upper: 100}},
		TimeStep: 2,
	}
	drain := func(level float64) float64 { return 0.08 * math.Sqrt(max(level, 0)) } // Torricelli's law
	return envs.NewODE(spec, func(rate, state, action []float64) {
		rate[0] = 0.001*action[0] - drain(state[0])
		rate[1] = drain(state[0]) - drain(state[1])
	})
}

// cauchy is the cost ln(1 + x²), which grows slowly far from the target. One formula gives its gradient too.
func cauchy(x autodiff.Expr) autodiff.Expr { return x.Mul(x).Shift(1).Log() }

const tanks = `
summary: Fill the lower of two tanks to half a metre, and hold it there
env: {name: tanks}
horizon: 30
cost:
  - {kind: cauchy, of: (lower - 0.5) / 0.1}
success: {of: lower, target: 0.5, within: 0.02, seconds: 20}
policy: {kind: linear}
`

func main() {
	cli.Main(experiments.Registry{
		Envs:        map[string]envs.Factory{"tanks": newTanks},
		Costs:       map[string]gauss.Map{"cauchy": gauss.Func(cauchy)},
		Experiments: map[string]string{"tanks": tanks},
	})
}
