package learn_test

import (
	"context"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
)

// dialTask is to turn a dial to zero from a start of the given spread, by setting its speed.
func dialTask(std float64, log *strings.Builder) learn.Config {
	return learn.Config{
		Env: func(context.Context) (envs.Env, error) {
			return envs.NewODE(envs.Spec{
				Signals:  []envs.Signal{{Name: "dial", Angle: true, Start: &envs.Start{Std: std, Uniform: true}}},
				Actions:  []envs.Action{{Name: "speed", Lower: -1, Upper: 1}},
				TimeStep: 1,
			}, func(rate, _, speed []float64) { rate[0] = speed[0] })
		},
		Cost:    []cost.Term{{Of: []string{"dial"}, Cost: cost.Saturating{}}},
		Success: &learn.Success{Of: []string{"dial"}, Within: 0.2},
		Policy:  policy.NewLinear, Horizon: 20, PlanningHorizon: 6, Trials: 2,
		Logger: slog.New(slog.NewTextHandler(log, nil)),
	}
}

func lastTrial(t *testing.T, c learn.Config) (last learn.Trial) {
	t.Helper()
	l, err := learn.New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	for trial, err := range l.Trials(t.Context()) {
		if last = trial; err != nil {
			t.Fatal(err)
		}
	}
	return last
}

func TestAWideStartIsLearnedWithParticles(t *testing.T) {
	var costs []float64
	for _, cores := range []int{1, 4} {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		var log strings.Builder
		trial := lastTrial(t, dialTask(math.Pi/math.Sqrt(3), &log))
		if !trial.Score.Solved || len(trial.Prediction.Costs) != 20 || strings.Count(log.String(), "particles, because dial") != 1 {
			t.Errorf("the score is %+v, the prediction %v and the log %q", trial.Score, trial.Prediction.Costs, &log)
		}
		costs = append(costs, trial.Prediction.Cost)
	}
	if costs[0] != costs[1] {
		t.Errorf("the predicted cost depends on the cores: %v", costs)
	}
}

func TestTheLogSaysWhenParticlesAreNotAsExpected(t *testing.T) {
	var log strings.Builder
	c := dialTask(0.1, &log)
	c.Search = learn.Search{Evaluations: 2}
	if lastTrial(t, c); strings.Contains(log.String(), "particles") {
		t.Errorf("a narrow start logged %q", &log)
	}
	c.Rollout, c.Fit.Kernel = rollout.Particles{}, kernel.Linear{}
	if lastTrial(t, c); strings.Count(log.String(), "independent draws") != 1 {
		t.Errorf("a kernel with no spectrum logged %q", &log)
	}
}
