package gpmodel

import (
	"fmt"
	"math"

	"github.com/gopilco/pilco/gpmodel/ekf"
)

// RecursiveFilter learns one recursive GP from noisy values of the function.
// Its whole state, [ekf.All], is the function's values on the basis.
type RecursiveFilter struct {
	*ekf.Filter
	output   Output
	measured [1]float64
}

// NewRecursiveFilter returns a filter that has seen nothing, for observation noise of the given variance.
func NewRecursiveFilter(p RecursiveGP, noiseVariance float64) (*RecursiveFilter, error) {
	if !(noiseVariance >= 0 && noiseVariance < math.Inf(1)) {
		return nil, fmt.Errorf("gpmodel: the noise variance is %v, and must be finite and not negative", noiseVariance)
	}
	output := NewOutput(p.Kernel, noiseVariance)
	filter, err := ekf.New(p.Model(output.LogNoiseStd))
	if err != nil {
		return nil, err
	}
	return &RecursiveFilter{Filter: filter, output: output}, nil
}

// Observe takes in the value y at the point x, and then takes a time step. It allocates nothing.
func (f *RecursiveFilter) Observe(x []float64, y float64) error {
	f.measured[0] = y
	_, err := f.Update(x, f.measured[:])
	return err
}

// Belief returns what is now known of the function.
func (f *RecursiveFilter) Belief() (*RecursiveBelief, error) {
	return BeliefOf(f.Estimate(), RecursiveComponent)
}

// Posterior is [RecursiveBelief.Posterior] for the present belief, with the filter's noise in its prior.
func (f *RecursiveFilter) Posterior() (*Posterior, error) {
	belief, err := f.Belief()
	if err != nil {
		return nil, err
	}
	return belief.posterior(f.output)
}
