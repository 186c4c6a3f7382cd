package main

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// forcesAt returns two sines, switched off for the fourth second.
func forcesAt(times []float64) []float64 {
	forces := make([]float64, len(times))
	for k, t := range times {
		if t < 3 || t >= 4 {
			forces[k] = 120*math.Sin(2*math.Pi*t/0.6) + 60*math.Sin(2*math.Pi*t/0.23+0.3*math.Pi)
		}
	}
	return forces
}

// trueFriction sticks at low speed, and levels off at high speed.
func trueFriction(v autodiff.Expr) autodiff.Expr {
	sticking := v.Mul(v.Square().Neg().Exp()).Scale(20 * math.Sqrt(2*math.E))
	return sticking.Add(v.Scale(1 / math.Sqrt(200)).Tanh().Scale(80))
}

// trueFrictionAt returns trueFriction as a function of numbers.
func trueFrictionAt() (func(v float64) float64, error) {
	velocity := autodiff.NewVariable("v", autodiff.Row(0))
	p, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr { return []autodiff.Expr{trueFriction(g.Var(velocity))} })
	return func(v float64) float64 {
		velocity.Data[0] = v
		p.Run()
		return p.Outputs[0].Data[0]
	}, err
}

// rungeKutta takes one classical step of dv/dt = slope(v).
func rungeKutta(v autodiff.Expr, h float64, slope gauss.Func) autodiff.Expr {
	k1 := slope(v)
	k2 := slope(v.Add(k1.Scale(h / 2)))
	k3 := slope(v.Add(k2.Scale(h / 2)))
	k4 := slope(v.Add(k3.Scale(h)))
	return v.Add(autodiff.Total(k1, k2.Add(k3).Scale(2), k4).Scale(h / 6))
}

// simulate returns the velocity of a unit mass that starts at rest, before each of the forces acts.
func simulate(forces []float64, friction gauss.Func, substeps int) ([]float64, error) {
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		rest, pushes := []autodiff.Expr{g.Row(0)}, []autodiff.Expr{g.Row(forces...).T().Unstack()}
		_, velocities := autodiff.Scan(len(forces), rest, pushes, func(state, force []autodiff.Expr) (next, emit []autodiff.Expr) {
			v := state[0]
			for range substeps {
				v = rungeKutta(v, dt/float64(substeps), func(v autodiff.Expr) autodiff.Expr { return force[0].Sub(friction(v)) })
			}
			return []autodiff.Expr{v}, state
		})
		return velocities
	})
	if err != nil {
		return nil, err
	}
	return values[0].Data, nil
}
