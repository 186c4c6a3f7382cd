// Package process drives a plant that lives in another program: a simulator in any language, the driver of a real
// rig, or a Gymnasium environment.
//
// The program reads requests from its standard input and answers on its standard output, one JSON object a line.
// docs/protocol.md specifies them. Anything else that it prints does no harm.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/gopilco/pilco/envs"
)

// Settings say how a program is run. The zero value works.
type Settings struct {
	// Dir is the program's working directory. Empty means the current one.
	Dir string
	// StartTimeout bounds the wait for the program's spec. Zero means a minute.
	StartTimeout time.Duration
	// ResetTimeout bounds the wait for a trial's first reading, and for the plant to come to rest after it. Zero means five minutes.
	ResetTimeout time.Duration
	// StepTimeout bounds the wait for a step. Zero means 30 seconds more than the plant's time step.
	StepTimeout time.Duration
	// Log receives the program's standard error, and whatever on its standard output is not a reply.
	Log io.Writer
}

// Env is an [envs.Env] in a child process. A timeout or a cancelled call ends the process, and every later call fails.
type Env struct {
	child    *child
	settings Settings
	wire     envs.Spec                 // as the program declared it
	spec     envs.Spec                 // as callers see it
	observe  func([]float64) []float64 // from a reading of the first to one of the second
	inTrial  bool
}

// Start runs the program args[0] with the arguments args[1:], which no shell sees, and asks for its spec.
// The program runs until Close is called or ctx is done.
func Start(ctx context.Context, args []string, settings Settings) (*Env, error) {
	if len(args) == 0 {
		return nil, errors.New("the command is empty; give a program and its arguments, such as [python, rig.py]")
	}
	return start(ctx, fmt.Sprintf("command %q", args), args, settings)
}

func start(ctx context.Context, name string, args []string, settings Settings) (*Env, error) {
	if min(settings.StartTimeout, settings.ResetTimeout, settings.StepTimeout) < 0 {
		return nil, fmt.Errorf("%s: a timeout is negative; give a positive one, or 0 for the default", name)
	}
	c, err := spawn(ctx, name, args, settings)
	if err != nil {
		return nil, err
	}
	hello, err := c.ask(ctx, request{Op: "hello", Version: version}, cmp.Or(settings.StartTimeout, time.Minute))
	if err != nil {
		c.stop()
		return nil, err
	}
	spec, err := hello.spec()
	if err != nil {
		c.stop()
		return nil, c.fault("hello", err)
	}
	const longest = 1e9 // seconds; a Duration holds little more
	period := time.Duration(min(spec.TimeStep, longest) * float64(time.Second))
	settings.ResetTimeout = cmp.Or(settings.ResetTimeout, 5*time.Minute)
	settings.StepTimeout = cmp.Or(settings.StepTimeout, 30*time.Second+period)
	same := func(reading []float64) []float64 { return reading }
	return &Env{child: c, settings: settings, wire: spec, spec: spec, observe: same}, nil
}

// Spec returns the plant's declaration.
func (e *Env) Spec() envs.Spec { return e.spec.Clone() }

// Reset starts a trial. The program gets the seed folded into 32 bits, which every language's generator accepts;
// a seed below 2³² is sent as it is.
func (e *Env) Reset(ctx context.Context, seed uint64) ([]float64, error) {
	e.inTrial = false
	r, err := e.child.ask(ctx, request{Op: "reset", Seed: new((seed ^ seed>>32) & math.MaxUint32)}, e.settings.ResetTimeout)
	if err != nil {
		return nil, err
	}
	reading := floats(r.Reading)
	if err := e.wire.CheckReading(reading); err != nil {
		return nil, e.child.fault("reset", fmt.Errorf("reading: %w", err))
	}
	e.inTrial = true
	return e.observe(reading), nil
}

// Step sends the action, clipped to its limits. An action that is not finite is refused and never sent.
func (e *Env) Step(ctx context.Context, action []float64) (envs.Step, error) {
	if !e.inTrial {
		return envs.Step{}, envs.ErrNoTrial
	}
	action, err := e.spec.Clip(action)
	if err != nil {
		return envs.Step{}, err
	}
	e.inTrial = false
	r, err := e.child.ask(ctx, request{Op: "step", Action: action}, e.settings.StepTimeout)
	if err != nil {
		return envs.Step{}, err
	}
	step, err := r.step(e.wire, action)
	if err != nil {
		return envs.Step{}, e.child.fault("step", err)
	}
	step.Reading = e.observe(step.Reading)
	e.inTrial = !step.Terminated && !step.Truncated
	return step, nil
}

// End implements [envs.Ender]. A program that has been stopped was told by the end of its input, so that is no error.
func (e *Env) End(ctx context.Context) error {
	if e.inTrial = false; e.child.reported.Load() || e.child.life.Err() != nil {
		return nil
	}
	_, err := e.child.ask(ctx, request{Op: "end"}, e.settings.ResetTimeout)
	return err
}

// Close ends the program and all that it started. It closes the program's input, and uses force only on one that
// then stays. It reports a program that failed to end cleanly, unless an earlier call has. It may be called again.
func (e *Env) Close() error { return e.child.close() }
