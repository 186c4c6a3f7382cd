package experiments

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/envs/process"
)

// Timeouts are in seconds. protocol.md gives their defaults.
type Timeouts struct {
	// Start bounds the wait for the program's declaration.
	Start float64 `yaml:"start,omitempty" above:"0" max:"1e6"`
	// Reset bounds the wait for a trial's first reading.
	Reset float64 `yaml:"reset,omitempty" above:"0" max:"1e6"`
	// Step bounds the wait for a step.
	Step float64 `yaml:"step,omitempty" above:"0" max:"1e6"`
}

// Angle is a signal that a Gymnasium observation holds as its cosine and its sine.
type Angle struct {
	// Name is that of the new signal.
	Name string `yaml:"name" need:"a name for the angle"`
	// Cos names the entry that holds the cosine.
	Cos string `yaml:"cos" need:"the entry that holds its cosine"`
	// Sin names the entry that holds the sine.
	Sin string `yaml:"sin" need:"the entry that holds its sine"`
}

func (e *Experiment) commandPlant(s *Env) (plant, error) {
	if len(s.Command) == 1 && strings.Contains(s.Command[0], " ") && !filepath.IsAbs(s.Command[0]) {
		return plant{}, faultf("command", "no shell splits %q; give a list, such as [python, rig.py]", s.Command[0])
	}
	return processPlant(s, func(ctx context.Context, settings process.Settings) (*process.Env, error) {
		return process.Start(ctx, s.Command, settings)
	}), e.anchor(s)
}

func (e *Experiment) gymnasiumPlant(s *Env) (p plant, err error) {
	if s.Gymnasium == "" {
		return p, faultf("gymnasium", "is empty; give an id such as Pendulum-v1")
	}
	if s.Simulated == nil {
		s.Simulated = new(true)
	}
	gym := process.Gym{ID: s.Gymnasium, Kwargs: s.Kwargs, Python: s.Python, Observations: s.ObservationNames, Actions: s.ActionNames}
	for _, a := range s.Angles {
		gym.Angles = append(gym.Angles, process.Angle(a))
	}
	// The working directory matters only for a module to import, or a relative path to Python.
	if s.Dir != "" || strings.Contains(s.Gymnasium, ":") || strings.ContainsAny(s.Python, `/\`) && !filepath.IsAbs(s.Python) {
		err = e.anchor(s)
	}
	return processPlant(s, func(ctx context.Context, settings process.Settings) (*process.Env, error) {
		return process.Gymnasium(ctx, gym, settings)
	}), err
}

// anchor makes the working directory absolute, so that the copy of the file in a run folder finds the same program.
func (e *Experiment) anchor(s *Env) (err error) {
	if !filepath.IsAbs(s.Dir) {
		s.Dir, err = filepath.Abs(filepath.Join(filepath.Dir(e.source.file), s.Dir))
	}
	return under("dir", err)
}

func processPlant(s *Env, start func(context.Context, process.Settings) (*process.Env, error)) plant {
	seconds := func(x float64) time.Duration { return time.Duration(x * float64(time.Second)) }
	return plant{external: true, start: func(ctx context.Context, output io.Writer) (envs.Env, error) {
		return start(ctx, process.Settings{
			Dir: s.Dir, Log: output,
			StartTimeout: seconds(s.Timeouts.Start), ResetTimeout: seconds(s.Timeouts.Reset), StepTimeout: seconds(s.Timeouts.Step),
		})
	}}
}
