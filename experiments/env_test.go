package experiments

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/envs/envtest"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

const spring = `env:
  ode: {x: v, v: u - k*x}
  parameters: {k: 4}
  signals: [{name: x, start: {mean: 1}}]
  actions: [{name: u, lower: -1, upper: 3}]
  time_step: 0.1
horizon: 10
cost: {of: x}
`

// play returns the spec of an experiment's plant, and its readings under some values of its one action.
func play(t *testing.T, e *Experiment, actions ...float64) (envs.Spec, [][]float64) {
	t.Helper()
	env, err := e.Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	reading, err := env.Reset(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	readings := [][]float64{reading}
	for _, u := range actions {
		step, err := env.Step(t.Context(), []float64{u})
		if err != nil || step.Applied[0] != u {
			t.Fatalf("%v was applied as %v: %v", u, step.Applied, err)
		}
		readings = append(readings, step.Reading)
	}
	return env.Spec(), readings
}

func TestEquations(t *testing.T) {
	spec, readings := play(t, mustParse(t, spring), 2, 2, 2)
	// x = u/k + (1 − u/k) cos 2t
	if want := []float64{0.5 + 0.5*math.Cos(0.6), -math.Sin(0.6)}; !floats.EqualApprox(readings[3], want, 1e-9) {
		t.Errorf("got %v, want %v", readings[3], want)
	}
	if spec.Signals[1].RateOf != "x" {
		t.Errorf("v is not the rate of x: %+v", spec.Signals)
	}
	for set, want := range map[string]string{
		"env.ode.v=u - kk*x": `env.ode.v: unknown signal "kk"; did you mean "k"?`,
		"env.parameters.u=1": `env.parameters.u: is also a signal or an action`,
		"env.signals.name=y": `env.signals: unknown signal "y"`,
	} {
		_, err := Parse("a.yaml", []byte(spring), Registry{}, set)
		wantFault(t, err, "…: "+want)
	}
}

func TestDelayAndObserve(t *testing.T) {
	_, prompt := play(t, mustParse(t, spring), 0, 0, 3, -1)
	e := mustParse(t, spring, "env.action_delay=2", "env.observe=[v]", "cost.of=v")
	spec, late := play(t, e, 3, -1, 2, 2)
	if !slices.EqualFunc(prompt, late, func(a, b []float64) bool { return slices.Equal(a[1:], b) }) || spec.Signals[0].RateOf != "" {
		t.Errorf("got %v of %+v, want the second column of %v", late, spec.Signals, prompt)
	}
	envtest.Test(t, func(ctx context.Context) (envs.Env, error) { return e.Open(ctx, nil) })
}

func TestDeclarationsChangeASimulator(t *testing.T) {
	quiet := "env.signals=[{name: theta, noise_std: 0, start: {between: [1, 2]}}, {name: theta_dot, noise_std: 0}]"
	const pendulum = "env: {name: pendulum, actions: {name: torque, upper: 5}}\nhorizon: 5\ncost: {of: theta}"
	_, coarse := play(t, mustParse(t, pendulum, quiet), 4)
	spec, fine := play(t, mustParse(t, pendulum, quiet, "env.time_step=0.05"), 4, 4)
	if theta := fine[0][1]; theta < 1 || theta > 2 || !floats.EqualApprox(coarse[1], fine[2], 1e-9) {
		t.Errorf("one step gives %v, and two half steps %v", coarse, fine)
	}
	if a := spec.Actions[0]; a.Lower != -2.5 || a.Upper != 5 || !spec.Signals[1].Angle {
		t.Errorf("what the file left out was not kept: %+v", spec)
	}
}

func TestDeclaredPlantLearnsFromEpisodes(t *testing.T) {
	e := mustParse(t, spring, "env.ode=null", "env.parameters=null", "search.evaluations=3")
	wantFault(t, e.Runnable(), "a.yaml:1: env: the plant is only declared")
	l := learnerOf(t, e)
	trial, err := l.Learn(t.Context(), &learn.Episode{Readings: [][]float64{{1}, {2}, {1.5}, {0}}, Actions: [][]float64{{1}, {-0.5}, {-1}}})
	if err != nil || trial.Policy == nil {
		t.Error(err)
	}
}

func TestPriorMean(t *testing.T) {
	x, v, theta, force := 0.3, -0.7, 2.5, 1.5
	for _, c := range []struct {
		formula string
		want    float64
		exact   bool
	}{
		{"0.1*x_dot + 2 - 3*sin(theta + 1) + force", 0.1*v + 2 - 3*math.Sin(theta+1) + force, true},
		{"x*cos(2*theta) + theta*force", x*math.Cos(2*theta) + theta*force, false},
		{"sin(x) + sin(2*theta)", math.Sin(x) + math.Sin(2*theta), false},
	} {
		e := mustParse(t, sample, "model.mean.x_dot="+c.formula, "delay=1", "history=1", "horizon=6", "search={evaluations: 2, starts: 1}", "episodes=1")
		env, err := e.Open(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		s := rollout.State{Spec: env.Spec(), Delay: 1, History: 1}
		mean, err := e.priorMean(s)
		if err != nil {
			t.Fatal(err)
		}
		got, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			// The action of one step ago takes effect now.
			y, _ := gauss.Chain{s.ModelInputs(), mean}.At(s.Extend(g.Row(x, v, 9, theta, 9, 9, 9, 9, force, 9), g.Row(9)))
			return []autodiff.Expr{y}
		})
		if _, exact := mean.(gauss.Analytic); err != nil || exact != c.exact || !floats.EqualApprox(got[0].Data, []float64{0, c.want, 0, 0}, 1e-12) {
			t.Errorf("%s: got %v, exact %v, %v; want %v", c.formula, got, exact, err, c.want)
		}
		firstTrial(t, e)
	}
}

func learnerOf(t *testing.T, e *Experiment) *learn.Learner {
	t.Helper()
	env, err := e.Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	l, err := e.Learner(t.Context(), env, nil)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func firstTrial(t *testing.T, e *Experiment) learn.Trial {
	t.Helper()
	l := learnerOf(t, e)
	for trial, err := range l.Trials(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		return trial
	}
	panic("there was no trial")
}

type markedKernel struct {
	kernel.SE
	mark func()
}

func (k markedKernel) Adapt(s kernel.Scales) (kernel.Kernel, []kernel.Hyperparameter) {
	k.mark()
	return k.SE.Adapt(s)
}

func TestRegisteredPartsAreUsed(t *testing.T) {
	var started, policies, kernels bool
	r := Registry{
		Envs: map[string]envs.Factory{"mine": func(ctx context.Context) (envs.Env, error) {
			started = true
			return mustParse(t, spring).Open(ctx, nil)
		}},
		Costs:    map[string]gauss.Map{"seven": gauss.Func(func(x autodiff.Expr) autodiff.Expr { return x.Scale(0).Shift(7) })},
		Policies: map[string]policy.Kind{"mine": func(s policy.Setup) policy.Policy { policies = true; return policy.NewLinear(s) }},
		Kernels:  map[string]kernel.Kernel{"mine": markedKernel{mark: func() { kernels = true }}},
		Experiments: map[string]string{"own": strings.Join([]string{"env: {name: mine}", "horizon: 10", "cost: {kind: seven, of: x}",
			"policy: {kind: mine}", "model: {kernel: mine}", "search: {evaluations: 2, starts: 1}", "episodes: 1"}, "\n")},
	}
	e, err := Load("own", r)
	if err != nil || started {
		t.Fatalf("loading gave %v, and started the plant: %v", err, started)
	}
	if trial := firstTrial(t, e); trial.Score.Cost != 70 || !policies || !kernels {
		t.Errorf("the cost is %v, want 70; the policy was used: %v; the kernel: %v", trial.Score.Cost, policies, kernels)
	}
}
