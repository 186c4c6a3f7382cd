package learn_test

import (
	"context"
	"math"
	"testing"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/internal/testlong"
)

// farTask puts the cart's goal so far away that the cost is flat wherever the cart can go.
func farTask() learn.Config {
	c := cartTask(0)
	c.Cost[0].Cost, c.Success = cost.Saturating{Target: []float64{10}, Width: []float64{0.25}}, nil
	return c
}

func TestOnlyAGoalOutOfReachIsScoutedFor(t *testing.T) {
	for name, kind := range map[string]func(learn.Config) learn.Config{"local": func(c learn.Config) learn.Config { return c }, "planner": withPlanner} {
		near := kind(cartTask(0))
		if near.Trials = 1; mustRunTrials(t, near)[0].Checkpoint.Scouting {
			t.Errorf("%s: it scouts for a goal within reach", name)
		}
		trials := mustRunTrials(t, kind(farTask()))
		// The best policy would leave the cart where it starts, within 0.02 m or so of 0.
		if x := trials[1].Episode.Readings[10][0]; !trials[0].Checkpoint.Scouting || !(x > 0.1) {
			t.Errorf("%s: scouting is %v, and the cart goes %.2f m toward a goal out of reach", name, trials[0].Checkpoint.Scouting, x)
		}
	}
}

// Near rest, dry friction looks like a viscous one so strong that no swing could reach the top.
func TestScoutingCorrectsAModelThatHoldsTheTopOutOfReach(t *testing.T) {
	testlong.Only(t)
	tip, top := []string{"sin(theta)", "-cos(theta)"}, []float64{0, 1}
	dry := learn.Config{
		Env: func(context.Context) (envs.Env, error) {
			return envs.NewODE(envs.Spec{
				Signals: []envs.Signal{
					{Name: "theta", Angle: true, NoiseStd: 0.01, Start: &envs.Start{Std: 0.1}},
					{Name: "w", RateOf: "theta", NoiseStd: 0.05, Start: &envs.Start{Std: 0.1}},
				},
				Actions:  []envs.Action{{Name: "u", Lower: -3, Upper: 3}},
				TimeStep: 0.1,
			}, func(rate, x, u []float64) {
				rate[0], rate[1] = x[1], 3*u[0]-14.7*math.Sin(x[0])-1.5*math.Tanh(x[1]/0.1)-0.05*x[1]*math.Abs(x[1])
			})
		},
		Cost:    []cost.Term{{Of: tip, Cost: cost.Saturating{Target: top, Width: []float64{0.5}}}},
		Success: &learn.Success{Of: tip, Target: top, Within: 0.12, Seconds: 1},
		Horizon: 40, Trials: 5, Seed: 1,
	}
	for name, c := range map[string]learn.Config{"local": dry, "planner": withPlanner(dry)} {
		t.Run(name, func(t *testing.T) {
			trials := mustRunTrials(t, c)
			first, last := trials[0], trials[len(trials)-1]
			if !first.Checkpoint.Scouting || last.Checkpoint.Scouting || !last.Score.Solved {
				t.Errorf("scouting is %v at first, and %v after %d trials, with the score %+v",
					first.Checkpoint.Scouting, last.Checkpoint.Scouting, last.Number, last.Score)
			}
		})
	}
}
