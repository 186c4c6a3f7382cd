package experiments

import (
	"cmp"

	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Rollout describes how a belief about the state is carried through the closed loop.
type Rollout struct {
	// Method is the way to predict.
	Method string `yaml:"method"`
	// Particles is the number of simulated trials in each prediction.
	Particles int `yaml:"particles,omitempty" min:"2" max:"100000"`
	// Draws says how a particle meets the model's doubt: as one whole function for all its steps, or as an independent
	// draw at each.
	Draws string `yaml:"draws,omitempty" oneof:"functions,independent"`
	// Order is that of the Taylor expansion, 1 or 2, or the number of Gauss-Hermite points along each axis.
	Order int `yaml:"order,omitempty" min:"1" max:"200"`
	// Degree is that of the polynomials that cubature gets right: 3 or 5.
	Degree int `yaml:"degree,omitempty" min:"3" max:"5"`
	// Alpha scales the distance of the unscented points from the mean.
	Alpha float64 `yaml:"alpha,omitempty" above:"0"`
	// Beta adds to the weight of the middle unscented point in covariances.
	Beta float64 `yaml:"beta,omitempty"`
	// Kappa puts the unscented points α√(d + κ) standard deviations out. Left out, it is 3 − d, and at least 0.
	Kappa *float64 `yaml:"kappa,omitempty"`
	// Samples is the number of Monte Carlo points.
	Samples int `yaml:"samples,omitempty" min:"2" max:"10000"`
}

func rolloutMethods() table[Rollout, rollout.Method] {
	return table[Rollout, rollout.Method]{
		"auto":    {"particles for equations of motion, a local policy, a planner, or an angle that starts too widely for one Gaussian; otherwise moments", nil, just[Rollout, rollout.Method](nil)},
		"moments": {"exact moment matching", nil, just[Rollout, rollout.Method](rollout.Gaussian{})},
		"particles": {"many simulated trials, which suit any start", []string{"particles", "draws"},
			func(r *Rollout) (rollout.Method, error) {
				r.Particles, r.Draws = cmp.Or(r.Particles, rollout.DefaultParticles), cmp.Or(r.Draws, "functions")
				return rollout.Particles{Count: r.Particles, Independent: r.Draws == "independent"}, nil
			}},
		"taylor": {"an expansion about the mean", []string{"order"}, gaussian(func(r *Rollout) gauss.Integrator {
			r.Order = cmp.Or(r.Order, 1)
			return gauss.Taylor{Order: r.Order}
		})},
		"unscented": {"2d + 1 sigma points", []string{"alpha", "beta", "kappa"}, gaussian(func(r *Rollout) gauss.Integrator {
			r.Alpha = cmp.Or(r.Alpha, 1)
			return gauss.Unscented{Alpha: r.Alpha, Beta: r.Beta, Kappa: r.Kappa}
		})},
		"cubature": {"2d points for degree 3, or 2d² + 1 for degree 5", []string{"degree"}, gaussian(func(r *Rollout) gauss.Integrator {
			r.Degree = cmp.Or(r.Degree, 3)
			return gauss.Cubature{Degree: r.Degree}
		})},
		"gauss-hermite": {"a grid of orderᵈ points", []string{"order"}, gaussian(func(r *Rollout) gauss.Integrator {
			r.Order = cmp.Or(r.Order, 3)
			return gauss.GaussHermite{Order: r.Order}
		})},
		"monte-carlo": {"fixed random points, with a Gaussian fitted at each step", []string{"samples"}, gaussian(func(r *Rollout) gauss.Integrator {
			r.Samples = cmp.Or(r.Samples, 100)
			return gauss.MonteCarlo{Samples: r.Samples}
		})},
	}
}

// gaussian is the build of a method that carries a Gaussian by an integrator, whose settings are checked with the state.
func gaussian(integrator func(*Rollout) gauss.Integrator) func(*Rollout) (rollout.Method, error) {
	return func(r *Rollout) (rollout.Method, error) { return rollout.Gaussian{Integrator: integrator(r)}, nil }
}

func (e *Experiment) rollout() (rollout.Method, error) {
	e.Rollout.Method = cmp.Or(e.Rollout.Method, "auto")
	return rolloutMethods().build(e.source, "rollout", "method", e.Rollout.Method, &e.Rollout)
}
