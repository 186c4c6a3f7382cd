package envs

import "math"

func pendulum() Plant {
	return Plant{
		Name:       "pendulum",
		Summary:    "A rod to be swung up by a weak torque at its pivot",
		Parameters: map[string]float64{"mass": 1, "length": 1, "friction": 0.01, "gravity": gravity},
		build:      newPendulum,
	}
}

// newPendulum simulates a uniform rod, with θ = 0 hanging down:
//
//	(ml²/3) θ̈ = u − bθ̇ − (mgl/2) sin θ
func newPendulum(p map[string]float64) (*ODE, error) {
	m, l, b, g := p["mass"], p["length"], p["friction"], p["gravity"]
	theta := angle("theta", 0.01, Start{Std: 0.1})
	spec := Spec{
		Signals:  []Signal{rateOf(theta, 0.1, 0.1), theta},
		Actions:  []Action{torque("torque", 2.5)},
		TimeStep: 0.1,
	}
	return NewODE(spec, func(rate, state, u []float64) {
		omega, sin := state[0], math.Sin(state[1])
		rate[0], rate[1] = (u[0]-b*omega-m*g*l/2*sin)/(m*l*l/3), omega
	})
}

func cartPole() Plant {
	return Plant{
		Name:    "cartpole",
		Summary: "A rod on a cart, to be swung up and balanced by pushing the cart",
		Parameters: map[string]float64{
			"cart_mass": 0.5, "pole_mass": 0.5, "pole_length": 0.5, "friction": 0.1, "gravity": gravity,
		},
		build: newCartPole,
	}
}

// newCartPole simulates a uniform rod on a cart, with θ = 0 hanging down and h = ml/2:
//
//	(M + m) ẍ + h cos θ θ̈ = u − bẋ + h θ̇² sin θ
//	h cos θ ẍ + (ml²/3) θ̈ = −hg sin θ
func newCartPole(p map[string]float64) (*ODE, error) {
	m, l, b, g := p["pole_mass"], p["pole_length"], p["friction"], p["gravity"]
	total, h, inertia := p["cart_mass"]+m, m*l/2, m*l*l/3
	x, theta := position("x", 0.01, 0.1), angle("theta", 0.01, Start{Std: 0.1})
	spec := Spec{
		Signals:  []Signal{x, rateOf(x, 0.01, 0.1), rateOf(theta, 0.01, 0.1), theta},
		Actions:  []Action{force(10)},
		TimeStep: 0.1,
	}
	return NewODE(spec, func(rate, state, u []float64) {
		v, omega := state[1], state[2]
		sin, cos := math.Sincos(state[3])
		rate[0], rate[3] = v, omega
		rate[1], rate[2] = solve2(total, h*cos, inertia, u[0]-b*v+h*omega*omega*sin, -h*g*sin)
	})
}

// solve2 solves the symmetric system ax + by = p, bx + cy = q.
func solve2(a, b, c, p, q float64) (x, y float64) {
	det := a*c - b*b
	return (c*p - b*q) / det, (a*q - b*p) / det
}
