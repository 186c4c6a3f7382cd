package process

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/envs/envtest"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/testpython"
)

var gymnasium = testpython.With("gymnasium")

func startGym(t *testing.T, gym Gym) (*Env, error) {
	t.Helper()
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	gym.Python = gymnasium.OrSkip(t)
	env, err := Gymnasium(t.Context(), gym, Settings{Dir: "testdata"})
	if err == nil {
		t.Cleanup(env.child.stop)
	}
	return env, err
}

func TestTheRigInTheManualWorks(t *testing.T) {
	python := testpython.With("json").OrSkip(t)
	_, rest, _ := strings.Cut(string(must(os.ReadFile("../../docs/protocol.md"))(t)), "```python")
	source, _, _ := strings.Cut(rest, "```")
	path := filepath.Join(t.TempDir(), "my rig; $HOME.py")
	must(0, os.WriteFile(path, []byte(source), 0o600))(t)
	envtest.Test(t, func(ctx context.Context) (envs.Env, error) { return Start(ctx, []string{python, path}, Settings{}) })
}

func TestGymnasiumKnownTasksKeepTheContract(t *testing.T) {
	for id, want := range map[string][]string{
		"Pendulum-v1":              {"theta", "theta_dot", "torque"},
		"MountainCarContinuous-v0": {"position", "velocity", "force"},
	} {
		env := must(startGym(t, Gym{ID: id}))(t)
		spec := env.Spec()
		if got := append(spec.SignalNames(), spec.ActionNames()...); !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", id, got, want)
		}
		// The declared starts are those that the task draws from, and the declared rate is the one it moves by.
		var starts [2][]float64
		for seed := range uint64(500) {
			reading := must(env.Reset(t.Context(), seed))(t)
			starts[0], starts[1] = append(starts[0], reading[0]), append(starts[1], reading[1])
			change := must(env.Step(t.Context(), []float64{1}))(t).Reading
			rate := change[1]
			spec.Difference(change, change, reading)
			reference.Near(t, id+" change", change[:1], []float64{rate * spec.TimeStep}, 1e-6)
		}
		for i, s := range spec.Signals {
			half := math.Sqrt(3) * s.Start.Std
			reference.Near(t, s.Name+" starts", []float64{slices.Min(starts[i]), slices.Max(starts[i])},
				[]float64{s.Start.Mean - half, s.Start.Mean + half}, 0.02*min(1, half))
		}
		must(0, env.Close())(t)
		envtest.Test(t, func(context.Context) (envs.Env, error) { return startGym(t, Gym{ID: id}) })
	}
}

func TestGymnasiumPendulumFollowsItsEquationsUntilTruncated(t *testing.T) {
	const g, dt, u = 4.5, 0.05, 0.1
	env := must(startGym(t, Gym{ID: "Pendulum-v1", Kwargs: map[string]any{"g": g}}))(t)
	x := must(env.Reset(t.Context(), math.MaxUint64-1))(t)
	for k := 1; k <= 200; k++ {
		step := must(env.Step(t.Context(), []float64{u}))(t)
		speed := min(max(x[1]+(1.5*g*math.Sin(x[0])+3*u)*dt, -8), 8)
		reference.Near(t, "speed and reward", []float64{step.Reading[1], step.Reward},
			[]float64{speed, -x[0]*x[0] - 0.1*x[1]*x[1] - 0.001*u*u}, 1e-6)
		if step.Applied[0] != float64(float32(u)) || step.Terminated || step.Truncated != (k == 200) {
			t.Fatalf("step %d is %+v", k, step)
		}
		x = step.Reading
	}
	if _, err := env.Step(t.Context(), []float64{0}); !errors.Is(err, envs.ErrNoTrial) {
		t.Errorf("the step after the last gave %v", err)
	}
}

func TestGymnasiumUsersOwnEnvironment(t *testing.T) {
	env := must(startGym(t, Gym{
		ID: "arm:Arm-v0", Kwargs: map[string]any{"limit": 2, "reach": 1}, TimeStep: 0.25,
		Observations: []string{"s", "c", "tool"}, Actions: []string{"turn", "lift"},
		Angles:  []Angle{{Name: "joint", Cos: "c", Sin: "s"}},
		Signals: []envs.Signal{{Name: "tool", Unit: "m"}, {Name: "joint", NoiseStd: 0.1}},
	}))(t)
	want := envs.Spec{
		Signals:  []envs.Signal{{Name: "joint", Unit: "rad", Angle: true, NoiseStd: 0.1}, {Name: "tool", Unit: "m"}},
		Actions:  []envs.Action{{Name: "turn", Lower: -2, Upper: 2}, {Name: "lift", Lower: -2, Upper: 2}},
		TimeStep: 0.25, Reward: true,
	}
	if !reflect.DeepEqual(env.Spec(), want) {
		t.Errorf("got %+v, want %+v", env.Spec(), want)
	}
	must(env.Reset(t.Context(), 1))(t)
	step := must(env.Step(t.Context(), []float64{-1.75, 1.5}))(t)
	reference.Near(t, "reading", step.Reading, []float64{-1.75, 1.5}, 1e-6)
	if !step.Terminated || step.Truncated || step.Reward != 1.5 {
		t.Errorf("got %+v, want a terminal step with reward 1.5", step)
	}
	must(env.Reset(t.Context(), 1))(t)
	_, err := env.Step(t.Context(), []float64{0, -1})
	wantError(t, err, "RuntimeError: the tool hit the table")
}

func TestGymnasiumRefusals(t *testing.T) {
	for want, gym := range map[string]Gym{
		"has discrete actions":    {ID: "CartPole-v1"},
		"Did you mean: `Pendulum": {ID: "Pendulun-v1"},
		"unexpected keyword":      {ID: "Pendulum-v1", Kwargs: map[string]any{"gravity": 1}},
	} {
		_, err := startGym(t, gym)
		wantError(t, err, want)
	}
}

func TestBadDeclarationsAreNamed(t *testing.T) {
	for want, gym := range map[string]Gym{
		"1 observations are named, but there are 2": {Observations: []string{"a"}},
		"2 actions are named, but there are 1":      {Actions: []string{"a", "b"}},
		`"a" is used twice`:                         {Observations: []string{"a", "a"}},
		`angle "a" cannot use "sine"`:               {Angles: []Angle{{Name: "a", Cos: "seed", Sin: "sine"}}},
		`angle "a" cannot use "seed"`:               {Angles: []Angle{{Name: "a", Cos: "seed", Sin: "seed"}}},
		`no signal "height"`:                        {Signals: []envs.Signal{{Name: "height"}}},
	} {
		wantError(t, gym.declare(sixSteps(t, "", "", Settings{})), want)
	}
	_, err := Gymnasium(t.Context(), Gym{ID: "Pendulum-v1", Python: filepath.Join(t.TempDir(), "python")}, Settings{})
	wantError(t, err, "cannot start")
}
