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
	// Laws is the number of linear laws. Left out, there is one for each step of the planning horizon, up to 400.
	Laws int `yaml:"laws,omitempty" min:"1" max:"1000"`
	// Iterations is the most Newton steps on the plan at each step of the plant. A quarter as many follow with uncertainty.
	Iterations int `yaml:"iterations,omitempty" min:"1" max:"10000"`
	// Hidden holds the width of each hidden layer.
	Hidden []int `yaml:"hidden,omitempty,flow" max:"5"`
}

// planner is the kind of policy that plans as it acts.
const planner = "mpc"

// policyKinds returns the kinds for a search over the given number of steps.
func policyKinds(steps int) table[Policy, policy.Kind] {
	return table[Policy, policy.Kind]{
		"auto": {"local if the model has equations of motion and each angle is declared to start near one value, and otherwise rbf",
			nil, just[Policy, policy.Kind](nil)},
		"local": {"linear laws along a planned path, blended by how near each is", []string{"laws"},
			func(p *Policy) (policy.Kind, error) {
				p.Laws = cmp.Or(p.Laws, min(steps, learn.MaxLaws))
				return policy.NewLocal(p.Laws), nil
			}},
		planner: {"plans afresh at every step while the model learns, and so cannot be exported", []string{"iterations"},
			func(p *Policy) (policy.Kind, error) {
				p.Iterations = cmp.Or(p.Iterations, learn.DefaultIterations)
				return nil, nil
			}},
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

// Plans reports whether a planner acts in place of a policy.
func (e *Experiment) Plans() bool {
	return e.Policy.Kind == planner && e.registry.Policies[planner] == nil
}

func (e *Experiment) policy() (policy.Kind, *learn.Planner, error) {
	e.Policy.Kind = cmp.Or(e.Policy.Kind, "auto")
	kinds := policyKinds(cmp.Or(e.PlanningHorizon, e.Horizon)).with(e.registry.Policies)
	kind, err := kinds.build(e.source, "policy", "kind", e.Policy.Kind, &e.Policy)
	if e.Plans() {
		return nil, &learn.Planner{Iterations: e.Policy.Iterations}, err
	}
	return kind, nil, err
}
