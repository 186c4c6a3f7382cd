package process

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gopilco/pilco/envs"
)

//go:embed bridge.py
var bridge string

// Gym names a Gymnasium environment and says what its observations mean. Only ID is required.
// Pendulum-v1 and MountainCarContinuous-v0 are known, unless Observations or Angles describe them anew.
type Gym struct {
	// ID is what gymnasium.make takes: "Pendulum-v1", or "module:Name-v0" to import a module first.
	ID string
	// Kwargs are further keyword arguments of gymnasium.make.
	Kwargs map[string]any
	// Python is the interpreter. Empty means the python on PATH.
	Python string
	// Observations names the entries of the flattened observation. Empty means obs0, obs1, ….
	Observations []string
	// Angles turns pairs of those entries into one signal each, in the place of the pair's earlier entry.
	Angles []Angle
	// Signals declares more about the resulting signals, each found by its name.
	Signals []envs.Signal
	// Actions names the entries of the flattened action. Empty means action0, action1, ….
	Actions []string
	// TimeStep is in seconds. Zero means the environment's dt, or 1 if it has none.
	TimeStep float64
}

// Angle is a signal that an observation holds as two entries, its cosine and its sine.
type Angle struct{ Name, Cos, Sin string }

// Gymnasium starts a Python process that serves the environment. It runs until Close is called or ctx is done.
func Gymnasium(ctx context.Context, gym Gym, settings Settings) (*Env, error) {
	if gym.ID == "" {
		return nil, errors.New("the Gymnasium id is empty; give one such as Pendulum-v1")
	}
	name := fmt.Sprintf("Gymnasium environment %q", gym.ID)
	kwargs, err := json.Marshal(gym.Kwargs)
	if err != nil {
		return nil, fmt.Errorf("%s: the keyword arguments must be what JSON can hold: %w", name, err)
	}
	env, err := start(ctx, name, []string{cmp.Or(gym.Python, "python"), "-c", bridge, gym.ID, string(kwargs)}, settings)
	if err != nil {
		return nil, err
	}
	if err := gym.withKnown().declare(env); err != nil {
		env.child.stop()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return env, nil
}

// withKnown fills in what the source of a classic-control task says about it.
func (g Gym) withKnown() Gym {
	uniform := func(mean, halfWidth float64) *envs.Start {
		return &envs.Start{Mean: mean, Std: halfWidth / math.Sqrt(3), Uniform: true}
	}
	task, _, _ := strings.Cut(g.ID, "-v")
	known := map[string]Gym{
		"Pendulum": {
			Observations: []string{"cos_theta", "sin_theta", "theta_dot"},
			Angles:       []Angle{{Name: "theta", Cos: "cos_theta", Sin: "sin_theta"}},
			Signals: []envs.Signal{
				{Name: "theta", Start: uniform(0, math.Pi)},
				{Name: "theta_dot", Unit: "rad/s", RateOf: "theta", Start: uniform(0, 1)},
			},
			Actions: []string{"torque"},
		},
		"MountainCarContinuous": {
			Observations: []string{"position", "velocity"},
			Signals: []envs.Signal{
				{Name: "position", Start: uniform(-0.5, 0.1)},
				{Name: "velocity", RateOf: "position", Start: &envs.Start{}},
			},
			Actions: []string{"force"},
		},
	}[task]
	if len(g.Observations) == 0 && len(g.Angles) == 0 {
		g.Observations, g.Angles, g.Signals = known.Observations, known.Angles, append(known.Signals, g.Signals...)
	}
	if len(g.Actions) == 0 {
		g.Actions = known.Actions
	}
	return g
}

// declare gives the bridge's numbered entries their names and their meaning.
func (g Gym) declare(env *Env) error {
	wire := env.wire
	if n := len(g.Observations); n > 0 && n != len(wire.Signals) {
		return fmt.Errorf("%d observations are named, but there are %d; name each one", n, len(wire.Signals))
	}
	if n := len(g.Actions); n > 0 && n != len(wire.Actions) {
		return fmt.Errorf("%d actions are named, but there are %d; name each one", n, len(wire.Actions))
	}
	for i, name := range g.Observations {
		wire.Signals[i].Name = name
	}
	for i, name := range g.Actions {
		wire.Actions[i].Name = name
	}
	wire.TimeStep = cmp.Or(g.TimeStep, wire.TimeStep)
	if err := wire.Validate(); err != nil {
		return err
	}

	spec := wire
	var err error
	if spec.Signals, env.observe, err = joinAngles(wire.SignalNames(), g.Angles); err != nil {
		return err
	}
	for _, signal := range g.Signals {
		i := slices.Index(spec.SignalNames(), signal.Name)
		if i < 0 {
			return fmt.Errorf("there is no signal %q to declare; choose from %q", signal.Name, spec.SignalNames())
		}
		was := spec.Signals[i]
		spec.Signals[i] = envs.Signal{
			Name: was.Name, Angle: signal.Angle || was.Angle, Unit: cmp.Or(signal.Unit, was.Unit),
			RateOf: cmp.Or(signal.RateOf, was.RateOf), NoiseStd: signal.NoiseStd, Start: cmp.Or(signal.Start, was.Start),
		}
	}
	env.wire, env.spec = wire, spec.Clone()
	return spec.Validate()
}

// joinAngles returns the signals that are left when each pair of entries has become an angle in [−π, π],
// and the function that reads them from an observation.
func joinAngles(entries []string, angles []Angle) ([]envs.Signal, func([]float64) []float64, error) {
	angleOf := map[string]Angle{}
	for _, a := range angles {
		for _, entry := range []string{a.Cos, a.Sin} {
			if _, taken := angleOf[entry]; taken || !slices.Contains(entries, entry) {
				return nil, nil, fmt.Errorf("angle %q cannot use %q; its cosine and sine must be two of %q that no other angle uses",
					a.Name, entry, entries)
			}
			angleOf[entry] = a
		}
	}
	var signals []envs.Signal
	var readers []func(observation []float64) float64
	for i, entry := range entries {
		a, paired := angleOf[entry]
		if !paired {
			signals = append(signals, envs.Signal{Name: entry})
			readers = append(readers, func(o []float64) float64 { return o[i] })
		} else if cos, sin := slices.Index(entries, a.Cos), slices.Index(entries, a.Sin); i == min(cos, sin) {
			signals = append(signals, envs.Signal{Name: a.Name, Unit: "rad", Angle: true})
			readers = append(readers, func(o []float64) float64 { return math.Atan2(o[sin], o[cos]) })
		}
	}
	return signals, func(observation []float64) []float64 {
		reading := make([]float64, len(readers))
		for i, read := range readers {
			reading[i] = read(observation)
		}
		return reading
	}, nil
}
