package envs

import "context"

// Env is a plant that can be started afresh and driven one time step at a time.
// A reading has one entry for each of Spec.Signals, and an action one for each of Spec.Actions.
// An Env that holds resources also implements io.Closer.
type Env interface {
	// Spec declares the plant's signals, actions and time step. It never changes.
	Spec() Spec
	// Reset starts a trial and returns the first reading. A simulator given the same seed repeats itself.
	Reset(ctx context.Context, seed uint64) ([]float64, error)
	// Step holds the action for one time step.
	Step(ctx context.Context, action []float64) (Step, error)
}

// Factory makes an environment. Each call gives one that shares nothing with the others.
type Factory func(ctx context.Context) (Env, error)

// Step is what a plant reports after one time step. The caller may keep its slices.
type Step struct {
	Reading    []float64 // the sensors at the end of the step
	Applied    []float64 // the action as the plant applied it; nil means as commanded
	Reward     float64   // meaningful if Spec.Reward is set
	Terminated bool      // the plant reached a state that ends the task
	Truncated  bool      // the trial was cut off, by a time limit for instance
}

// Simulator is an Env that knows its true state. Only evaluation looks at it; the learner never does.
type Simulator interface {
	Env
	// TrueReading returns what noise-free sensors would read now.
	TrueReading() []float64
}

// Ender is an Env that must hear when a trial is over, such as a real rig, whose last action would otherwise stay on.
type Ender interface {
	Env
	// End brings the plant to rest until the next Reset. It follows every Reset, also one whose trial has failed.
	End(ctx context.Context) error
}

// End tells an [Ender] that its trial is over, even if ctx has been cancelled. It does nothing to any other Env.
func End(ctx context.Context, env Env) error {
	if ender, ok := env.(Ender); ok {
		return ender.End(context.WithoutCancel(ctx))
	}
	return nil
}
