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
	Input    []float64 // what the model reads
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
		return []autodiff.Expr{state, features, input, autodiff.Concat(autodiff.Cols, action, s.Remember(state, action))}
	})
	return o, err
}

// sample returns step t of an episode. The steps must be taken in order from 0.
func (o *observer) sample(e *Episode, t int) Sample {
	memory := o.seen.Data[copy(o.seen.Data, e.Readings[t]):]
	if t == 0 {
		copy(memory, o.state.Memory())
	}
	copy(o.action.Data, e.Actions[t])
	o.program.Run()
	output := func(i int) []float64 { return slices.Clone(o.program.Outputs[i].Data) }
	ends := Unwrap(o.state.Spec, e.Readings[t:t+2])
	s := Sample{output(0), output(1), output(2), floats.SubTo(ends[1], ends[1], ends[0])}
	copy(memory, output(3)[len(o.action.Data):])
	return s
}
