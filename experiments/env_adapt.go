package experiments

import (
	"context"
	"slices"

	"github.com/gopilco/pilco/envs"
)

// adapted is a plant as the experiment file presents it: with its declarations, its chosen signals and its delay.
type adapted struct {
	plant    envs.Env
	spec     envs.Spec
	whole    envs.Spec // with the signals that are not observed
	observed []int
	delay    int
	pending  [][]float64 // actions on their way to the plant, the oldest first
}

// adaptedSimulator is an adapted plant that knows its true state.
type adaptedSimulator struct{ *adapted }

func (s *Env) adapt(env envs.Env, simulated bool) (envs.Env, error) {
	whole, err := s.declare(env.Spec())
	if err != nil {
		return nil, err
	}
	if ode, ok := env.(*envs.ODE); ok {
		if env, err = ode.Redeclare(whole); err != nil {
			return nil, under("signals", err)
		}
	}
	if s.ActionDelay > 0 && !simulated {
		return nil, faultf("action_delay", "only a simulated plant can be given a delay; to plan for a real one, use the top-level delay")
	}
	a := &adapted{plant: env, spec: whole, whole: whole, delay: s.ActionDelay}
	names, seen := s.Observe, []string(nil)
	if names == nil {
		names = whole.SignalNames()
	}
	a.spec.Signals = nil
	for i, name := range names {
		k, err := pick("signal", name, whole.SignalNames(), &seen)
		if err != nil {
			return nil, under(join("observe", i), err)
		}
		signal := whole.Signals[k]
		if !slices.Contains(names, signal.RateOf) {
			signal.RateOf = ""
		}
		a.observed, a.spec.Signals = append(a.observed, k), append(a.spec.Signals, signal)
	}
	if _, ok := env.(envs.Simulator); ok && simulated {
		return adaptedSimulator{a}, nil
	}
	return a, nil
}

func (a *adapted) Spec() envs.Spec { return a.spec.Clone() }
func (a *adapted) Close() error    { return Close(a.plant) }

// SetTrial implements envs.Changing.
func (a *adapted) SetTrial(trial int) {
	if plant, ok := a.plant.(envs.Changing); ok {
		plant.SetTrial(trial)
	}
}

// End implements envs.Ender.
func (a *adapted) End(ctx context.Context) error { return envs.End(ctx, a.plant) }

func (a *adapted) Reset(ctx context.Context, seed uint64) ([]float64, error) {
	a.pending = nil
	for range a.delay {
		rest, _ := a.spec.Clip(make([]float64, len(a.spec.Actions))) // zeros are finite
		a.pending = append(a.pending, rest)
	}
	reading, err := a.plant.Reset(ctx, seed)
	if err != nil {
		return nil, err
	}
	return a.observe(reading), a.whole.CheckReading(reading)
}

func (a *adapted) Step(ctx context.Context, action []float64) (envs.Step, error) {
	action, err := a.spec.Clip(action)
	if err != nil {
		return envs.Step{}, err
	}
	due := slices.Clone(action)
	if len(a.pending) > 0 {
		due, a.pending = a.pending[0], append(a.pending[1:], due)
	}
	step, err := a.plant.Step(ctx, due)
	if err != nil {
		return step, err
	}
	// A delay is part of the plant, so the action that counts as applied is the one that enters it.
	if a.delay > 0 || step.Applied == nil {
		step.Applied = action
	}
	err = a.whole.CheckReading(step.Reading)
	step.Reading = a.observe(step.Reading)
	return step, err
}

func (a adaptedSimulator) TrueReading() []float64 {
	return a.observe(a.plant.(envs.Simulator).TrueReading())
}

// observe selects the observed signals. A reading of the wrong length gives nil.
func (a *adapted) observe(reading []float64) (observed []float64) {
	if len(reading) == len(a.whole.Signals) {
		for _, k := range a.observed {
			observed = append(observed, reading[k])
		}
	}
	return observed
}
