package envs

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	maxNames    = 1000 // of signals, and of actions
	maxMistakes = 20   // that are reported
)

// Validate reports the mistakes in the spec, joined by [errors.Join]. Any text but the empty one is a legal name.
func (s Spec) Validate() error {
	if max(len(s.Signals), len(s.Actions)) > maxNames {
		return fmt.Errorf("there are %d signals and %d actions; declare at most %d of each", len(s.Signals), len(s.Actions), maxNames)
	}
	var mistakes []error
	require := func(ok bool, format string, args ...any) {
		if !ok && len(mistakes) < maxMistakes {
			mistakes = append(mistakes, fmt.Errorf(format, args...))
		}
	}
	require(len(s.Signals) > 0, "there are no signals; declare at least one")
	require(len(s.Actions) > 0, "there are no actions; declare at least one")
	require(finite(s.TimeStep) && s.TimeStep > 0, "the time step is %v; give a positive number of seconds", s.TimeStep)

	uses := map[string]int{}
	checkNames := func(kind string, names []string) {
		for i, name := range names {
			uses[name]++
			require(name != "", "%s %d has no name; give it one", kind, i+1)
			require(name == "" || uses[name] != 2, "the name %q is used twice; give each signal and action its own", name)
		}
	}
	signals := s.SignalNames()
	checkNames("signal", signals)
	checkNames("action", s.ActionNames())

	for _, x := range s.Signals {
		require(x.RateOf == "" || x.RateOf != x.Name && slices.Contains(signals, x.RateOf),
			"signal %q is declared the rate of %q; name another of the signals %.40q", x.Name, x.RateOf, signals[:min(len(signals), 20)])
		require(finite(x.NoiseStd) && x.NoiseStd >= 0,
			"signal %q has the noise std %v; give a finite number, 0 or more", x.Name, x.NoiseStd)
		if start := x.Start; start != nil {
			require(finite(start.Mean) && finite(start.Std) && start.Std >= 0,
				"signal %q starts with mean %v and std %v; give finite numbers, and a std of 0 or more", x.Name, start.Mean, start.Std)
		}
	}
	for _, u := range s.Actions {
		require(finite(u.Upper-u.Lower) && u.Lower < u.Upper,
			"action %q has the limits [%v, %v]; give finite ones, the lower below the upper", u.Name, u.Lower, u.Upper)
	}
	return errors.Join(mistakes...)
}

// CheckReading returns an error unless there is one finite value for each signal.
func (s Spec) CheckReading(reading []float64) error {
	return checkValues("signal", reading, len(s.Signals), s.SignalNames)
}

// CheckAction returns an error unless there is one finite value for each action.
func (s Spec) CheckAction(action []float64) error {
	return checkValues("action", action, len(s.Actions), s.ActionNames)
}

// Clip returns a copy of the action within its limits, or the error of [Spec.CheckAction].
func (s Spec) Clip(action []float64) ([]float64, error) {
	if err := s.CheckAction(action); err != nil {
		return nil, err
	}
	clipped := make([]float64, len(action))
	for i, u := range s.Actions {
		clipped[i] = min(max(action[i], u.Lower), u.Upper)
	}
	return clipped, nil
}

func checkValues(kind string, values []float64, want int, names func() []string) error {
	if len(values) != want {
		return fmt.Errorf("got %d values for the %d %ss %q", len(values), want, kind, names())
	}
	if i := firstNonFinite(values); i >= 0 {
		return fmt.Errorf("%s %q is %v", kind, names()[i], values[i])
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func firstNonFinite(values []float64) int {
	return slices.IndexFunc(values, func(x float64) bool { return !finite(x) })
}
