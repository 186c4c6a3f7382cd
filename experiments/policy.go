package experiments

import (
	"cmp"

	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/policy"
)

// Policy describes the feedback law, whose output is squashed into the limits of the actions.
type Policy struct {
	// Kind is the form of the law.
	Kind string `yaml:"kind"`
	// Basis is the number of basis functions.
	Basis int `yaml:"basis,omitempty" min:"1" max:"1000"`
}

func policyKinds() table[Policy, policy.Kind] {
	return table[Policy, policy.Kind]{
		"linear": {"affine in the features", nil, just[Policy, policy.Kind](policy.NewLinear)},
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
