package envs

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
)

// ErrNoTrial is returned by Step before the first Reset, and after a step that failed or ended the trial.
var ErrNoTrial = errors.New("no trial is under way; call Reset first")

// ODE is a [Simulator] of ẋ = f(x, u). It clips each action to its limits and holds it for one time step, and adds
// each signal's noise to the readings. Angles are not wrapped.
type ODE struct {
	spec    Spec
	solver  *solver
	observe func(state []float64) []float64 // turns a state into its reading, perhaps in place
	ended   func(state []float64) bool      // nil if no state ends the task

	state  []float64
	random *rand.Rand // nil outside a trial
}

// NewODE returns the plant whose state is the spec's signals. A signal with no Start begins at 0.
// derivative writes the time derivative of every signal into rate, and neither changes nor keeps state and action.
func NewODE(spec Spec, derivative func(rate, state, action []float64)) (*ODE, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if derivative == nil {
		return nil, errors.New("the derivative is nil; give a function that fills in the rate of each signal")
	}
	if spec.Reward {
		return nil, errors.New("the spec declares a reward, which equations of motion do not give; leave Reward unset")
	}
	spec = spec.Clone()
	return &ODE{
		spec:    spec,
		solver:  newSolver(spec.Signals, derivative),
		observe: func(state []float64) []float64 { return state },
		state:   make([]float64, len(spec.Signals)),
	}, nil
}

// Spec returns the plant's declaration.
func (o *ODE) Spec() Spec { return o.spec.Clone() }

// Reset draws a start. The seed decides it, and all the sensor noise of the trial.
func (o *ODE) Reset(ctx context.Context, seed uint64) ([]float64, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	const stream = 0x9e3779b97f4a7c15 // apart from a caller's rand.NewPCG(seed, 0)
	o.random = rand.New(rand.NewPCG(seed, stream))
	for i, c := range o.solver.coordinates {
		o.state[i] = 0
		if c.Start != nil {
			o.state[i] = c.Start.Draw(o.random)
		}
	}
	return o.measure(), nil
}

// Step integrates over one time step. It fails, naming a signal, if the equations explode, give NaN or are too stiff.
func (o *ODE) Step(ctx context.Context, action []float64) (Step, error) {
	if err := ctx.Err(); err != nil {
		return Step{}, err
	}
	if o.random == nil {
		return Step{}, ErrNoTrial
	}
	applied, err := o.spec.Clip(action)
	if err != nil {
		return Step{}, err
	}
	err = o.solver.advance(o.state, applied, o.spec.TimeStep)
	ended := o.ended != nil && o.ended(o.state)
	if err != nil && !ended { // equations need not hold where the task is over
		o.random = nil
		return Step{}, err
	}
	step := Step{Reading: o.measure(), Applied: applied, Terminated: ended}
	if ended {
		o.random = nil
	}
	return step, nil
}

// TrueReading returns the reading without noise.
func (o *ODE) TrueReading() []float64 { return o.observe(slices.Clone(o.state)) }

func (o *ODE) measure() []float64 {
	noisy := slices.Clone(o.state)
	for i, c := range o.solver.coordinates {
		noisy[i] += c.NoiseStd * o.random.NormFloat64()
	}
	return o.observe(noisy)
}
