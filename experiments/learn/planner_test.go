package learn_test

import (
	"context"
	"encoding/json"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/internal/testlong"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// late is a simulator whose actions take effect some steps after they are sent.
type late struct {
	*envs.ODE
	pending []float64
}

func (l *late) Reset(ctx context.Context, seed uint64) ([]float64, error) {
	clear(l.pending)
	return l.ODE.Reset(ctx, seed)
}

func (l *late) Step(ctx context.Context, action []float64) (envs.Step, error) {
	queue := append(l.pending, action[0])
	step, err := l.ODE.Step(ctx, queue[:1])
	l.pending, step.Applied = queue[1:], nil
	return step, err
}

func cartSpec() envs.Spec {
	return envs.Spec{
		Signals: []envs.Signal{
			{Name: "x", NoiseStd: 0.002, Start: &envs.Start{Std: 0.02}},
			{Name: "v", RateOf: "x", NoiseStd: 0.002, Start: &envs.Start{Std: 0.02}},
		},
		Actions:  []envs.Action{{Name: "push", Lower: -1, Upper: 1}},
		TimeStep: 0.1,
	}
}

func pushed(rate, x, u []float64) { rate[0], rate[1] = x[1], 8*u[0]-x[1] }

// cartTask is to move a cart by half a metre, and keep it there.
func cartTask(delay int) learn.Config {
	return learn.Config{
		Env: func(context.Context) (envs.Env, error) {
			ode, err := envs.NewODE(cartSpec(), pushed)
			return &late{ode, make([]float64, delay)}, err
		},
		Cost:    []cost.Term{{Of: []string{"x"}, Cost: cost.Saturating{Target: []float64{0.5}, Width: []float64{0.25}}}},
		Success: &learn.Success{Of: []string{"x"}, Target: []float64{0.5}, Within: 0.05, Seconds: 0.5},
		Horizon: 20, PlanningHorizon: 10, Delay: delay, Trials: 2, Seed: 1,
		Search: learn.Search{Evaluations: 20, Starts: 2},
	}
}

func withPlanner(c learn.Config) learn.Config {
	c.Planner = &learn.Planner{Iterations: 3}
	return c
}

// sameTrial reports whether two trials acted and learned alike, bit for bit.
func sameTrial(a, b learn.Trial) bool {
	return reflect.DeepEqual([]any{a.Episode, a.Checkpoint, a.Policy, a.Prediction, a.Score}, []any{b.Episode, b.Checkpoint, b.Policy, b.Prediction, b.Score})
}

func TestAPlannerSolvesItsFirstTrialWithOrWithoutADelay(t *testing.T) {
	for _, delay := range []int{0, 2} {
		trials := mustRunTrials(t, withPlanner(cartTask(delay)))
		random, planned := trials[0], trials[1]
		if !planned.Score.Solved || planned.Score.Episodes != 1 || planned.Policy != nil {
			t.Errorf("delay %d: the score is %+v after the readings %.2f", delay, planned.Score, planned.Episode.Readings)
		}
		if len(random.Timing.Decisions) != 0 || len(planned.Timing.Decisions) != 20 {
			t.Errorf("delay %d: %d and %d decisions were timed", delay, len(random.Timing.Decisions), len(planned.Timing.Decisions))
		}
	}
}

func TestPlannersAndLocalPoliciesRepeatAndResumeBitForBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	trapezoid := withPlanner(cartTask(0))
	trapezoid.Structure = learn.Trapezoid
	for name, c := range map[string]learn.Config{
		"planner with a filter": withPlanner(cartTask(1)), "planner on GPs alone": trapezoid, "planner that scouts": withPlanner(farTask()), "local": cartTask(1),
	} {
		t.Run(name, func(t *testing.T) {
			if c.Structure == learn.Trapezoid {
				testlong.Only(t)
			}
			c.Horizon, c.PlanningHorizon, c.Trials, c.KeepGoing, c.Search.Evaluations = 10, 5, 3, true, 6
			runtime.GOMAXPROCS(1)
			want := mustRunTrials(t, c)
			runtime.GOMAXPROCS(5)
			if !slices.EqualFunc(mustRunTrials(t, c), want, sameTrial) {
				t.Error("five cores give other trials than one")
			}

			runtime.GOMAXPROCS(2)
			var stored learn.Checkpoint
			must(0, json.Unmarshal(must(json.Marshal(want[1].Checkpoint)), &stored))
			l := must(learn.New(t.Context(), c))
			must(0, l.Resume(t.Context(), &stored, []*learn.Episode{want[0].Episode, want[1].Episode}))
			var got []learn.Trial
			for trial, err := range l.Trials(t.Context()) {
				got = append(got, must(trial, err))
			}
			if len(stored.Plan) == 0 || !slices.EqualFunc(got, want[2:], sameTrial) {
				t.Errorf("from a checkpoint with %d parts of a plan, the third trial is another", len(stored.Plan))
			}
		})
	}
}

// A controller outside a trial hands the model nothing. So on the trial's own readings, it acts otherwise
// if and only if the model learned within the trial.
func TestAPlannerActsOnWhatARecursiveModelLearnsWithinTheTrial(t *testing.T) {
	for name, model := range map[string]gpmodel.Kind{"recursive": nil, "exact": gpmodel.Exact{}} {
		c := withPlanner(cartTask(0))
		c.Model, c.Horizon, c.PlanningHorizon, c.Success = model, 12, 6, nil
		taken := mustRunTrials(t, c)[1].Episode

		var l *learn.Learner
		var replayed [][]float64
		c.Record = func(trial int, _ *learn.Episode) error {
			if trial == 1 {
				return nil
			}
			controller := must(l.Controller(t.Context()))
			controller.Reset()
			for _, reading := range taken.Readings[:c.Horizon] {
				replayed = append(replayed, slices.Clone(must(controller.Act(reading))))
			}
			return context.Canceled // the trial itself is not needed again
		}
		l = must(learn.New(t.Context(), c))
		for _, err := range l.Trials(t.Context()) {
			if err != nil && len(replayed) == 0 {
				t.Fatal(err)
			}
		}
		if learns := model == nil; replayed[0][0] != taken.Actions[0][0] || reflect.DeepEqual(replayed, taken.Actions) == learns {
			t.Errorf("%s: it took %v, and without learning %v", name, taken.Actions, replayed)
		}
	}
}

// A load appears after the first trial. Only a model that learns within the second can make up for it.
func TestAPlannerThatForgetsFollowsAChangeWithinTheTrial(t *testing.T) {
	testlong.Only(t)
	c := withPlanner(cartTask(0))
	c.Env = func(context.Context) (envs.Env, error) {
		loaded := func(load float64) envs.Simulator {
			return must(envs.NewODE(cartSpec(), func(rate, x, u []float64) { pushed(rate, x, u); rate[1] -= load }))
		}
		return envs.Switch(loaded(0), loaded(3), 2), nil
	}
	c.Horizon, c.Structure = 40, learn.Trapezoid
	offset := func(model gpmodel.Kind) float64 {
		c.Model = model
		return math.Abs(mustRunTrials(t, c)[1].Episode.Readings[c.Horizon][0] - 0.5)
	}
	if learning, fixed := offset(gpmodel.Recursive{Forgetting: true}), offset(gpmodel.Exact{}); !(learning < fixed/2) {
		t.Errorf("it ends %.3f from the goal, and %.3f without learning", learning, fixed)
	}
}

func TestResumeRefusesAPlanOfTheWrongSize(t *testing.T) {
	for name, c := range map[string]learn.Config{"planner": withPlanner(cartTask(0)), "local": cartTask(0)} {
		c.Trials, c.Search.Evaluations = 1, 2
		trial := mustRunTrials(t, c)[0]
		gains, offsets := trial.Checkpoint.Plan[0], trial.Checkpoint.Plan[1]
		for _, plan := range [][][]float64{nil, {gains}, {gains, offsets[1:]}, {slices.Concat(gains, gains), offsets}} {
			l := must(learn.New(t.Context(), c))
			if _, err := l.Controller(t.Context()); err == nil {
				t.Error("there is a controller before the first trial")
			}
			trial.Checkpoint.Plan = plan
			if err := l.Resume(t.Context(), trial.Checkpoint, []*learn.Episode{trial.Episode}); err == nil || !strings.Contains(err.Error(), "has no plan of") {
				t.Errorf("%s, with the plan %.1f: got %v", name, plan, err)
			}
		}
	}
}
