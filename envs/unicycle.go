package envs

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/spatial/r3"
)

// The unicycle's simulated state: five rates, the point of contact, and five angles.
const (
	rollRate = iota
	yawRate
	wheelRate
	pitchRate
	turntableRate
	contactX
	contactY
	roll
	yaw
	wheelAngle
	pitch
	turntableAngle

	numRates = contactX
)

func unicycle() Plant {
	return Plant{
		Name:    "unicycle",
		Summary: "A robot unicycle, to be kept upright by its wheel and a turntable",
		Parameters: map[string]float64{
			"wheel_mass": 1, "frame_mass": 23.5, "turntable_mass": 10,
			"wheel_radius": 0.225, "frame_distance": 0.54, "turntable_distance": 0.81, "gravity": gravity,
		},
		build: newUnicycle,
	}
}

// newUnicycle simulates 12 coordinates, of which the sensors show 10.
func newUnicycle(p map[string]float64) (*ODE, error) {
	var c [turntableAngle + 1]Signal
	for i, name := range []string{"theta", "phi", "psi_w", "psi_f", "psi_t"} {
		c[roll+i] = Signal{Name: name, Unit: "rad", NoiseStd: 0.003, Start: &Start{Std: 0.02}}
		c[rollRate+i] = rateOf(c[roll+i], 0.01, 0.02)
	}
	c[contactX], c[contactY] = position("x", 0.003, 0.1), position("y", 0.003, 0.1)

	ode, err := NewODE(Spec{
		Signals:  c[:],
		Actions:  []Action{torque("turntable_torque", 10), torque("wheel_torque", 50)},
		TimeStep: 0.15,
	}, newRider(p).derivative)
	if err != nil {
		return nil, err
	}

	// Turning (x, y) by φ changes neither its start nor its noise, which are both round.
	c[contactX].Name, c[contactY].Name = "x_c", "y_c"
	c[wheelRate].RateOf, c[turntableRate].RateOf = "", ""
	ode.spec.Signals = append(c[:wheelAngle], c[pitch])
	ode.observe = func(s []float64) []float64 {
		sin, cos := math.Sincos(s[yaw])
		s[contactX], s[contactY] = -s[contactX]*cos-s[contactY]*sin, s[contactX]*sin-s[contactY]*cos
		return append(s[:wheelAngle], s[pitch])
	}
	// The equations are singular where the wheel lies flat, and the solver may stop just short of that.
	ode.ended = func(s []float64) bool { return math.Abs(s[roll]) > math.Pi/2-0.005 || math.Abs(s[pitch]) > math.Pi/2 }
	return ode, nil
}

// body is a rigid part of the unicycle. Its inertias are principal ones: (forward, axle, up).
type body struct {
	mass, distance float64 // of its centre from the axle
	inertia        r3.Vec  // J, in ω × Jω
	resistance     r3.Vec  // J′, in J′ω̇
}

// rider holds the unicycle's constants, and its linear system as that is summed.
type rider struct {
	wheel, frame, turntable body
	radius, g               float64

	matrix [numRates * numRates]float64
	force  [numRates]float64
}

func newRider(p map[string]float64) *rider {
	wheel := r3.Vec{X: 0.0242, Y: 0.0484, Z: 0.0242}
	frame := r3.Vec{X: 0.4608, Y: 0.8292, Z: 0.4248}
	turntable := r3.Vec{X: 1.3, Y: 1.3, Z: 0.2}
	slip := r3.Vec{X: frame.X, Y: wheel.Y, Z: frame.Z} // mechanics has J′ = J, but the benchmark has this
	return &rider{
		wheel:     body{p["wheel_mass"], 0, wheel, wheel},
		frame:     body{p["frame_mass"], p["frame_distance"], frame, slip},
		turntable: body{p["turntable_mass"], p["turntable_distance"], turntable, turntable},
		radius:    p["wheel_radius"], g: p["gravity"],
	}
}

// velocity is a vector v = Σ sᵢ partial[i] that is linear in the five rates s. Then v̇ = Σ ṡᵢ partial[i] + drift.
type velocity struct {
	partial      [numRates]r3.Vec
	value, drift r3.Vec
}

// spin adds rate i about an axis that itself turns at the angular velocity carrier.
func (v velocity) spin(s []float64, i int, axis, carrier r3.Vec) velocity {
	added := r3.Scale(s[i], axis)
	v.partial[i], v.value, v.drift = axis, r3.Add(v.value, added), r3.Add(v.drift, r3.Cross(carrier, added))
	return v
}

// swing returns v + ω × arm, for an arm that turns at the angular velocity carrier.
func (v velocity) swing(w *velocity, arm, carrier r3.Vec) velocity {
	for i := range v.partial {
		v.partial[i] = r3.Add(v.partial[i], r3.Cross(w.partial[i], arm))
	}
	v.value = r3.Add(v.value, r3.Cross(w.value, arm))
	v.drift = r3.Add(v.drift, r3.Add(r3.Cross(w.drift, arm), r3.Cross(w.value, r3.Cross(carrier, arm))))
	return v
}

// derivative solves Kane's equations, one for each rate:
//
//	Σ_b (∂v_b/∂sᵢ)·m_b (v̇_b + g e_z) + (∂ω_b/∂sᵢ)·(J′_b ω̇_b + ω_b × J_b ω_b) = (0, 0, u_w, −u_w, u_t)ᵢ
//
// Vectors are written in the frame's axes. The wheel is round, so those are principal axes of all three bodies.
func (r *rider) derivative(rate, s, u []float64) {
	sinRoll, cosRoll := math.Sincos(s[roll])
	sinPitch, cosPitch := math.Sincos(s[pitch])
	axle, mast := r3.Vec{Y: 1}, r3.Vec{Z: 1}
	forward, spoke := r3.Vec{X: cosPitch, Z: sinPitch}, r3.Vec{X: -sinPitch, Z: cosPitch}
	up := r3.Sub(r3.Scale(cosRoll, spoke), r3.Scale(sinRoll, axle))

	heading := velocity{}.spin(s, yawRate, up, r3.Vec{})
	lean := heading.spin(s, rollRate, r3.Scale(-1, forward), heading.value)
	wheel := lean.spin(s, wheelRate, axle, lean.value)
	frame := lean.spin(s, pitchRate, axle, lean.value)
	turntable := frame.spin(s, turntableRate, mast, frame.value)
	hub := velocity{drift: r3.Scale(r.g, up)}.swing(&wheel, r3.Scale(r.radius, spoke), lean.value)

	clear(r.matrix[:])
	r.force = [numRates]float64{wheelRate: u[1], pitchRate: -u[1], turntableRate: u[0]}
	add := func(b body, w *velocity) {
		v := hub.swing(&frame, r3.Scale(b.distance, mast), frame.value)
		moment := r3.Add(times(b.resistance, w.drift), r3.Cross(w.value, times(b.inertia, w.value)))
		for i := range numRates {
			momentum, angular := r3.Scale(b.mass, v.partial[i]), times(b.resistance, w.partial[i])
			r.force[i] -= r3.Dot(momentum, v.drift) + r3.Dot(w.partial[i], moment)
			for j := i; j < numRates; j++ {
				r.matrix[i*numRates+j] += r3.Dot(momentum, v.partial[j]) + r3.Dot(angular, w.partial[j])
			}
		}
	}
	add(r.wheel, &wheel)
	add(r.frame, &frame)
	add(r.turntable, &turntable)
	r.solve()

	sinYaw, cosYaw := math.Sincos(s[yaw])
	copy(rate, r.force[:])
	rate[contactX], rate[contactY] = r.radius*s[wheelRate]*cosYaw, r.radius*s[wheelRate]*sinYaw
	copy(rate[roll:], s[:numRates])
}

// solve replaces force by matrix⁻¹ force. The matrix is singular only when the wheel lies flat.
func (r *rider) solve() {
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: numRates, Stride: numRates, Data: r.matrix[:]})
	if !ok {
		r.force[rollRate] = math.NaN()
		return
	}
	lapack64.Potrs(factor, blas64.General{Rows: numRates, Cols: 1, Stride: 1, Data: r.force[:]})
}

// times multiplies a vector by a diagonal matrix.
func times(diagonal, v r3.Vec) r3.Vec {
	return r3.Vec{X: diagonal.X * v.X, Y: diagonal.Y * v.Y, Z: diagonal.Z * v.Z}
}
