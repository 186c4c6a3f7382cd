package envs

import "math"

func doublePendulum() Plant {
	return Plant{
		Name:       "double-pendulum",
		Summary:    "Two rods in a chain, to be swung up with a torque on each",
		Parameters: rodParameters(0.5),
		build: func(p map[string]float64) (*ODE, error) {
			return newPivotedRods(p, 0.1, torque("torque1", 2), torque("torque2", 2))
		},
	}
}

func pendubot() Plant {
	return Plant{
		Name:       "pendubot",
		Summary:    "Two rods in a chain, to be swung up with a torque on the inner one alone",
		Parameters: rodParameters(0.5),
		build: func(p map[string]float64) (*ODE, error) {
			return newPivotedRods(p, 0.05, torque("torque", 3.5))
		},
	}
}

func cartDoublePendulum() Plant {
	parameters := rodParameters(0.6)
	parameters["cart_mass"], parameters["friction"] = 0.5, 0.1
	return Plant{
		Name:       "cart-double-pendulum",
		Summary:    "Two rods in a chain on a cart, to be swung up and balanced by pushing the cart",
		Parameters: parameters,
		build:      newRodsOnCart,
	}
}

func rodParameters(length float64) map[string]float64 {
	return map[string]float64{"mass1": 0.5, "mass2": 0.5, "length1": length, "length2": length, "gravity": gravity}
}

// rodSignals returns (θ̇₁, θ̇₂, θ₁, θ₂). Both angles are absolute, anticlockwise from upright.
func rodSignals() []Signal {
	hanging := Start{Mean: math.Pi, Std: 0.01}
	inner, outer := angle("theta1", 0.01, hanging), angle("theta2", 0.01, hanging)
	return []Signal{rateOf(inner, 0.01, 0.1), rateOf(outer, 0.01, 0.1), inner, outer}
}

// rods is a chain of two uniform rods. On a fixed pivot, with Δ = θ₁ − θ₂,
//
//	j₁ θ̈₁ + k cos Δ θ̈₂ = h₁g sin θ₁ − k θ̇₂² sin Δ + u₁
//	k cos Δ θ̈₁ + j₂ θ̈₂ = h₂g sin θ₂ + k θ̇₁² sin Δ + u₂
type rods struct{ j1, j2, h1, h2, k, g float64 }

func newRods(p map[string]float64) rods {
	m1, m2, l1, l2 := p["mass1"], p["mass2"], p["length1"], p["length2"]
	return rods{
		j1: (m1/3 + m2) * l1 * l1, j2: m2 * l2 * l2 / 3,
		h1: (m1/2 + m2) * l1, h2: m2 * l2 / 2,
		k: m2 * l1 * l2 / 2, g: p["gravity"],
	}
}

// terms returns k cos Δ, and the two right-hand sides without u.
func (r rods) terms(omega1, omega2, sin1, cos1, sin2, cos2 float64) (coupling, tau1, tau2 float64) {
	sin, cos := sin1*cos2-cos1*sin2, cos1*cos2+sin1*sin2
	return r.k * cos, r.h1*r.g*sin1 - r.k*omega2*omega2*sin, r.h2*r.g*sin2 + r.k*omega1*omega1*sin
}

func newPivotedRods(p map[string]float64, timeStep float64, torques ...Action) (*ODE, error) {
	r := newRods(p)
	spec := Spec{Signals: rodSignals(), Actions: torques, TimeStep: timeStep}
	return NewODE(spec, func(rate, state, action []float64) {
		var u [2]float64
		copy(u[:], action)
		sin1, cos1 := math.Sincos(state[2])
		sin2, cos2 := math.Sincos(state[3])
		coupling, tau1, tau2 := r.terms(state[0], state[1], sin1, cos1, sin2, cos2)
		rate[0], rate[1] = solve2(r.j1, coupling, r.j2, tau1+u[0], tau2+u[1])
		rate[2], rate[3] = state[0], state[1]
	})
}

// newRodsOnCart puts the rods on a cart. With aᵢ = hᵢ cos θᵢ, rod i feels uᵢ = aᵢẍ, and
//
//	(M + m₁ + m₂) ẍ = u − bẋ − Σ hᵢ θ̇ᵢ² sin θᵢ + Σ aᵢ θ̈ᵢ
//
// Putting this ẍ into the rods' equations leaves two unknowns.
func newRodsOnCart(p map[string]float64) (*ODE, error) {
	r, total, b := newRods(p), p["cart_mass"]+p["mass1"]+p["mass2"], p["friction"]
	x := position("x", 0.01, 0.1)
	spec := Spec{
		Signals:  append([]Signal{x, rateOf(x, 0.01, 0.1)}, rodSignals()...),
		Actions:  []Action{force(20)},
		TimeStep: 0.05,
	}
	return NewODE(spec, func(rate, state, u []float64) {
		v, omega1, omega2 := state[1], state[2], state[3]
		sin1, cos1 := math.Sincos(state[4])
		sin2, cos2 := math.Sincos(state[5])
		coupling, tau1, tau2 := r.terms(omega1, omega2, sin1, cos1, sin2, cos2)
		a1, a2 := r.h1*cos1, r.h2*cos2
		push := u[0] - b*v - r.h1*omega1*omega1*sin1 - r.h2*omega2*omega2*sin2
		rate[2], rate[3] = solve2(r.j1-a1*a1/total, coupling-a1*a2/total, r.j2-a2*a2/total,
			tau1+a1*push/total, tau2+a2*push/total)
		rate[1] = (push + a1*rate[2] + a2*rate[3]) / total
		rate[0], rate[4], rate[5] = v, omega1, omega2
	})
}
