package report_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"html"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/report"
	"github.com/gopilco/pilco/internal/testlong"
)

// swingUp is a short pendulum task with a wide cost, on a small budget.
const swingUp = `
env: {name: pendulum}
horizon: 30
cost: [{of: [sin(theta), -cos(theta)], target: [0, 1], width: 1}]
success: {of: [sin(theta), -cos(theta)], target: [0, 1], within: 0.12, seconds: 0.5}
policy: {kind: rbf, basis: 8}
rollout: {method: moments}
search: {evaluations: 15, starts: 1}
episodes: 5
trials: 3
`

// altered is the pendulum, tampered with.
type altered struct {
	envs.Env
	spec          envs.Spec
	deaf, wrapped bool
}

func (a *altered) Spec() envs.Spec { return a.spec }

func (a *altered) sense(reading []float64) []float64 {
	if a.wrapped {
		reading[1] -= 2 * math.Pi * math.Floor(reading[1]/(2*math.Pi))
	}
	return reading
}

func (a *altered) Reset(ctx context.Context, seed uint64) ([]float64, error) {
	reading, err := a.Env.Reset(ctx, seed)
	return a.sense(reading), err
}

func (a *altered) Step(ctx context.Context, action []float64) (envs.Step, error) {
	if a.deaf {
		action = []float64{0}
	}
	step, err := a.Env.Step(ctx, action)
	return envs.Step{Reading: a.sense(step.Reading)}, err
}

func alter(change func(*altered)) envs.Factory {
	return func(context.Context) (envs.Env, error) {
		env, err := envs.Plants()[0].New(nil)
		a := &altered{Env: env, spec: env.Spec().Clone()}
		change(a)
		return a, err
	}
}

var registry = experiments.Registry{Envs: map[string]envs.Factory{
	"wrapped": alter(func(a *altered) { a.wrapped, a.spec.Signals[1].Angle, a.spec.Signals[1].Start = true, false, nil }),
	"deaf":    alter(func(a *altered) { a.deaf = true }),
	"hostile": alter(func(a *altered) {
		a.spec.Signals[0].Name, a.spec.Signals[0].Unit = "<script>alert(1)</script>", `"><img src=x>`
		a.spec.Actions[0].Name, a.deaf = "</svg><b>u", true
	}),
}}

func learned(t *testing.T, hooks folder.Hooks, sets ...string) *folder.Folder {
	t.Helper()
	e, err := experiments.Parse("swing.yaml", []byte(swingUp), registry, sets...)
	if err != nil {
		t.Fatal(err)
	}
	f, err := folder.Run(t.Context(), t.TempDir(), e, hooks)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func written(t *testing.T, f *folder.Folder) (findings []report.Finding, page string) {
	t.Helper()
	findings, err := new(report.Writer).Write(t.Context(), f)
	if err != nil {
		t.Fatal(err)
	}
	return findings, pageOf(t, f)
}

func pageOf(t *testing.T, f *folder.Folder) string {
	t.Helper()
	text, err := os.ReadFile(report.Path(f))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachPlantedFaultIsNamedFirst(t *testing.T) {
	testlong.Only(t)
	for _, c := range []struct {
		name    string
		fault   report.Fault
		setting string
		sets    []string
	}{
		{"angle in the cost", report.UndeclaredAngle, "env.signals", []string{
			"env.signals=[{name: theta, angle: false}, {name: theta_dot, start: {mean: 8}}]", "trials=1"}},
		{"wrapped angle", report.UndeclaredAngle, "env.signals", []string{"env.name=wrapped", "cost.0={of: [theta], target: [3.14]}", "trials=2"}},
		{"angle in the dynamics", report.UndeclaredAngle, "env.signals", []string{
			"env.signals=[{name: theta, angle: false, start: {std: 30}}]", "cost.0={of: [theta_dot], target: [3]}", "horizon=12", "trials=6", "random_trials=6", "search.evaluations=1"}},
		{"late action", report.Delay, "delay=2", []string{"env.action_delay=2"}},
		{"delay that is not there", report.Delay, "delay=0", []string{"delay=1"}},
		{"no velocity", report.HiddenState, "history=1", []string{"env.observe=[theta]"}},
		{"motor unplugged", report.IdleAction, "env.actions", []string{"env.name=deaf"}},
		{"plant that changes", report.Overconfident, "model={kind: recursive, forgetting: true}", []string{"env.change={trial: 4, parameters: {length: 0.5}}", "trials=4", "random_trials=4", "search.evaluations=1"}},
		{"fit to few steps", report.Overconfident, "model.subset=400", []string{"env.name=cartpole", "model.subset=8", "trials=4"}},
		{"narrow cost", report.FlatCost, "cost.0.width", []string{"cost.0.width=0.02"}},
		{"start anywhere", report.NotGaussian, "rollout.method=particles", []string{"env.signals=[{name: theta, start: {between: [-3.14, 3.14]}}]", "search.evaluations=40", "trials=4", "episodes=50"}},
		{"no budget", report.Stalled, "search.evaluations=200", []string{"search.evaluations=1"}},
	} {
		for recipe, sets := range map[string][]string{"gaussian": nil, "defaults": {"policy=null", "rollout=null"}} {
			if recipe == "defaults" && (c.fault == report.NotGaussian || c.name == "fit to few steps") {
				// These are then no faults: particles assume no shape, and the equations are fitted to more than the subset.
				continue
			}
			t.Run(recipe+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				findings, page := written(t, learned(t, folder.Hooks{}, append(sets, c.sets...)...))
				if len(findings) == 0 || findings[0].Fault != c.fault || findings[0].Setting != c.setting {
					t.Fatalf("want %s first, with the setting %s; got %v", c.fault, c.setting, findings)
				}
				if !strings.Contains(html.UnescapeString(page), findings[0].Evidence) {
					t.Errorf("the page lacks %q", findings[0].Evidence)
				}
			})
		}
	}
}

func TestTheCostOfALogIsNotBlamedOnTheSearch(t *testing.T) {
	t.Parallel()
	stalled := learned(t, folder.Hooks{}, "search.evaluations=1")
	other := learned(t, folder.Hooks{}, "search.evaluations=1", "trials=1", "seed=2")
	f, err := folder.Fit(t.Context(), stalled.Dir, stalled.Experiment, folder.Hooks{}, filepath.Join(other.Dir, "trials", "001.csv"))
	if err != nil {
		t.Fatal(err)
	}
	if findings, _ := written(t, f); len(findings) > 0 {
		t.Errorf("the policy has not been run, and yet: %v", findings)
	}
}

// diagnoseEachTrial runs a shipped experiment, and expects no finding at any trial.
func diagnoseEachTrial(t *testing.T, name string, seed int, sets ...string) {
	e, err := experiments.Named(name, registry, append(sets, fmt.Sprint("seed=", seed))...)
	if err != nil {
		t.Fatal(err)
	}
	f, err := folder.Run(t.Context(), t.TempDir(), e, folder.Hooks{Learned: func(f *folder.Folder) error {
		if findings, _ := written(t, f); len(findings) > 0 {
			t.Errorf("after trial %d: %v", len(f.Trials), findings)
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("trials: %d, solved: %t", len(f.Trials), f.Last().Solved)
}

func TestTenHealthyRunsRaiseNothing(t *testing.T) {
	if *healthy == 0 {
		t.Skip("this takes about a minute; ask for it with -healthy=1")
	}
	for _, name := range []string{"pendulum", "cartpole"} {
		for seed := *healthy; seed < *healthy+5; seed++ {
			t.Run(fmt.Sprint(name, "-", seed), func(t *testing.T) { diagnoseEachTrial(t, name, seed) })
		}
	}
}

// The defaults mostly solve a task at once, so these go on, with other plants and recipes.
func TestOtherHealthyRunsRaiseNothing(t *testing.T) {
	if *healthy == 0 {
		t.Skip("this takes about a minute; ask for it with -healthy=1")
	}
	for _, name := range []string{"double-pendulum", "pendubot", "cartpole-mpc", "cartpole-classic"} {
		t.Run(name, func(t *testing.T) { diagnoseEachTrial(t, name, *healthy, "stop=never", "trials=3") })
	}
}

var healthy = flag.Int("healthy", 0, "diagnose every trial of healthy runs, with seeds from this one")

func ExampleWriter_Write() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	// The plant gets each action a step late, and the learner is not told.
	e, err := experiments.Named("pendulum", experiments.Registry{},
		"env.action_delay=1", "trials=2", "random_trials=2", "search={evaluations: 1, starts: 1}", "episodes=1")
	if err != nil {
		log.Fatal(err)
	}
	f, err := folder.Run(ctx, dir, e, folder.Hooks{})
	if err != nil {
		log.Fatal(err)
	}
	findings, err := new(report.Writer).Write(ctx, f)
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(findings[0].Title)
	fmt.Println(findings[0].Setting)
	// Output:
	// Actions are delayed by 1 step, and the learner plans for 0
	// delay=1
}
