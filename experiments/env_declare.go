package experiments

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/suggest"
)

// Signal declares one measured quantity.
type Signal struct {
	// Name says which signal this is.
	Name string `yaml:"name" need:"the signal's name"`
	// Unit labels plots and messages.
	Unit string `yaml:"unit,omitempty"`
	// Angle says that the signal is in radians, and that values a whole turn apart are the same state.
	Angle *bool `yaml:"angle,omitempty"`
	// RateOf names the signal whose time derivative this one is. Unless there is a model.mean, that signal's change is
	// then predicted from this one by the trapezoid rule, and the model learns what the rule misses. The equation
	// `x: v` declares it by itself.
	RateOf string `yaml:"rate_of,omitempty"`
	// NoiseStd is the standard deviation of the sensor's noise.
	NoiseStd *float64 `yaml:"noise_std,omitempty" min:"0"`
	// Start says where the signal begins a trial. If nothing says so, equations start it at 0, and the learner goes by
	// the first readings of its trials.
	Start *Start `yaml:"start,omitempty,flow"`
}

// Start is a Gaussian distribution, or a uniform one.
type Start struct {
	// Mean is that of the Gaussian.
	Mean float64 `yaml:"mean,omitempty"`
	// Std is its standard deviation.
	Std float64 `yaml:"std,omitempty" min:"0"`
	// Between holds the two ends of a uniform distribution, in place of a mean and a std.
	Between []float64 `yaml:"between,omitempty"`
}

// Action declares one input of the plant.
type Action struct {
	// Name says which action this is.
	Name string `yaml:"name" need:"the action's name"`
	// Unit labels plots and messages.
	Unit string `yaml:"unit,omitempty"`
	// Lower is the least value that is ever sent.
	Lower *float64 `yaml:"lower,omitempty"`
	// Upper is the greatest.
	Upper *float64 `yaml:"upper,omitempty"`
}

// Declared is a plant that is only described, and cannot be run. A learner on it learns from recorded episodes.
type Declared envs.Spec

var errDeclared = errors.New("the plant is only declared, so it cannot be run; give one of name, ode, command and gymnasium, or learn from logs")

// Spec implements envs.Env.
func (d Declared) Spec() envs.Spec { return envs.Spec(d).Clone() }

// Reset implements envs.Env. It fails.
func (Declared) Reset(context.Context, uint64) ([]float64, error) { return nil, errDeclared }

// Step implements envs.Env. It fails.
func (Declared) Step(context.Context, []float64) (envs.Step, error) { return envs.Step{}, errDeclared }

func declaredPlant(s *Env) (plant, error) {
	if s.Signals == nil {
		return plant{}, faultf("", "says nothing of the plant; give one of name, ode, command and gymnasium, or else signals, actions and time_step")
	}
	var signals []string
	for _, signal := range s.Signals {
		signals = append(signals, signal.Name)
	}
	spec, err := s.ownSpec(signals)
	return plant{start: func(context.Context, io.Writer) (envs.Env, error) { return Declared(spec), nil }}, err
}

// ownSpec returns the spec of a plant that the file alone declares.
func (s *Env) ownSpec(signals []string) (spec envs.Spec, err error) {
	if s.Actions == nil {
		return spec, faultf("actions", "is missing; give each with its limits, as in [{name: u, lower: -1, upper: 1}]")
	}
	if s.TimeStep == 0 {
		return spec, faultf("time_step", "is missing; give the time between readings, in seconds")
	}
	for _, name := range signals {
		spec.Signals = append(spec.Signals, envs.Signal{Name: name})
	}
	for i, a := range s.Actions {
		if a.Lower == nil || a.Upper == nil {
			return spec, faultf(join("actions", i), "%q lacks a limit; give both lower and upper", a.Name)
		}
		spec.Actions = append(spec.Actions, envs.Action{Name: a.Name})
	}
	return s.declare(spec)
}

// declare returns a plant's spec with the file's declarations in it.
func (s *Env) declare(spec envs.Spec) (envs.Spec, error) {
	spec = spec.Clone()
	spec.TimeStep = cmp.Or(s.TimeStep, spec.TimeStep)
	var seen []string
	for i, declared := range s.Signals {
		k, err := pick("signal", declared.Name, spec.SignalNames(), &seen)
		if err == nil {
			err = declared.apply(&spec.Signals[k], spec.SignalNames())
		}
		if err != nil {
			return spec, under(join("signals", i), err)
		}
	}
	for i, declared := range s.Actions {
		k, err := pick("action", declared.Name, spec.ActionNames(), &seen)
		if err != nil {
			return spec, under(join("actions", i), err)
		}
		a := &spec.Actions[k]
		a.Unit, a.Lower, a.Upper = cmp.Or(declared.Unit, a.Unit), *cmp.Or(declared.Lower, &a.Lower), *cmp.Or(declared.Upper, &a.Upper)
		if a.Lower >= a.Upper {
			return spec, faultf(join("actions", i), "%q has the limits [%v, %v]; put the lower below the upper", a.Name, a.Lower, a.Upper)
		}
	}
	return spec, spec.Validate()
}

// pick returns the position of a name among the choices, if it has not been seen before.
func pick(kind, name string, choices []string, seen *[]string) (int, error) {
	if slices.Contains(*seen, name) {
		return 0, faultf("", "%q is named twice; name it once", name)
	}
	if *seen = append(*seen, name); !slices.Contains(choices, name) {
		return 0, suggest.Unknown(kind, name, choices)
	}
	return slices.Index(choices, name), nil
}

func (s Signal) apply(to *envs.Signal, signals []string) error {
	if _, err := pick("signal", s.RateOf, signals, &[]string{s.Name}); s.RateOf != "" && err != nil {
		return under("rate_of", err)
	}
	to.Unit, to.RateOf = cmp.Or(s.Unit, to.Unit), cmp.Or(s.RateOf, to.RateOf)
	to.Angle, to.NoiseStd = *cmp.Or(s.Angle, &to.Angle), *cmp.Or(s.NoiseStd, &to.NoiseStd)
	switch start := s.Start; {
	case start == nil:
	case start.Between == nil:
		to.Start = &envs.Start{Mean: start.Mean, Std: start.Std}
	case len(start.Between) != 2 || start.Between[0] > start.Between[1] || start.Mean != 0 || start.Std != 0:
		return faultf("start.between", "give two numbers, the lower first, and no mean or std")
	default:
		lower, upper := start.Between[0], start.Between[1]
		to.Start = &envs.Start{Mean: (lower + upper) / 2, Std: (upper - lower) / math.Sqrt(12), Uniform: true}
	}
	return nil
}
