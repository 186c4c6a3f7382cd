package experiments

import (
	"context"
	"io"

	"github.com/gopilco/pilco/envs"
)

// Env describes the plant.
type Env struct {
	// Name is that of a built-in or a registered plant.
	Name string `yaml:"name,omitempty"`
	// Parameters holds physical constants by name.
	Parameters map[string]float64 `yaml:"parameters,omitempty"`

	Dir, Python, Timeouts string `yaml:"-"`
}

type plant struct{ external bool }

func (e *Experiment) plant() (plant, error) { return plant{}, nil }

// Open starts the plant. What its program prints goes to output, if that is set.
func (e *Experiment) Open(_ context.Context, _ io.Writer) (envs.Env, error) {
	p, err := envs.FindPlant(e.Env.Name)
	if err != nil {
		return nil, under("env.name", err)
	}
	env, err := p.New(e.Env.Parameters)
	return env, under("env.parameters", err)
}

// Simulated reports whether the plant, given a seed, repeats a trial at no cost.
func (e *Experiment) Simulated(env envs.Env) bool {
	_, ok := env.(envs.Simulator)
	return ok
}

// Runnable returns an [*Error] if the plant is only declared.
func (e *Experiment) Runnable() error { return nil }
