// Package policy holds feedback laws, as differentiable maps from features to actions.
//
// [Linear], [RBF], [MLP] and [Local] are the laws. [Bounded] wraps one for use on a plant: it standardises the features,
// so that learning does not depend on units, and squashes each action into its limits.
// [Stored] is a finished policy as plain data, and a [Controller] runs one.
package policy

import (
	"math/rand/v2"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
)

// Policy is a map without noise, and the variables that learning may change.
type Policy interface {
	gauss.Map
	Variables() []*autodiff.Variable
}

// Setup is what a Kind knows when it makes a policy.
type Setup struct {
	// Samples holds standardised features that the policy is likely to meet, one set in each row.
	Samples [][]float64
	Actions int
	Random  *rand.Rand
	// Noisy says that the search will step along noisy gradients, with no line search. A small step in any one variable
	// should then change the actions little.
	Noisy bool
}

// Kind makes an untrained policy. It reads standardised features, and its outputs reach the limits at ±π/2.
type Kind func(s Setup) Policy

// Bounded is u = squash(Inner((x − Center)/Spread)).
type Bounded struct {
	Inner          Policy
	Center, Spread []float64
	Limits         Squash
}

// Variables implements Policy.
func (p Bounded) Variables() []*autodiff.Variable { return p.Inner.Variables() }

// At implements gauss.Map.
func (p Bounded) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return p.stages(x.Graph()).At(x) }

// Moments implements gauss.Analytic.
func (p Bounded) Moments(x gauss.Gaussian, parts gauss.Integrator) gauss.Moments {
	return parts.Integrate(p.stages(x.Graph()), x)
}

func (p Bounded) stages(g *autodiff.Graph) gauss.Map {
	gain := g.Row(p.Spread...).Reciprocal()
	return gauss.Chain{gauss.Affine{A: gain.Diagonal(), B: g.Row(p.Center...).Mul(gain).Neg()}, p.Inner, p.Limits}
}

func randomVariable(name string, rows, cols int, std float64, random *rand.Rand) *autodiff.Variable {
	v := autodiff.NewVariable(name, autodiff.Zeros(rows, cols))
	for i := range v.Data {
		v.Data[i] = std * random.NormFloat64()
	}
	return v
}

// nearSamples returns some centres, each near a random sample.
func nearSamples(count int, s Setup) *autodiff.Variable {
	centers := randomVariable("centers", count, len(s.Samples[0]), 0.1, s.Random)
	for i := range count {
		floats.Add(centers.Dense().RawRowView(i), s.Samples[s.Random.IntN(len(s.Samples))])
	}
	return centers
}
