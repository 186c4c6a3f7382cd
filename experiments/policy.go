package experiments

import (
	"cmp"
	"slices"

	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/policy"
)

// Policy describes the feedback law, whose output is squashed into the limits of the actions.
type Policy struct {
	// Kind is the form of the law.
	Kind string `yaml:"kind"`
	// Basis is the number of basis functions.
	Basis int `yaml:"basis,omitempty" min:"1" max:"1000"`
	// Hidden holds the width of each hidden layer.
	Hidden []int `yaml:"hidden,omitempty,flow" max:"5"`
}

func policyKinds() table[Policy, policy.Kind] {
	return table[Policy, policy.Kind]{
		"linear": {"affine in the features", nil, just[Policy, policy.Kind](policy.NewLinear)},
		"mlp": {"a neural network with tanh units", []string{"hidden"},
			func(p *Policy) (policy.Kind, error) {
				const widest = 256
				if p.Hidden == nil {
					p.Hidden = []int{16}
				}
				if slices.Min(p.Hidden) < 1 || slices.Max(p.Hidden) > widest {
					return nil, faultf("hidden", "is %v; give widths from 1 to %d", p.Hidden, widest)
				}
				return policy.NewMLP(p.Hidden...), nil
			}},
		"rbf": {"a network of Gaussian bumps", []string{"basis"},
			func(p *Policy) (policy.Kind, error) {
				p.Basis = cmp.Or(p.Basis, learn.DefaultBasis)
				return policy.NewRBF(p.Basis), nil
			}},
	}
}

func (e *Experiment) policy() (policy.Kind, error) {
	e.Policy.Kind = cmp.Or(e.Policy.Kind, "rbf")
	return policyKinds().with(e.registry.Policies).build(e.source, "policy", "kind", e.Policy.Kind, &e.Policy)
}
