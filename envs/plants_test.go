package envs

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/internal/reference"
)

func build(t testing.TB, name string, parameters map[string]float64) *ODE {
	t.Helper()
	plant, err := FindPlant(name)
	if err != nil {
		t.Fatal(err)
	}
	env, err := plant.New(parameters)
	if err != nil {
		t.Fatal(err)
	}
	return env.(*ODE)
}

func randomAction(spec Spec, random *rand.Rand) []float64 {
	action := make([]float64, len(spec.Actions))
	for i, u := range spec.Actions {
		action[i] = u.Lower + (u.Upper-u.Lower)*random.Float64()
	}
	return action
}

func TestPlantsMatchReference(t *testing.T) {
	type sample struct {
		System        string
		State, Action []float64
		Dt            float64
		Expected      struct {
			Derivative []float64
			NextState  []float64 `json:"next_state"`
			ModelState []float64 `json:"model_state"`
		}
	}
	reference.Each(t, "toolbox/dynamics.json", func(t *testing.T, c sample) {
		ode := build(t, strings.NewReplacer("cart_pole", "cartpole", "_", "-").Replace(c.System), nil)
		if ode.Spec().TimeStep != c.Dt {
			t.Errorf("time step %v, want %v", ode.Spec().TimeStep, c.Dt)
		}
		rate := make([]float64, len(c.State))
		ode.solver.derivative(rate, c.State, c.Action)
		reference.Near(t, "derivative", rate, c.Expected.Derivative, 1e-12)

		reset(t, ode, 1)
		copy(ode.state, c.State)
		reading := c.Expected.ModelState
		if reading == nil {
			reading = c.State
		}
		reference.Near(t, "reading", ode.TrueReading(), reading, 1e-12)
		step(t, ode, c.Action...)
		reference.Near(t, "next state", ode.state, c.Expected.NextState, 1e-10)
	})
}

func TestEveryParameterChangesTheMotion(t *testing.T) {
	for _, plant := range Plants() {
		after := func(parameters map[string]float64) []float64 {
			ode := build(t, plant.Name, parameters)
			reset(t, ode, 1)
			return step(t, ode, randomAction(ode.spec, rand.New(rand.NewPCG(1, 1)))...).Reading
		}
		for name, value := range plant.Parameters {
			if slices.Equal(after(nil), after(map[string]float64{name: 1.5 * value})) {
				t.Errorf("%s ignores %s", plant.Name, name)
			}
		}
	}
}

// The defaults have equal rods, so the reference cases cannot tell one rod's parameter from the other's.
func TestUnequalRodsOnACartConserveEnergy(t *testing.T) {
	const cart, m1, m2, l1, l2 = 0.7, 0.3, 0.9, 0.4, 0.8
	ode := build(t, "cart-double-pendulum", map[string]float64{
		"cart_mass": cart, "mass1": m1, "mass2": m2, "length1": l1, "length2": l2, "friction": 0,
	})
	energy := func(s []float64) []float64 {
		vx, vy, y, sum := s[1], 0.0, 0.0, cart*s[1]*s[1]/2
		for i, rod := range []struct{ m, l float64 }{{m1, l1}, {m2, l2}} {
			omega := s[2+i]
			sin, cos := math.Sincos(s[4+i])
			dvx, dvy, dy := -rod.l*omega*cos, -rod.l*omega*sin, rod.l*cos
			speed, spin := math.Hypot(vx+dvx/2, vy+dvy/2), rod.l*omega
			sum += rod.m * (speed*speed/2 + spin*spin/24 + gravity*(y+dy/2))
			vx, vy, y = vx+dvx, vy+dvy, y+dy
		}
		return []float64{sum}
	}
	reset(t, ode, 1)
	copy(ode.state, []float64{0, 0.5, 1, -2, 0.7, -1})
	before := energy(ode.state)
	for range 40 {
		step(t, ode, 0)
	}
	reference.Near(t, "energy", energy(ode.state), before, 1e-9)
}

func TestBadParametersAreNamed(t *testing.T) {
	for want, parameters := range map[string]map[string]float64{
		`no parameter "lenght"; choose from friction, gravity, length, mass`: {"lenght": 1},
		`"mass" is 0`:       {"mass": 0},
		`"length" is NaN`:   {"length": math.NaN()},
		`"gravity" is +Inf`: {"gravity": math.Inf(1)},
		`"friction" is -1`:  {"friction": -1},
	} {
		env, err := pendulum().New(parameters)
		wantError(t, err, want)
		if env != nil {
			t.Errorf("%v gave an environment", parameters)
		}
	}
	_, err := FindPlant("cart")
	wantError(t, err, "choose from pendulum, cartpole")
	_, err = Plant{Name: "mine"}.New(nil)
	wantError(t, err, "not built in")
}

// BenchmarkStep measures one step of a trial of up to 40 random actions.
func BenchmarkStep(b *testing.B) {
	for _, plant := range Plants() {
		b.Run(plant.Name, func(b *testing.B) {
			ode, random, left := build(b, plant.Name, nil), rand.New(rand.NewPCG(1, 1)), 0
			for b.Loop() {
				if left == 0 {
					reset(b, ode, random.Uint64())
					left = 40
				}
				s, err := ode.Step(b.Context(), randomAction(ode.spec, random))
				if err != nil {
					b.Fatal(err)
				}
				if left--; s.Terminated {
					left = 0
				}
			}
		})
	}
}

// The equations are singular when the wheel lies flat, which a falling unicycle passes close to.
func TestUnicycleFallsWithoutFailing(t *testing.T) {
	ode, random := build(t, "unicycle", nil), rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(90) {
		reset(t, ode, seed)
		strength := []float64{0, 0.2, 1}[seed%3]
		for steps, fallen := 0, false; !fallen; steps++ {
			u := randomAction(ode.spec, random)
			ended := step(t, ode, strength*u[0], strength*u[1]).Terminated
			fallen = math.Abs(ode.state[roll]) > math.Pi/2-0.005 || math.Abs(ode.state[pitch]) > math.Pi/2
			if ended != fallen || steps > 67 {
				t.Fatalf("seed %d, step %d: terminated is %v at %v", seed, steps, ended, ode.state)
			}
		}
	}
}

// This fall comes so close to the singularity that the solver gives up there.
func TestAUnicycleThatFallsFlatWithinAStepEndsItsTrial(t *testing.T) {
	ode := build(t, "unicycle", nil)
	reset(t, ode, 1)
	copy(ode.state, []float64{rollRate: 6, yawRate: 1, wheelRate: 3, pitchRate: -3, turntableRate: 28, roll: 1.2, pitch: -0.1, turntableAngle: 0})
	fall := step(t, ode, -10, 0)
	if err := ode.spec.CheckReading(fall.Reading); err != nil || !fall.Terminated {
		t.Errorf("terminated is %v at %v, with the error %v", fall.Terminated, fall.Reading, err)
	}
	if _, err := ode.Step(t.Context(), []float64{0, 0}); !errors.Is(err, ErrNoTrial) {
		t.Errorf("the next step gives %v", err)
	}
}
