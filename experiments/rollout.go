package experiments

import (
	"cmp"

	"github.com/gopilco/pilco/rollout"
)

// Rollout describes how a belief about the state is carried through the closed loop.
type Rollout struct {
	// Method is the way to predict.
	Method string `yaml:"method"`
}

func rolloutMethods() table[Rollout, rollout.Method] {
	return table[Rollout, rollout.Method]{
		"auto":    {"moments or, if an angle starts too widely for one Gaussian, particles", nil, just[Rollout, rollout.Method](nil)},
		"moments": {"exact moment matching", nil, just[Rollout, rollout.Method](rollout.Gaussian{})},
	}
}

func (e *Experiment) rollout() (rollout.Method, error) {
	e.Rollout.Method = cmp.Or(e.Rollout.Method, "auto")
	return rolloutMethods().build(e.source, "rollout", "method", e.Rollout.Method, &e.Rollout)
}
