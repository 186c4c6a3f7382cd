package envtest_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/envs/envtest"
)

// tank is a sound environment, with hooks through which a test spoils it.
type tank struct {
	spec     envs.Spec
	level    []float64
	reseed   func(seed uint64) uint64
	before   func(action []float64) []float64
	after    func(step *envs.Step) error
	end      func() error
	close    func() error
	commands [][]float64
}

func newTank() *tank {
	t := &tank{
		spec: envs.Spec{
			Signals:  []envs.Signal{{Name: "level", Start: &envs.Start{Mean: 1, Std: 0.1}}},
			Actions:  []envs.Action{{Name: "pump", Lower: 20, Upper: 100}, {Name: "valve", Lower: -1, Upper: 1}},
			TimeStep: 1,
		},
		level:  []float64{0},
		reseed: func(seed uint64) uint64 { return seed },
		after:  func(*envs.Step) error { return nil },
		end:    func() error { return nil },
		close:  func() error { return nil },
	}
	t.before = func(u []float64) []float64 { return []float64{min(max(u[0], 20), 100), min(max(u[1], -1), 1)} }
	return t
}

func (t *tank) Spec() envs.Spec { return t.spec }
func (t *tank) Close() error    { return t.close() }

func (t *tank) End(context.Context) error { return t.end() }

func (t *tank) Reset(_ context.Context, seed uint64) ([]float64, error) {
	t.level[0] = 1 + 0.1*rand.New(rand.NewPCG(t.reseed(seed), 0)).NormFloat64()
	return slices.Clone(t.level), nil
}

func (t *tank) Step(_ context.Context, action []float64) (envs.Step, error) {
	t.commands = append(t.commands, slices.Clone(action))
	u := t.before(action)
	t.level[0] += u[0]/100 - u[1]
	step := envs.Step{Reading: slices.Clone(t.level), Applied: u}
	err := t.after(&step)
	return step, err
}

func spoiled(spoil func(*tank)) envs.Factory {
	return func(context.Context) (envs.Env, error) {
		t := newTank()
		spoil(t)
		return t, nil
	}
}

func reports(change func(*tank, *envs.Step)) envs.Factory {
	return spoiled(func(t *tank) {
		t.after = func(s *envs.Step) error { change(t, s); return nil }
	})
}

func TestEachFaultIsFoundAlone(t *testing.T) {
	global := []float64{0}
	for _, c := range []struct {
		kind    envtest.Kind
		problem string
		factory envs.Factory
	}{
		{envtest.Failure, "the factory: no port", func(context.Context) (envs.Env, error) { return nil, errors.New("no port") }},
		{envtest.Failure, "neither", func(context.Context) (envs.Env, error) { return nil, nil }},
		{envtest.Failure, "step 1: leak", spoiled(func(t *tank) { t.after = func(*envs.Step) error { return errors.New("leak") } })},
		{envtest.Failure, "End: stuck", spoiled(func(t *tank) { t.end = func() error { return errors.New("stuck") } })},
		{envtest.Panic, "envtest_test.go:", spoiled(func(t *tank) { t.level = nil })},
		{envtest.BadSpec, "time step is 0", spoiled(func(t *tank) { t.spec.TimeStep = 0 })},
		{envtest.BadSpec, "changed", reports(func(t *tank, _ *envs.Step) { t.spec.Signals[0].Start.Std = 0.2 })},
		{envtest.BadReading, "got 0 values", reports(func(_ *tank, s *envs.Step) { s.Reading = nil })},
		{envtest.BadReading, `step 7: signal "level" is NaN`, reports(func(t *tank, s *envs.Step) {
			if len(t.commands) == 7 {
				s.Reading[0] = math.NaN()
			}
		})},
		{envtest.BadReward, "declares none", reports(func(_ *tank, s *envs.Step) { s.Reward = 1 })},
		{envtest.BadApplied, "got 1 values", reports(func(_ *tank, s *envs.Step) { s.Applied = s.Applied[:1] })},
		{envtest.BadApplied, `"pump" was applied as 0`, reports(func(_ *tank, s *envs.Step) { s.Applied[0] = 0 })},
		{envtest.WrongStart, `"level" starts at`, spoiled(func(t *tank) { t.spec.Signals[0].Start.Mean = 5 })},
		{envtest.ReusedSlice, "step 2 overwrote the reading of step 1", reports(func(t *tank, s *envs.Step) { s.Reading = t.level })},
		{envtest.ReusedSlice, "overwrote the action", spoiled(func(t *tank) {
			clip := t.before
			t.before = func(u []float64) []float64 { defer clear(u); return clip(u) }
		})},
		{envtest.NotRepeatable, `"level" at step 0`, spoiled(func(t *tank) {
			t.reseed = func(uint64) uint64 { return uint64(len(t.commands)) }
		})},
		{envtest.SeedIgnored, "same trial", spoiled(func(t *tank) { t.reseed = func(uint64) uint64 { return 42 } })},
		{envtest.SharedState, `"level" at step 1`, spoiled(func(t *tank) { t.level = global })},
		{envtest.NoEffect, `"valve"`, spoiled(func(t *tank) {
			clip := t.before
			t.before = func(u []float64) []float64 { return clip([]float64{u[0], 0}) }
		})},
		{envtest.LimitsIgnored, `"pump" = -20`, spoiled(func(t *tank) { t.before = slices.Clone })},
	} {
		faults := envtest.Check(t.Context(), c.factory, envtest.Settings{})
		if len(faults) != 1 || faults[0].Kind != c.kind || !strings.Contains(faults[0].Problem, c.problem) || faults[0].Mend == "" {
			t.Errorf("got %q, want one %q with %q and a mend", faults, c.kind, c.problem)
		}
	}
}

func TestSoundEnvironmentsPass(t *testing.T) {
	envtest.Test(t, spoiled(func(*tank) {}))
	envtest.Test(t, reports(func(t *tank, s *envs.Step) { s.Applied, s.Terminated = nil, t.level[0] > 3 }))
	for _, plant := range envs.Plants() {
		t.Run(plant.Name, func(t *testing.T) {
			envtest.Test(t, func(context.Context) (envs.Env, error) { return plant.New(nil) })
		})
	}
}

func TestGentleCheckSparesARig(t *testing.T) {
	rig, opened, closed := newTank(), 0, 0
	rig.reseed = func(uint64) uint64 { return uint64(len(rig.commands)) }
	rig.close = func() error { closed++; return nil }
	faults := envtest.Check(t.Context(), func(context.Context) (envs.Env, error) { opened++; return rig, nil },
		envtest.Settings{Gentle: true})
	if faults != nil || opened != 1 || closed != 1 || len(rig.commands) != 5 {
		t.Fatalf("faults %q after %d openings, %d closings and %d steps", faults, opened, closed, len(rig.commands))
	}
	for _, u := range rig.commands {
		if u[0] < 20 || u[0] > 28 || math.Abs(u[1]) > 0.2 {
			t.Errorf("the action %v is not gentle", u)
		}
	}
	if last := rig.commands[4]; !slices.Equal(last, []float64{20, 0}) {
		t.Errorf("the rig was left at %v", last)
	}
}

func TestAPanicStillCloses(t *testing.T) {
	faults := envtest.Check(t.Context(), spoiled(func(t *tank) {
		t.level, t.close = nil, func() error { return errors.New("stuck") }
	}), envtest.Settings{})
	if len(faults) != 2 || faults[1].Problem != "Close: stuck" {
		t.Errorf("got %q", faults)
	}
}

type recorder struct {
	*testing.T
	errors int
}

func (r *recorder) Error(...any) { r.errors++ }

func TestTestReportsFaults(t *testing.T) {
	r := &recorder{T: t}
	envtest.Test(r, spoiled(func(t *tank) { t.spec.TimeStep = 0 }))
	if r.errors != 1 {
		t.Errorf("%d errors were reported, want 1", r.errors)
	}
}

func ExampleCheck() {
	forgetful := func(context.Context) (envs.Env, error) {
		return envs.NewODE(envs.Spec{
			Signals:  []envs.Signal{{Name: "speed"}},
			Actions:  []envs.Action{{Name: "throttle", Upper: 1}, {Name: "brake", Upper: 1}},
			TimeStep: 0.1,
		}, func(rate, state, action []float64) { rate[0] = action[0] - state[0] })
	}
	for _, fault := range envtest.Check(context.Background(), forgetful, envtest.Settings{}) {
		fmt.Println(fault.Problem)
		fmt.Println(fault.Mend)
	}
	// Output:
	// no signal responds to "brake" within 30 steps
	// use the action in the equations, add a signal that it moves, or take it out of the spec
}
