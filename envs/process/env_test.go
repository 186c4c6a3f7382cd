package process

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/envs/envtest"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got error %v, want one with %q", err, text)
		}
	}
}

// sixSteps returns a rig that has made six good steps. The test's context ends it.
func sixSteps(t *testing.T, quirk, argument string, settings Settings) *Env {
	t.Helper()
	env := must(Start(t.Context(), rigCommand(quirk, argument), settings))(t)
	t.Cleanup(env.child.stop)
	must(env.Reset(t.Context(), 3))(t)
	for k := range 6 {
		step := must(env.Step(t.Context(), []float64{0.5}))(t)
		if want := []float64{3, 0.5 * float64(k+1)}; !slices.Equal(step.Reading, want) {
			t.Fatalf("step %d read %v, want %v", k+1, step.Reading, want)
		}
	}
	return env
}

func TestRigKeepsTheContract(t *testing.T) {
	envtest.Test(t, func(ctx context.Context) (envs.Env, error) { return Start(ctx, rigCommand("", ""), Settings{}) })
}

func TestTheEndOfATrialIsAnnounced(t *testing.T) {
	var log strings.Builder
	env := sixSteps(t, "", "", Settings{Log: &log})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := envs.End(cancelled, env); err != nil {
		t.Fatal(err)
	}
	if _, err := env.Step(t.Context(), []float64{1}); !errors.Is(err, envs.ErrNoTrial) {
		t.Errorf("a step after the end gave %v", err)
	}
	if err := errors.Join(env.Close(), env.End(t.Context())); err != nil || strings.Count(log.String(), "pump off") != 1 {
		t.Errorf("got the error %v and the output %q", err, &log)
	}
}

func TestPrintsDoNoHarm(t *testing.T) {
	var log strings.Builder
	env := sixSteps(t, "chatty", "", Settings{Log: &log})
	if err := env.Close(); err != nil {
		t.Error(err)
	}
	if n := strings.Count(log.String(), "{unfinished}"); n != 8 {
		t.Errorf("the log has %d of the 8 prints", n)
	}
}

func TestAHangTimesOut(t *testing.T) {
	env := sixSteps(t, "hang", "", Settings{})
	env.settings.StepTimeout = 50 * time.Millisecond
	_, err := env.Step(t.Context(), []float64{0})
	wantError(t, err, "step: no reply within 50ms", "waiting for the encoder")
	_, err = env.Reset(t.Context(), 1)
	wantError(t, err, "has been stopped")
}

func TestADeathShowsTheEndOfStandardError(t *testing.T) {
	env := sixSteps(t, "die", "", Settings{})
	_, err := env.Step(t.Context(), []float64{0})
	wantError(t, err, "exit status 1", "the encoder is unplugged")
	if err != nil && (len(err.Error()) > 3*tailSize || strings.Contains(err.Error(), "\x1b")) {
		t.Errorf("the error is too long, or steers the terminal: %q", err)
	}
	if err := env.Close(); err != nil {
		t.Errorf("Close reported it again: %v", err)
	}
}

func TestBadRepliesAreNamedAndEndTheTrial(t *testing.T) {
	for body, want := range map[string]string{
		`"reading": [0, NaN]`:                  `signal "level" is NaN`,
		`"reading": [0, -nan]`:                 `signal "level" is NaN`,
		`"reading": [null, 0]`:                 `signal "seed" is NaN`,
		`"reading": [0, -Infinity]`:            `signal "level" is -Inf`,
		`"reading": [0, 1e999]`:                `signal "level" is +Inf`,
		`"reading": [0]`:                       `got 1 values for the 2 signals`,
		`"reading": [0, "high"]`:               `"high" is not a number`,
		`"reading": [0, 0], "applied": [inf]`:  `applied: action "pump" is +Inf`,
		`"reading": [0, 0], "terminate": true`: `unknown field "terminate"`,
		`"reading": [0, 0`:                     `not valid JSON`,
		`"error": "NaN in the \"inf\" driver"`: `reports "NaN in the \"inf\" driver"`,
		"":                                     "longer than the 1 MiB allowed",
	} {
		quirk := "say"
		if body == "" {
			quirk = "flood"
		}
		env := sixSteps(t, quirk, body, Settings{})
		_, err := env.Step(t.Context(), []float64{0})
		wantError(t, err, want)
		if _, err := env.Step(t.Context(), []float64{0}); !errors.Is(err, envs.ErrNoTrial) {
			t.Errorf("the step after %s gave %v", body, err)
		}
		must(env.Reset(t.Context(), 1))(t)
	}
}

func TestADeclaredRewardIsRequired(t *testing.T) {
	env := sixSteps(t, "", "", Settings{})
	env.wire.Reward = true
	_, err := env.Step(t.Context(), []float64{0})
	wantError(t, err, `needs a finite "reward"`)
}

func TestBadStartsAreRefused(t *testing.T) {
	spoiled := func(from, to string) []string { return rigCommand("hello", strings.Replace(rigSpec, from, to, 1)) }
	for want, args := range map[string][]string{
		"has discrete actions": spoiled(`"lower": 0, "upper": 100`, `"discrete": true`),
		"speaks version 2":     spoiled(`"version": 1`, `"version": 2`),
		"time step is 0":       spoiled("0.5", "0"),
		"upper":                spoiled("100", "Infinity"),
		"command is empty":     nil,
		"cannot start":         {strings.Join(rigCommand("", "; true"), " ")},
	} {
		_, err := Start(t.Context(), args, Settings{})
		if _, cause, _ := strings.Cut(err.Error(), "hello: "); cause != "" {
			err = errors.New(cause) // the command itself holds some of the wanted words
		}
		wantError(t, err, want)
	}
}

func TestOnlySafeActionsAreSent(t *testing.T) {
	env := sixSteps(t, "", "", Settings{})
	_, err := env.Step(t.Context(), []float64{math.NaN()})
	wantError(t, err, `action "pump" is NaN`)
	if step := must(env.Step(t.Context(), []float64{1e6}))(t); step.Reading[1] != 103 || step.Applied[0] != 100 {
		t.Errorf("got %+v, want 100 applied and a level of 103", step)
	}
}

func TestSeedsFitIn32Bits(t *testing.T) {
	env := sixSteps(t, "", "", Settings{})
	for seed, want := range map[uint64]float64{0: 0, math.MaxUint32: math.MaxUint32, 5 << 32: 5} {
		if got := must(env.Reset(t.Context(), seed))(t)[0]; got != want {
			t.Errorf("seed %d arrived as %v, want %v", seed, got, want)
		}
	}
}

func TestCancellationEndsTheProgram(t *testing.T) {
	env := sixSteps(t, "hang", "", Settings{})
	call, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := env.Step(call, []float64{0}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the step gave %v", err)
	}
	<-env.child.exited

	life, end := context.WithCancel(t.Context())
	defer end()
	env = must(Start(life, rigCommand("", ""), Settings{}))(t)
	end()
	<-env.child.exited
	if _, err := env.Reset(t.Context(), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("the reset gave %v", err)
	}
}

func TestCloseReportsABadEndOnce(t *testing.T) {
	env := sixSteps(t, "untidy", "", Settings{})
	wantError(t, env.Close(), "exit status 1", "the brake is stuck")
	if err := env.Close(); err != nil {
		t.Error(err)
	}
}
