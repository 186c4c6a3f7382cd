package learn_test

import (
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/internal/testlong"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
)

// checkLasting learns a task, and wants its policy to hold the goal from the end of the horizon to ten times as far.
func checkLasting(t *testing.T, c learn.Config) {
	t.Helper()
	c.Trials = 4
	trials := mustRunTrials(t, c)
	last := trials[len(trials)-1]
	if !last.Score.Solved || last.Checkpoint.Plan == nil {
		t.Fatalf("after %d trials the score is %+v, with %d parts of a plan", len(trials), last.Score, len(last.Checkpoint.Plan))
	}
	c.Success.Seconds = 9 * float64(c.Horizon) * last.Policy.Spec.TimeStep
	c.Horizon *= 10
	score := must(must(learn.New(t.Context(), c)).Evaluate(t.Context(), must(last.Policy.Controller()), 20))
	if !score.Solved {
		t.Errorf("over ten horizons the score is %+v", score)
	}
}

func TestALocalPolicyKeepsAPendulumUp(t *testing.T) { checkLasting(t, pendulumTask(asIs)) }

func TestALocalPolicyKeepsACartPoleUp(t *testing.T) {
	testlong.Only(t)
	tip, top := []string{"x + 0.5*sin(theta)", "-0.5*cos(theta)"}, []float64{0, 0.5}
	checkLasting(t, learn.Config{
		Env:     func(context.Context) (envs.Env, error) { return must(envs.FindPlant("cartpole")).New(nil) },
		Cost:    []cost.Term{{Of: tip, Cost: cost.Saturating{Target: top, Width: []float64{0.25}}}},
		Success: &learn.Success{Of: tip, Target: top, Within: 0.1, Seconds: 1},
		Horizon: 40, Episodes: 20, Seed: 1,
	})
}

func TestAGoalOfConstantSpeedIsReachedAndKept(t *testing.T) {
	// The motor tows the load by a spring, so the motor must keep turning though the cost does not name it.
	drive := cartSpec()
	drive.Signals = append(drive.Signals, envs.Signal{Name: "y", NoiseStd: 0.002, Start: &envs.Start{}}, envs.Signal{Name: "w", RateOf: "y", NoiseStd: 0.002, Start: &envs.Start{}})
	for name, plant := range map[string]*envs.ODE{
		"a cart": must(envs.NewODE(cartSpec(), pushed)),
		"a towed load": must(envs.NewODE(drive, func(rate, x, u []float64) {
			pull := 10*(x[2]-x[0]) + 4*(x[3]-x[1])
			rate[0], rate[1], rate[2], rate[3] = x[1], pull-x[1], x[3], 16*u[0]-pull
		})),
	} {
		for kind, as := range map[string]func(learn.Config) learn.Config{"local": func(c learn.Config) learn.Config { return c }, "planner": withPlanner} {
			t.Run(name+", "+kind, func(t *testing.T) {
				c := learn.Config{
					Env:     func(context.Context) (envs.Env, error) { return plant, nil },
					Cost:    []cost.Term{{Of: []string{"v"}, Cost: cost.Saturating{Target: []float64{2}}}},
					Success: &learn.Success{Of: []string{"v"}, Target: []float64{2}, Within: 0.15, Seconds: 1},
					Horizon: 25, Trials: 2, Search: learn.Search{Evaluations: 40, Starts: 2},
				}
				trials := mustRunTrials(t, as(c))
				last := trials[len(trials)-1]
				if !last.Score.Solved {
					t.Errorf("the score is %+v, and the trial %.2f under %.2f", last.Score, last.Episode.Readings, last.Episode.Actions)
				}
			})
		}
	}
}

func TestPlansWorkWithEveryOtherSetting(t *testing.T) {
	testlong.Only(t)
	for name, change := range map[string]func(c *learn.Config){
		"one step":                 func(c *learn.Config) { c.Horizon, c.PlanningHorizon = 1, 1 },
		"a delay past the plan":    func(c *learn.Config) { c.Delay, c.PlanningHorizon = 4, 2 },
		"a history":                func(c *learn.Config) { c.History, c.Delay = 1, 1 },
		"held actions":             func(c *learn.Config) { c.Repeat = 2 },
		"two random trials":        func(c *learn.Config) { c.RandomTrials, c.Trials = 2, 3 },
		"plain GPs":                func(c *learn.Config) { c.Structure = learn.Plain },
		"a sparse GP":              func(c *learn.Config) { c.Model = gpmodel.Sparse{} },
		"moments of GPs":           func(c *learn.Config) { c.Rollout = rollout.Gaussian{} },
		"moments of equations":     func(c *learn.Config) { c.Rollout, c.Structure = rollout.Gaussian{}, learn.Mechanics },
		"no doubt":                 func(c *learn.Config) { c.Rollout = rollout.Nominal{} },
		"two independent draws":    func(c *learn.Config) { c.Rollout = rollout.Particles{Count: 2, Independent: true} },
		"noise, caution, discount": func(c *learn.Config) { c.ProcessNoise, c.Exploration, c.Discount = 1, 0.5, 0.9 },
		"a cost with kinks": func(c *learn.Config) {
			c.Cost = []cost.Term{{Of: []string{"abs(x - 0.5) + abs(v)"}, Cost: cost.Quadratic{}}}
		},
	} {
		local := cartTask(0)
		local.Policy, local.Episodes = policy.NewLocal(7), 1
		for kind, c := range map[string]learn.Config{"local": local, "planner": withPlanner(cartTask(0))} {
			t.Run(name+", "+kind, func(t *testing.T) {
				c.Horizon, c.PlanningHorizon, c.Success, c.Search.Evaluations = 8, 4, nil, 4
				change(&c)
				for _, trial := range mustRunTrials(t, c) {
					if sum := trial.Prediction.Cost + trial.Score.Cost; math.IsNaN(sum - sum) {
						t.Errorf("trial %d: predicted %v, scored %+v", trial.Number, trial.Prediction.Cost, trial.Score)
					}
				}
			})
		}
	}
}

func TestADirectSearchIsOneDescent(t *testing.T) {
	c := cartTask(0)
	c.Policy, c.Structure, c.Success, c.Search = policy.NewLinear, learn.Trapezoid, nil, learn.Search{Evaluations: 4, Direct: true}
	for _, trial := range mustRunTrials(t, c) {
		if spent := trial.Search.Evaluations; spent < 1 || spent > 4 {
			t.Errorf("trial %d took %d gradients", trial.Number, spent)
		}
	}
	c.Search.Direct, c.Trials = false, 1
	if spent := mustRunTrials(t, c)[0].Search.Evaluations; spent <= 4 {
		t.Errorf("with sketches it took only %d gradients", spent)
	}
}

func TestADirectSearchLeavesOutTheSensorsNoise(t *testing.T) {
	c := cartTask(0)
	c.Policy, c.Structure, c.Success, c.Trials = policy.NewLinear, learn.Plain, nil, 1
	c.Search = learn.Search{Evaluations: 1, Direct: true}
	quiet := mustRunTrials(t, c)[0]

	spec := cartSpec()
	spec.Signals[0].NoiseStd = 1
	c.Env = func(context.Context) (envs.Env, error) { return envs.NewODE(spec, pushed) }
	l, err := learn.New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	noisy, err := l.Learn(t.Context(), quiet.Episode)
	if err != nil || noisy.Search.InitialCost != quiet.Search.InitialCost {
		t.Errorf("the search starts at %v, and with a noisier sensor at %v; error %v", quiet.Search.InitialCost, noisy.Search.InitialCost, err)
	}
}

// rigTask is cartTask on a plant that is no simulator, so that there is no evaluation.
func rigTask() learn.Config {
	c := cartTask(0)
	c.Env = func(context.Context) (envs.Env, error) {
		ode, err := envs.NewODE(cartSpec(), pushed)
		return struct{ envs.Env }{ode}, err
	}
	return c
}

func TestWithNoEvaluationThePolicyThatWorkedIsKept(t *testing.T) {
	c := rigTask()
	for _, keepGoing := range []bool{false, true} {
		c.KeepGoing = keepGoing
		trials := mustRunTrials(t, c)
		before, solved := trials[0], trials[1]
		if before.Checkpoint.Solved || before.Checkpoint.Trial != 1 || !solved.Checkpoint.Solved || solved.Checkpoint.Trial != 2 {
			t.Errorf("the scores are %+v and %+v, at trials %d and %d", before.Score, solved.Score, before.Checkpoint.Trial, solved.Checkpoint.Trial)
		}
		if kept := reflect.DeepEqual(solved.Policy, before.Policy); kept == keepGoing {
			t.Errorf("going on is %v, and keeping the policy %v", keepGoing, kept)
		}
	}
}

func TestAGoodEpisodeAfterARefusedOneIsLearnedFrom(t *testing.T) {
	c := rigTask()
	good := mustRunTrials(t, c)[1].Episode
	l := must(learn.New(t.Context(), c))
	if _, err := l.Learn(t.Context(), &learn.Episode{}); err == nil {
		t.Fatal("an empty episode was taken")
	}
	if trial, err := l.Learn(t.Context(), good); err != nil || trial.Policy == nil {
		t.Errorf("got the policy %v, %v", trial.Policy, err)
	}
}

func TestRandomTrialsKeepToTheirShareOfTheRangeAboutRest(t *testing.T) {
	for _, c := range []struct{ lower, upper, share, least, most float64 }{
		{-4, 4, 0, -4, 4}, {-4, 8, 0.25, -1, 2}, {2, 10, 0.5, 2, 6}, {-10, -2, 0.25, -4, -2},
	} {
		spec, task := cartSpec(), cartTask(0)
		spec.Actions[0].Lower, spec.Actions[0].Upper = c.lower, c.upper
		task.Env = func(context.Context) (envs.Env, error) {
			return envs.NewODE(spec, func(rate, _, _ []float64) { clear(rate) })
		}
		task.Horizon, task.RandomRange = 200, c.share
		var actions []float64
		task.Record = func(_ int, e *learn.Episode) error {
			if actions = slices.Concat(e.Actions...); e.Done {
				return context.Canceled // there is no need to learn
			}
			return nil
		}
		if _, err := runTrials(t, task); len(actions) != 200 {
			t.Fatal(err)
		}
		low, high := slices.Min(actions), slices.Max(actions)
		if low < c.least || high > c.most || high-low < 0.9*(c.most-c.least) {
			t.Errorf("%+v: the actions range from %v to %v", c, low, high)
		}
	}
}

func TestSuccessAtAnyTimeNeedsAnUnbrokenRun(t *testing.T) {
	for _, c := range []struct {
		near           string // at each step
		atEnd, anytime bool
	}{{"..xxx...", false, true}, {".....xxx", true, true}, {"xxx.....", false, true}, {"xx.xx.xx", false, false}, {"........", false, false}} {
		for anytime, want := range map[bool]bool{false: c.atEnd, true: c.anytime} {
			task := cartTask(0)
			simulator := task.Env
			task.Env = func(ctx context.Context) (envs.Env, error) {
				env, err := simulator(ctx)
				return disguised{report: func(step int, s *envs.Step) {
					if s.Reading[0] = 0; step == 0 || c.near[step-1] == 'x' {
						s.Reading[0] = 0.5
					}
				}}.wrap(env), err
			}
			task.Horizon, task.PlanningHorizon, task.Success.Seconds, task.Success.Anytime = len(c.near), 0, 0.3, anytime
			if score := must(must(learn.New(t.Context(), task)).Evaluate(t.Context(), idle{}, 1)); score.Solved != want {
				t.Errorf("%s, at any time %v: the score is %+v", c.near, anytime, score)
			}
		}
	}
}

type idle struct{}

func (idle) Reset()                           {}
func (idle) Act([]float64) ([]float64, error) { return []float64{0}, nil }

func TestAPlanNamesWhatMadeItsCostNaN(t *testing.T) {
	c := cartTask(0)
	c.Cost[0].Of = []string{"log(x - 9)"}
	if _, err := runTrials(t, c); err == nil || !strings.Contains(err.Error(), "log gave NaN") {
		t.Errorf("got the error %v", err)
	}
}
