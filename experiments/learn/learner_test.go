package learn_test

import (
	"context"
	"fmt"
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
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/testlong"
)

// pendulumTask is the pendulum's swing-up, seen through wrap, with the goal given as a plain angle.
func pendulumTask(wrap func(envs.Env) envs.Env) learn.Config {
	return learn.Config{
		Env: func(context.Context) (envs.Env, error) {
			plant, err := envs.FindPlant("pendulum")
			if err != nil {
				return nil, err
			}
			env, err := plant.New(nil)
			return wrap(env), err
		},
		Cost:    []cost.Term{{Of: []string{"theta"}, Cost: cost.Saturating{Target: []float64{math.Pi}, Width: []float64{0.5}}}},
		Success: &learn.Success{Of: []string{"theta"}, Target: []float64{math.Pi}, Within: 0.12, Seconds: 1},
		Horizon: 40, Episodes: 20, Seed: 1,
	}
}

func asIs(env envs.Env) envs.Env { return env }

// The first of these leads to a local policy on equations, and the second to an RBF policy on GPs alone.
var structures = []learn.Structure{learn.Mechanics, learn.Trapezoid}

// brief cuts a task down to two trials and a few gradients.
func brief(c learn.Config) learn.Config {
	c.Trials, c.Search, c.Episodes = 2, learn.Search{Evaluations: 6, Starts: 2}, 2
	return c
}

func runTrials(t *testing.T, c learn.Config) (trials []learn.Trial, err error) {
	t.Helper()
	l, err := learn.New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	for trial, err := range l.Trials(t.Context()) {
		if err != nil {
			return trials, err
		}
		trials = append(trials, trial)
	}
	return trials, nil
}

func mustRunTrials(t *testing.T, c learn.Config) []learn.Trial {
	t.Helper()
	trials, err := runTrials(t, c)
	if err != nil {
		t.Fatal(err)
	}
	return trials
}

// disguised changes what a plant declares, is commanded and reports.
type disguised struct {
	envs.Env
	declare func(*envs.Spec)
	command func(action []float64)
	report  func(step int, s *envs.Step)
	steps   int
}

func (d *disguised) Spec() envs.Spec {
	spec := d.Env.Spec().Clone()
	if d.declare != nil {
		d.declare(&spec)
	}
	return spec
}

func (d *disguised) Reset(ctx context.Context, seed uint64) ([]float64, error) {
	reading, err := d.Env.Reset(ctx, seed)
	d.steps = 0
	d.report(0, &envs.Step{Reading: reading})
	return reading, err
}

func (d *disguised) Step(ctx context.Context, action []float64) (envs.Step, error) {
	if d.command != nil {
		d.command(action)
	}
	step, err := d.Env.Step(ctx, action)
	d.steps, step.Applied = d.steps+1, nil
	d.report(d.steps, &step)
	return step, err
}

func (d disguised) wrap(env envs.Env) envs.Env { d.Env = env; return &d }

func wrapAngle(_ int, s *envs.Step) { s.Reading[1] = math.Remainder(s.Reading[1], 2*math.Pi) }

func TestAWrappedAngleIsSwungUpToPiFromEitherSide(t *testing.T) {
	testlong.Only(t)
	c := pendulumTask(disguised{report: wrapAngle}.wrap)
	for _, c.Structure = range structures {
		trials := mustRunTrials(t, c)
		if last := trials[len(trials)-1]; !last.Score.Solved || math.Abs(last.Prediction.Cost-last.Score.Cost) > 5 {
			t.Errorf("%s, after %d trials: predicted %v, scored %+v", c.Structure, len(trials), last.Prediction.Cost, last.Score)
		}
	}
}

func TestLearningIgnoresWrappingAndUnits(t *testing.T) {
	for _, structure := range structures {
		t.Run(string(structure), func(t *testing.T) { checkWrappingAndUnits(t, structure) })
	}
}

func checkWrappingAndUnits(t *testing.T, structure learn.Structure) {
	// A random trial from near the top, crosses ±π.
	task := func(d disguised) learn.Trial {
		c := brief(pendulumTask(func(env envs.Env) envs.Env {
			spec := env.Spec().Clone()
			spec.Signals[1].Start.Mean = 3.1
			ode, err := envs.NewODE(spec, func(rate, x, u []float64) { rate[0], rate[1] = 3*u[0]-15*math.Sin(x[1]), x[0] })
			if err != nil {
				t.Fatal(err)
			}
			return d.wrap(ode)
		}))
		c.Trials, c.Structure = 1, structure
		return mustRunTrials(t, c)[0]
	}
	want := task(disguised{report: func(int, *envs.Step) {}})
	if !slices.ContainsFunc(want.Episode.Readings, func(r []float64) bool { return math.Abs(r[1]) > math.Pi }) {
		t.Fatal("the trial never crosses ±π")
	}
	for name, d := range map[string]disguised{
		"a wrapped angle": {report: wrapAngle},
		"a torque in mN·m": {
			declare: func(s *envs.Spec) { s.Actions[0].Lower, s.Actions[0].Upper = -2500, 2500 },
			command: func(action []float64) { action[0] /= 1000 },
			report:  func(int, *envs.Step) {},
		},
	} {
		got := task(d)
		reference.Near(t, name, []float64{got.Search.InitialCost, got.Prediction.Cost, got.Score.Cost},
			[]float64{want.Search.InitialCost, want.Prediction.Cost, want.Score.Cost}, 1e-4)
	}
}

func TestActionsKeepTheirOwnLimitsAndTheModelLearnsFromThoseApplied(t *testing.T) {
	var commands []float64
	trials := mustRunTrials(t, brief(pendulumTask(disguised{
		declare: func(s *envs.Spec) { s.Actions[0].Lower, s.Actions[0].Upper = 1, 100 },
		command: func(action []float64) { commands = append(commands, action[0]) },
		report: func(step int, s *envs.Step) {
			if step > 0 {
				s.Applied = []float64{min(commands[len(commands)-1], 2.5)}
			}
		},
	}.wrap)))
	if low, high := slices.Min(commands), slices.Max(commands); low < 1 || low > 15 || high < 85 || high > 100 {
		t.Errorf("the commands range from %v to %v", low, high)
	}
	basis := trials[1].Models[0].Posterior.Basis
	for row := range slices.Chunk(basis.Data, basis.Cols) {
		if torque := row[len(row)-1]; torque > 2.5 {
			t.Fatalf("the model learned from a torque of %v", torque)
		}
	}
}

func TestANaNReadingIsNamedAndNeverActedOn(t *testing.T) {
	var trial, recorded int
	c := brief(pendulumTask(disguised{
		command: func(action []float64) {
			if math.IsNaN(action[0]) {
				t.Error("NaN reached the actuator")
			}
		},
		report: func(step int, s *envs.Step) {
			if trial == 2 && step == 7 {
				s.Reading[1] = math.NaN()
			}
		},
	}.wrap))
	c.Record = func(number int, e *learn.Episode) error { trial, recorded = number, len(e.Actions); return nil }
	trials, err := runTrials(t, c)
	if err == nil || !strings.Contains(err.Error(), "trial 2: step 7") || !strings.Contains(err.Error(), `"theta"`) || len(trials) != 1 || recorded != 6 {
		t.Errorf("%d trials, %d steps recorded, error %v", len(trials), recorded, err)
	}
}

func TestAnRBFSearchGivesTheSameBitsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	c := brief(pendulumTask(asIs))
	c.Structure = learn.Trapezoid
	want := mustRunTrials(t, c)[1]
	for _, cores := range []int{2, 7} {
		runtime.GOMAXPROCS(cores)
		if got := mustRunTrials(t, c)[1]; !reflect.DeepEqual(got.Policy, want.Policy) || got.Score != want.Score {
			t.Errorf("%d cores give another policy than one", cores)
		}
	}
}

func Example() {
	// A tank that drains, filled by a pump.
	spec := envs.Spec{
		Signals:  []envs.Signal{{Name: "level", Unit: "m", NoiseStd: 0.005, Start: &envs.Start{Mean: 0.2, Std: 0.05}}},
		Actions:  []envs.Action{{Name: "pump", Lower: 0, Upper: 2}},
		TimeStep: 0.25,
	}
	tank := func(rate, level, pump []float64) { rate[0] = pump[0] - level[0] }
	ctx := context.Background()
	learner, err := learn.New(ctx, learn.Config{
		Env:     func(context.Context) (envs.Env, error) { return envs.NewODE(spec, tank) },
		Cost:    []cost.Term{{Of: []string{"level"}, Cost: cost.Saturating{Target: []float64{1}, Width: []float64{0.2}}}},
		Success: &learn.Success{Of: []string{"level"}, Target: []float64{1}, Within: 0.03, Seconds: 2},
		Horizon: 20,
	})
	if err != nil {
		panic(err)
	}
	for trial, err := range learner.Trials(ctx) {
		fmt.Println(trial.Number, trial.Score.Solved, err)
	}
	// Output: 1 true <nil>
}

func TestAStepThatThePlantCutShortIsNotLearned(t *testing.T) {
	c := brief(pendulumTask(disguised{report: func(step int, s *envs.Step) { s.Terminated = step == 31 }}.wrap))
	c.Trials, c.Repeat, c.Model = 1, 3, gpmodel.Exact{}
	trial := mustRunTrials(t, c)[0]
	if steps, learned := len(trial.Episode.Actions), trial.Models[0].Posterior.Basis.Rows; steps != 11 || learned != 10 {
		t.Errorf("%d steps were measured and %d learned", steps, learned)
	}
}

func TestProcessNoiseWidensThePrediction(t *testing.T) {
	c := brief(pendulumTask(asIs))
	c.Structure = learn.Trapezoid                                   // for an RBF policy and exact moments
	c.Trials, c.Search = 1, learn.Search{Evaluations: 1, Starts: 1} // the policy stays as it was drawn
	plain := mustRunTrials(t, c)[0]
	c.ProcessNoise = 0.25
	narrow, wide := plain.Prediction.Stds[0][0], mustRunTrials(t, c)[0].Prediction.Stds[0][0]
	added := wide*wide - narrow*narrow
	reference.Near(t, "added variance", []float64{added}, []float64{0.25 * plain.Models[0].Posterior.Prior.Outputs[0].NoiseVariance()}, 1e-12)
}

func TestARefusedEpisodeIsNoTrial(t *testing.T) {
	c := brief(cartTask(0))
	c.Trials = 1
	want := mustRunTrials(t, c)[0]
	l, err := learn.New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := l.Learn(t.Context(), &learn.Episode{}); err == nil || l.Finished() {
		t.Fatalf("after an empty episode the error is %v, and finished is %v", err, l.Finished())
	}
	if got, err := l.Learn(t.Context(), want.Episode); err != nil || !sameTrial(got, want) {
		t.Errorf("the next episode is trial %d, with the error %v, and is not learned as the first", got.Number, err)
	}
}
