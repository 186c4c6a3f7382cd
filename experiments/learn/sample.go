package learn

import (
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout"
	"gonum.org/v1/gonum/floats"
)

// Sample is one step of an episode, as the model and the policy see it.
type Sample struct {
	State    []float64 // as laid out by rollout.State
	Features []float64 // what the policy read
	Input    []float64 // what the GPs read
	Cause    []float64 // what equations of motion read
	Change   []float64 // of each signal, with angles unwrapped
}

// observer turns steps into samples, by the same formulas as the stored controller.
type observer struct {
	state        rollout.State
	seen, action *autodiff.Variable // seen holds a reading and the memory
	program      *autodiff.Program
}

func newObserver(s rollout.State) (o *observer, err error) {
	o = &observer{
		state:  s,
		seen:   autodiff.NewVariable("reading", autodiff.Zeros(1, len(s.Spec.Signals)+len(s.Memory()))),
		action: autodiff.NewVariable("action", autodiff.Zeros(1, len(s.Spec.Actions))),
	}
	o.program, err = autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		state, action := s.Observe(g.Var(o.seen)), g.Var(o.action)
		features, _ := s.Features().At(state)
		input, _ := s.ModelInputs().At(s.Extend(state, action))
		cause, _ := s.Cause().At(s.Extend(state, action))
		return []autodiff.Expr{state, features, input, cause, autodiff.Concat(autodiff.Cols, action, s.Remember(state, action))}
	})
	return o, err
}

func (o *observer) memory() []float64 { return o.seen.Data[len(o.state.Spec.Signals):] }

// reset forgets the past.
func (o *observer) reset() { copy(o.memory(), o.state.Memory()) }

// see returns the state at a new reading. It is valid until the next call of any method.
func (o *observer) see(reading []float64) []float64 {
	copy(o.seen.Data, reading)
	o.program.Run()
	return o.program.Outputs[0].Data
}

// step takes an action at a reading, and returns all of its sample but the change.
func (o *observer) step(reading, action []float64) Sample {
	copy(o.action.Data, action)
	o.see(reading)
	output := func(i int) []float64 { return slices.Clone(o.program.Outputs[i].Data) }
	copy(o.memory(), o.program.Outputs[4].Data[len(action):])
	return Sample{State: output(0), Features: output(1), Input: output(2), Cause: output(3)}
}

// sample returns step t of an episode. The steps must be taken in order from 0.
func (o *observer) sample(e *Episode, t int) Sample {
	if t == 0 {
		o.reset()
	}
	s, ends := o.step(e.Readings[t], e.Actions[t]), Unwrap(o.state.Spec, e.Readings[t:t+2])
	s.Change = floats.SubTo(ends[1], ends[1], ends[0])
	return s
}
