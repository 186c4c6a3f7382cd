package learn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// slope is a cart on which a force acts that depends on where it is.
type slope struct {
	noise [2]float64 // of the position and the speed
	force func(x float64) float64
	seed  uint64
}

func (s slope) spec() envs.Spec {
	return envs.Spec{
		Signals:  []envs.Signal{{Name: "x", NoiseStd: s.noise[0]}, {Name: "v", RateOf: "x", NoiseStd: s.noise[1]}},
		Actions:  []envs.Action{{Name: "u", Lower: -1, Upper: 1}},
		TimeStep: 0.1,
	}
}

var spring = slope{noise: [2]float64{0.002, 0.002}, force: func(x float64) float64 { return -4 * x }}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s slope) dynamics(t *testing.T, c Config) *dynamics {
	c.Structure = Mechanics
	d, err := newDynamics(rollout.State{Spec: s.spec()}, c)
	noError(t, err)
	return d
}

// show hands the dynamics some single steps under random actions, from positions spread evenly over a range.
func (s slope) show(t *testing.T, d *dynamics, steps int, from, to float64) {
	random := rand.New(rand.NewPCG(s.seed, uint64(len(d.samples))))
	for k := range steps {
		spec, action := s.spec(), []float64{2*random.Float64() - 1}
		spec.Signals[0].Start, spec.Signals[1].Start = &envs.Start{Mean: from + (to-from)*float64(k)/float64(steps)}, &envs.Start{Std: 0.3}
		plant, err := envs.NewODE(spec, func(rate, x, u []float64) { rate[0], rate[1] = x[1], 5*u[0]+s.force(x[0]) })
		noError(t, err)
		reading, err := plant.Reset(t.Context(), random.Uint64())
		noError(t, err)
		step, err := plant.Step(t.Context(), action)
		noError(t, err)
		noError(t, d.observe(&Episode{Readings: [][]float64{reading, step.Reading}, Actions: [][]float64{action}}, 0))
	}
}

func TestTheStepThatEndsATaskIsNotLearned(t *testing.T) {
	for name, c := range map[string]struct {
		episode     Episode
		steps, want int
	}{
		"terminated":           {Episode{Done: true, Terminated: true}, 3, 2},
		"out of time":          {Episode{Done: true}, 3, 3},
		"with no step besides": {Episode{Done: true, Terminated: true}, 1, 1},
	} {
		d, e := spring.dynamics(t, Config{Model: gpmodel.Exact{}}), &c.episode
		e.Readings = [][]float64{{0, 0}}
		for k := range c.steps {
			e.Readings, e.Actions = append(e.Readings, []float64{float64(k + 1), 1}), append(e.Actions, []float64{0})
		}
		for k := range c.steps {
			noError(t, d.observe(e, k))
		}
		if len(d.samples) != c.want || d.samples[c.want-1].State[0] != float64(c.want-1) {
			t.Errorf("%s: it learns from %v, want the first %d steps", name, d.samples, c.want)
		}
	}
}

// Where the force is steep, the position's noise makes a great error in the speed.
func TestTheGPsSkipTheStepsThatTheSensorsBlur(t *testing.T) {
	for name, c := range map[string]struct {
		force func(x float64) float64
		want  int
	}{"steep far out": {func(x float64) float64 { return -6 * x * x }, 40}, "even": {spring.force, 44}} {
		s := slope{noise: [2]float64{0.005, 0.0005}, force: c.force}
		d := s.dynamics(t, Config{Model: gpmodel.Exact{}})
		s.show(t, d, 40, -0.5, 0.5)
		s.show(t, d, 4, 2, 3)
		noError(t, d.refit(t.Context()))
		for _, model := range d.models {
			if got := model.Posterior.Basis.Rows; got != c.want || len(d.samples) != 44 {
				t.Errorf("%s: the GP has %d of %d steps, want %d of 44", name, got, len(d.samples), c.want)
			}
		}
	}
}

// A GP takes a little of the noise for a signal about one time in three, so the idle ones are counted.
func TestAGPIsLeftOutUnlessItFindsWhatTheEquationsMiss(t *testing.T) {
	// added returns what the GPs add to the speed on the side of a bump, where its force gives 0.1.
	added := func(s slope) float64 {
		d := s.dynamics(t, Config{Model: gpmodel.Exact{}})
		s.show(t, d, 60, -1, 1)
		noError(t, d.refit(t.Context()))
		values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			x, u := g.Row(0.2, 0), g.Row(0)
			alone := x.Add(gauss.Expected(d.equations.fitted)(autodiff.Concat(autodiff.Cols, x, u)))
			return []autodiff.Expr{d.transition(0).Next(d.state.Extend(x, u)).Sub(alone)}
		})
		noError(t, err)
		return values[0].Data[1]
	}
	even, idle := spring, 0
	for even.seed = 0; even.seed < 10; even.seed++ {
		if math.Abs(added(even)) < 1e-15 {
			idle++
		}
	}
	if idle < 3 {
		t.Errorf("where the equations miss only noise, the GP is left out %d times in 10", idle)
	}
	bumpy := slope{noise: spring.noise, force: func(x float64) float64 { return spring.force(x) + math.Sin(8*x) }}
	if got := added(bumpy); !(math.Abs(got-0.1) < 0.04) {
		t.Errorf("on a bump, the GP adds %v to the speed", got)
	}
}

func TestOnlyAPlannerWithARecursiveModelFiltersItsEquations(t *testing.T) {
	for name, c := range map[string]struct {
		config  Config
		filters bool
	}{
		"a planner":      {Config{Model: gpmodel.Recursive{}, Planner: &Planner{}}, true},
		"an exact model": {Config{Model: gpmodel.Exact{}, Planner: &Planner{}}, false},
		"a policy":       {Config{Model: gpmodel.Recursive{}}, false},
	} {
		d := spring.dynamics(t, c.config)
		spring.show(t, d, 15, -1, 1)
		noError(t, d.refit(t.Context()))
		before := d.equations.fitted.Terms()
		spring.show(t, d, 2, -1, 1)
		if fitted, now := d.equations.fitted.Terms(), d.equations.now.Terms(); !slices.Equal(fitted, before) || slices.Equal(now, before) == c.filters {
			t.Errorf("%s: from %v, the fitted terms went to %v and the present ones to %v", name, before, fitted, now)
		}
	}
}

func TestAGivenNoiseFloorHoldsForItsOwnSignal(t *testing.T) {
	const floor = 0.05
	d, err := newDynamics(rollout.State{Spec: spring.spec()}, Config{
		Structure: Trapezoid, Model: gpmodel.Exact{}, Fit: gpmodel.Settings{MinNoiseStd: []float64{0, floor}},
	})
	noError(t, err)
	spring.show(t, d, 30, -1, 1)
	noError(t, d.refit(t.Context()))
	for _, m := range d.models {
		if noise := math.Sqrt(m.Posterior.Prior.Outputs[0].NoiseVariance()); (noise > 0.99*floor) != (m.Signals[0] == 1) {
			t.Errorf("signal %d has the noise %.3g", m.Signals[0], noise)
		}
	}
}
