package envs

import (
	"fmt"
	"reflect"
	"slices"
)

// Redeclare returns a simulator of the same equations under a changed spec: with other noise, starts or limits,
// or another time step. The spec must keep the names of the signals and the actions.
func (o *ODE) Redeclare(spec Spec) (*ODE, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if !slices.Equal(spec.SignalNames(), o.spec.SignalNames()) || !slices.Equal(spec.ActionNames(), o.spec.ActionNames()) || spec.Reward {
		return nil, fmt.Errorf("the spec must keep the signals %q and the actions %q, with no reward", o.spec.SignalNames(), o.spec.ActionNames())
	}
	spec = spec.Clone()
	coordinates := slices.Clone(o.solver.coordinates)
	for i, signal := range spec.Signals {
		was := o.spec.Signals[i]
		if k := slices.IndexFunc(coordinates, func(c Signal) bool { return c.Name == signal.Name }); k >= 0 {
			coordinates[k] = signal
		} else if signal.NoiseStd != was.NoiseStd || !reflect.DeepEqual(signal.Start, was.Start) {
			return nil, fmt.Errorf("signal %q is computed from others, so leave its noise and its start as they are", signal.Name)
		}
	}
	return &ODE{
		spec: spec, solver: newSolver(coordinates, o.solver.derivative), observe: o.observe, ended: o.ended,
		state: make([]float64, len(coordinates)),
	}, nil
}
