package cli

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/gopilco/pilco/envs"
)

// standIn is a made-up plant with a real one's declaration. Each signal lags behind one action, with some noise.
type standIn struct {
	spec   envs.Spec
	state  []float64
	random *rand.Rand
}

func newStandIn(spec envs.Spec) *standIn {
	return &standIn{spec: spec, state: make([]float64, len(spec.Signals))}
}

func (s *standIn) Spec() envs.Spec { return s.spec }

func (s *standIn) rest(i int) float64 {
	if start := s.spec.Signals[i].Start; start != nil {
		return start.Mean
	}
	return 0
}

func (s *standIn) Reset(_ context.Context, seed uint64) ([]float64, error) {
	s.random = rand.New(rand.NewPCG(seed, 0))
	for i := range s.state {
		s.state[i] = s.rest(i)
	}
	return slices.Clone(s.state), nil
}

func (s *standIn) Step(_ context.Context, action []float64) (envs.Step, error) {
	for i := range s.state {
		j := i % len(action)
		limits := s.spec.Actions[j]
		push := (action[j]-limits.Lower)/(limits.Upper-limits.Lower) - 0.5
		s.state[i] += (s.rest(i)-s.state[i])/float64(2+i) + push + 0.05*s.random.NormFloat64()
	}
	return envs.Step{Reading: slices.Clone(s.state)}, nil
}
