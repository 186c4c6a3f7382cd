package envs

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gopilco/pilco/internal/reference"
)

func reset(t testing.TB, env Env, seed uint64) []float64 {
	t.Helper()
	reading, err := env.Reset(t.Context(), seed)
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

func step(t testing.TB, env Env, action ...float64) Step {
	t.Helper()
	s, err := env.Step(t.Context(), action)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// scalar returns a trial of ẏ = f(y, u) in steps of 1 s, beside a signal that only follows y.
func scalar(t *testing.T, start float64, f func(y, u float64) float64) *ODE {
	t.Helper()
	ode, err := NewODE(Spec{
		Signals:  []Signal{{Name: "follower"}, {Name: "y", Start: &Start{Mean: start}}},
		Actions:  []Action{{Name: "heat", Lower: 0, Upper: 100}},
		TimeStep: 1,
	}, func(rate, state, action []float64) { rate[0], rate[1] = math.Tanh(state[1]), f(state[1], action[0]) })
	if err != nil {
		t.Fatal(err)
	}
	reset(t, ode, 1)
	return ode
}

func TestODEMatchesClosedForms(t *testing.T) {
	for name, c := range map[string]struct {
		start, want float64
		f           func(y, u float64) float64
	}{
		"decay":                {1, math.Exp(-3), func(y, _ float64) float64 { return -3 * y }},
		"tiny units":           {1e-12, 1e-12 * math.Exp(-3), func(y, _ float64) float64 { return -3 * y }},
		"huge units":           {1e12, 1e12 * math.Exp(-3), func(y, _ float64) float64 { return -3 * y }},
		"fairly stiff":         {0, 1, func(y, _ float64) float64 { return 5000 * (1 - y) }},
		"NaN beside the path":  {1, 0.0025, func(y, _ float64) float64 { return -1.9 * math.Sqrt(y) }},
		"a kink near the end":  {0, 0.95 + math.Expm1(0.05), func(y, _ float64) float64 { return 1 + max(0, y-0.95) }},
		"growth short of pole": {0.99, 99, func(y, _ float64) float64 { return y * y }},
	} {
		got := step(t, scalar(t, c.start, c.f), 0).Reading[1]
		reference.Near(t, name, []float64{got / c.want}, []float64{1}, 1e-8)
	}
}

func TestODENamesTheSignalItCannotIntegrate(t *testing.T) {
	for name, f := range map[string]func(y, u float64) float64{
		"NaN at once": func(y, _ float64) float64 { return math.Log(-y) },
		"NaN later":   func(y, _ float64) float64 { return -5 - math.Sqrt(y) },
		"explosion":   func(y, _ float64) float64 { return 10 * y * y },
		"overflow":    func(y, _ float64) float64 { return 1000 * y },
		"stiffness":   func(y, _ float64) float64 { return 1e12 * (2 - y) },
		"chatter":     func(y, _ float64) float64 { return -math.Copysign(3, y) },
	} {
		t.Run(name, func(t *testing.T) {
			ode := scalar(t, 1, f)
			_, err := ode.Step(t.Context(), []float64{0})
			wantError(t, err, `"y"`)
			if _, err := ode.Step(t.Context(), []float64{0}); !errors.Is(err, ErrNoTrial) {
				t.Errorf("the step after the failure gave %v", err)
			}
		})
	}
}

func TestODEAppliesActionsWithinTheirLimits(t *testing.T) {
	for commanded, applied := range map[float64]float64{-5: 0, 30: 30, 250: 100} {
		action := []float64{commanded}
		s := step(t, scalar(t, 0, func(_, u float64) float64 { return u }), action...)
		reference.Near(t, "applied, reading, commanded",
			[]float64{s.Applied[0], s.Reading[1], action[0]}, []float64{applied, applied, commanded}, 1e-12)
	}
}

func TestODERefusesMisuse(t *testing.T) {
	ode := build(t, "pendulum", nil)
	_, err := ode.Step(t.Context(), []float64{0})
	wantError(t, err, "call Reset")
	reset(t, ode, 1)
	_, err = ode.Step(t.Context(), []float64{math.NaN()})
	wantError(t, err, `action "torque" is NaN`)
	_, err = ode.Step(t.Context(), nil)
	wantError(t, err, "got 0 values")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ode.Step(ctx, []float64{0}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled step gave %v", err)
	}
	_, err = NewODE(ode.Spec(), nil)
	wantError(t, err, "derivative is nil")
	_, err = NewODE(Spec{}, ode.solver.derivative)
	wantError(t, err, "no signals")
}

func TestODEDrawsTheDeclaredStartAndNoise(t *testing.T) {
	spec := validSpec()
	spec.Signals[0].Start, spec.Signals[0].NoiseStd = &Start{Mean: 3, Std: 2}, 0.5
	spec.Signals[1].Start = &Start{Mean: -1, Std: 1, Uniform: true}
	ode, err := NewODE(spec, func(rate, _, _ []float64) { clear(rate) })
	if err != nil {
		t.Fatal(err)
	}
	var gaussian, uniform, noise []float64
	for seed := range uint64(20_000) {
		reading, truth := reset(t, ode, seed), ode.TrueReading()
		gaussian, uniform, noise = append(gaussian, truth[0]), append(uniform, truth[1]), append(noise, reading[0]-truth[0])
	}
	moments := func(x []float64) []float64 { return []float64{stat.Mean(x, nil), stat.StdDev(x, nil)} }
	reference.Near(t, "Gaussian start", moments(gaussian), []float64{3, 2}, 0.02)
	reference.Near(t, "noise", moments(noise), []float64{0, 0.5}, 0.02)
	reference.Near(t, "uniform start", []float64{slices.Min(uniform), slices.Max(uniform)},
		[]float64{-1 - math.Sqrt(3), -1 + math.Sqrt(3)}, 0.001)
}

// The error for chatter advises this form of dry friction.
func TestODESettlesUnderSmoothedFriction(t *testing.T) {
	const epsilon = 1e-4
	ode := scalar(t, 1, func(y, _ float64) float64 { return 1 - 3*math.Tanh(y/epsilon) })
	reference.Near(t, "creep", step(t, ode, 0).Reading[1:], []float64{epsilon * math.Atanh(1.0/3)}, 1e-10)
}
