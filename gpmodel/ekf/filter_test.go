package ekf_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
)

// level measures one number directly.
func level(prior ekf.Vector, noiseVariance float64) ekf.Model {
	return ekf.Model{
		Components:  []ekf.Component{{Name: "level", Kind: prior}},
		Measurement: func(s ekf.State) (mean, noise expr) { return s.Value("level"), s.Graph().Row(noiseVariance) },
	}
}

var unitPrior = ekf.Vector{Mean: []float64{0}, Variance: []float64{1}}

func TestForgettingFactorComesBeforeProcessNoise(t *testing.T) {
	m := level(ekf.Vector{Mean: []float64{0}, Variance: []float64{1}, ProcessVariance: []float64{0.1}}, 1)
	m.ForgettingFactor = 1.5
	f := must(ekf.New(m))
	must(f.Update(nil, []float64{4}))
	reference.Near(t, "moments", moments(f.Estimate(), "level"), []float64{2, 1.5*0.5 + 0.1}, 1e-15)
}

// Only the sum of two numbers is measured, so forgetting inflates their difference until it drowns the sum.
func TestWindupEndsInAnErrorAndNotInNonsense(t *testing.T) {
	m := level(ekf.Vector{Mean: []float64{0, 0}, Variance: []float64{1, 2}}, 1)
	m.ForgettingFactor = 1.5
	m.Measurement = func(s ekf.State) (mean, noise expr) { return s.Value("level").Sum(), s.Graph().Row(1) }
	f, variance := must(ekf.New(m)), 3.0
	for range 200 {
		innovation, err := f.Update(nil, []float64{1})
		if errors.Is(err, ekf.ErrSingular) && f.Steps() > 50 {
			return
		}
		reference.Near(t, "innovation variance", innovation.Cov, []float64{variance + 1}, 0.05)
		variance = 1.5 * variance / (variance + 1)
	}
	t.Error("the filter never refused")
}

func TestSetResetAndRestore(t *testing.T) {
	l := newLinearSystem()
	f := must(ekf.New(l.model()))
	prior := f.Estimate()
	must(f.Run(normals(1, 3, 2), normals(2, 3, 2)))
	learned, cov := f.Estimate(), dense([][]float64{{2, 1}, {1, 3}})

	succeed(t, f.Set("p", []float64{7, 8}, nil))
	reference.Near(t, "new mean", must(f.State("p")), []float64{7, 8}, 1e-14)
	reference.Near(t, "kept covariance", entries(must(f.Covariance(ekf.All))), entries(must(learned.Covariance(ekf.All))), 0)
	succeed(t, f.Set("p", []float64{7, 8}, cov))
	reference.Near(t, "rows of p", entries(must(f.Covariance(ekf.All)))[:10], []float64{2, 1, 0, 0, 0, 1, 3, 0, 0, 0}, 1e-14)
	succeed(t, f.Reset("p"))
	reference.Near(t, "p after its reset", moments(f.Estimate(), "p"), moments(prior, "p"), 0)
	reference.Near(t, "r after the reset of p", moments(f.Estimate(), "r"), moments(learned, "r"), 0)
	succeed(t, f.Reset(ekf.All))
	if reference.Near(t, "after a reset", moments(f.Estimate(), ekf.All), moments(prior, ekf.All), 0); f.Steps() != 0 {
		t.Errorf("a reset leaves %d steps", f.Steps())
	}

	heldMean, heldCov, err := learned.Held(ekf.All)
	succeed(t, err)
	for what, set := range map[string]func() error{
		"Set":     func() error { return f.Set(ekf.All, must(learned.State(ekf.All)), must(learned.Covariance(ekf.All))) },
		"SetHeld": func() error { return f.SetHeld(ekf.All, heldMean, heldCov) },
		"Restore": func() error { return f.Restore(learned) },
	} {
		succeed(t, errors.Join(f.Reset(ekf.All), set()))
		reference.Near(t, what, moments(f.Estimate(), ekf.All), moments(learned, ekf.All), 1e-14)
	}
}

func TestFailuresLeaveTheFilterAsItWas(t *testing.T) {
	m := level(ekf.Vector{Mean: []float64{1}, Variance: []float64{1}}, 0)
	m.Inputs = 3 // the noise variance, a number under a root, and the gain of the dynamics
	m.Measurement = func(s ekf.State) (mean, noise expr) {
		twice := autodiff.Concat(autodiff.Cols, s.Value("level"), s.Value("level").Scale(0.3))
		return twice, s.Graph().Row(1, 1).Mul(s.Input().Col(0))
	}
	m.Dynamics = func(s ekf.State) ekf.ByName {
		return ekf.ByName{"level": s.Value("level").Mul(s.Input().Col(2)).Add(s.Input().Col(1).Sqrt())}
	}
	f, u, y := must(ekf.New(m)), []float64{1, 1, 1}, []float64{1, 1}
	update := func(u, y []float64) error { _, err := f.Update(u, y); return err }
	before := moments(f.Estimate(), ekf.All)
	_, runError := f.Run(dense([][]float64{u, u}), dense([][]float64{y, {1, math.NaN()}}))
	for want, err := range map[string]error{
		"entry 1 of the measurement is +Inf": update(u, []float64{1, math.Inf(1)}),
		"entry 0 of the input is NaN":        update([]float64{math.NaN(), 1, 1}, y),
		"input has 1 entries":                f.Step([]float64{1}),
		"singular":                           update([]float64{0, 1, 1}, y),
		"negative variance":                  update([]float64{-1e-3, 1, 1}, y),
		"sqrt gave NaN in the dynamics":      update([]float64{1, -1, 1}, y),
		"not finite":                         update([]float64{1, 1, 1e200}, y),
		"row 1":                              runError,
		"not positive semidefinite":          f.Set("level", []float64{0}, column([]float64{-1})),
		"mean has 2 entries":                 f.Set("level", y, nil),
		"new state is not finite":            f.Set("level", []float64{math.NaN()}, nil),
		`no component "levle"`:               f.Reset("levle"),
		"another filter":                     f.Restore(ekf.Estimate{}),
	} {
		expectError(t, err, want)
	}
	if !slices.Equal(moments(f.Estimate(), ekf.All), before) || f.Steps() != 0 {
		t.Errorf("the filter changed from %v to %v", before, moments(f.Estimate(), ekf.All))
	}
	succeed(t, update(u, y))
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestBadModelsAreRefused(t *testing.T) {
	kind := func(k ekf.Kind) func(*ekf.Model) { return func(m *ekf.Model) { m.Components[0].Kind = k } }
	dynamics := func(name string, next func(s ekf.State) expr) func(*ekf.Model) {
		return func(m *ekf.Model) { m.Dynamics = func(s ekf.State) ekf.ByName { return ekf.ByName{name: next(s)} } }
	}
	se := kernel.NewSE(1, 1)
	for want, spoil := range map[string]func(*ekf.Model){
		"needs Components":     func(m *ekf.Model) { m.Measurement = nil },
		"two components":       func(m *ekf.Model) { m.Components = append(m.Components, m.Components...) },
		"at least 1":           func(m *ekf.Model) { m.ForgettingFactor = 0.99 },
		"must be 1×1":          kind(ekf.Vector{Mean: []float64{0}, Variance: []float64{1, 1}}),
		"prior covariance":     kind(ekf.Vector{Mean: []float64{0}, Variance: []float64{-1}}),
		"process noise":        kind(ekf.Vector{Mean: []float64{0}, ProcessVariance: []float64{math.NaN()}}),
		`component "level"`:    kind(ekf.Vector{}),
		"a Kernel and a Basis": kind(gpmodel.RecursiveGP{}),
		"Relaxation":           kind(gpmodel.RecursiveGP{Kernel: se, Basis: gpmodel.Grid(0, 1, 1), Relaxation: 2}),
		"Jitter is -0.5":       kind(gpmodel.RecursiveGP{Kernel: se, Basis: gpmodel.Grid(0, 1, 1), Jitter: -0.5}),
		`no component "x"`:     dynamics("x", func(s ekf.State) expr { return s.Time() }),
		"next value of level":  dynamics("level", func(s ekf.State) expr { return s.Graph().Row(1, 2) }),
		"is not a function":    dynamics("level", func(s ekf.State) expr { mean, _ := s.At("level", s.Time()); return mean }),
		"no formula":           dynamics("level", func(ekf.State) expr { return nil }),
		"raise Inputs":         dynamics("level", func(s ekf.State) expr { return s.Input().Sin() }),
	} {
		m := level(unitPrior, 1)
		spoil(&m)
		_, err := ekf.New(m)
		expectError(t, err, want)
	}
}

func TestLongRecordsAreRefused(t *testing.T) {
	m := level(ekf.Vector{Mean: make([]float64, 200)}, 1)
	m.Measurement = func(s ekf.State) (mean, noise expr) { return s.Value("level").Sum(), s.Graph().Row(1) }
	_, err := must(ekf.New(m)).Run(nil, normals(1, 4000, 1))
	expectError(t, err, "at most 3338 steps")
	_, err = m.Tune(t.Context(), nil, normals(1, 4000, 1), kernel.Logs("unused", 1))
	expectError(t, err, "at most 3338 steps")
}

func TestZeroInitialVariance(t *testing.T) {
	m := level(ekf.Vector{Mean: []float64{3}}, 1)
	m.Components = append(m.Components, ekf.Component{Name: "rate", Kind: unitPrior})
	m.Dynamics = func(s ekf.State) ekf.ByName { return ekf.ByName{"level": s.Value("level").Add(s.Value("rate"))} }
	// The level is 3 + k·rate, so the rate's posterior has the precision 1 + Σk², and the mean Σk(y − 3) over that.
	record := must(must(ekf.New(m)).Run(nil, column([]float64{9, 5, 6, 10})))
	for k, e := range must(record.Smooth()) {
		x, rate, variance := float64(k), 29.0/15, 1.0/15
		reference.Near(t, "moments", moments(e, ekf.All), []float64{3 + x*rate, rate, x * x * variance, x * variance, x * variance, variance}, 1e-12)
	}
}

func TestScanGradient(t *testing.T) {
	k, physics := kernel.NewSE(2, 0.8), autodiff.NewVariable("physics", autodiff.Row(0.3, 0.5, 0.1, 0.2))
	entry := func(g *autodiff.Graph, i int) expr { return g.Var(physics).Col(i) }
	m := withFriction([]ekf.Component{
		{Name: "friction", Kind: gpmodel.RecursiveGP{Kernel: k, Basis: gpmodel.Grid(-2, 2, 5), Relaxation: 0.05}},
		{Name: "v", Kind: ekf.PriorFunc(func(g *autodiff.Graph) ekf.Prior {
			return ekf.Prior{Mean: entry(g, 0), Cov: entry(g, 1), ProcessNoise: entry(g, 2)}
		})},
	}, 0, 0.1)
	m.ForgettingFactor = 1.02
	m.Measurement = func(s ekf.State) (mean, noise expr) {
		friction, residual := s.At("friction", s.Value("v"))
		return autodiff.Concat(autodiff.Cols, s.Value("v").Sin(), friction), s.Graph().Row(0, 1).Mul(residual).Add(entry(s.Graph(), 3))
	}
	inputs, measured := autodiff.NewVariable("u", autodiff.FromMatrix(normals(1, 6, 1))), autodiff.NewVariable("y", autodiff.FromMatrix(normals(2, 6, 2)))
	gradcheck.Test(t, func(g *autodiff.Graph) expr {
		innovations, logLikelihoods := m.Scan(g.Var(inputs), g.Var(measured))
		return autodiff.Concat(autodiff.Cols, innovations, logLikelihoods)
	}, k.LogStd, k.LogLengthscales, physics, inputs, measured)
}

// frictionSteps returns a function that takes the next step of the friction experiment's filter.
func frictionSteps(t testing.TB) (step func()) {
	f := must(ekf.New(withFriction([]ekf.Component{
		{Name: "v", Kind: ekf.Vector{Mean: []float64{0}, Variance: []float64{1}, ProcessVariance: []float64{1e-6}}},
		{Name: "friction", Kind: gpmodel.RecursiveGP{Kernel: kernel.NewSE(3600, 1), Basis: gpmodel.Grid(-14, 16, 61), Jitter: 0.01}},
	}, 0.05, 1e-3)))
	velocities, u := simulate(trueFriction, 1)[:3001], make([]float64, 1)
	return func() {
		if f.Steps() == len(velocities) {
			succeed(t, f.Reset(ekf.All))
		}
		u[0] = force(f.Steps())
		must(f.Update(u, velocities[f.Steps():][:1]))
	}
}

func TestUpdateAllocatesNothing(t *testing.T) {
	if allocations := testing.AllocsPerRun(20, frictionSteps(t)); allocations != 0 {
		t.Errorf("an update allocates %v times", allocations)
	}
}

func BenchmarkFrictionStep(b *testing.B) {
	step := frictionSteps(b)
	for b.Loop() {
		step()
	}
}
