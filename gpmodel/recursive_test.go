package gpmodel_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

func curveGP() gpmodel.RecursiveGP {
	return gpmodel.RecursiveGP{Kernel: kernel.NewSE(1, 0.3), Basis: gpmodel.Grid(0, 1, 21), Mean: gauss.Constant{Mean: []float64{0.5}}}
}

// curveSamples returns noisy values of a curve on [0.1, 0.6].
func curveSamples(n int) (x, y []float64) {
	random := rand.New(rand.NewPCG(3, 4))
	for range n {
		at := 0.1 + 0.5*random.Float64()
		x, y = append(x, at), append(y, math.Sin(6*at)+0.05*random.NormFloat64())
	}
	return x, y
}

func filterCurve(t *testing.T, p gpmodel.RecursiveGP, noiseVariance float64, x, y []float64) *gpmodel.RecursiveFilter {
	t.Helper()
	f := surely(gpmodel.NewRecursiveFilter(p, noiseVariance))
	for i := range x {
		if err := f.Observe(x[i:i+1], y[i]); err != nil {
			t.Fatalf("observation %d: %v", i, err)
		}
	}
	return f
}

// alongCurve lists a map's means and then its variances on [−0.5, 1.5].
func alongCurve(f gauss.Map) []float64 {
	return surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		mean, variance := f.At(g.Const(gpmodel.Grid(-0.5, 1.5, 41)))
		return []autodiff.Expr{autodiff.Concat(autodiff.Rows, mean, variance)}
	}))[0].Data
}

func TestRecursiveOnlineEqualsBatch(t *testing.T) {
	const n, noiseVariance = 1000, 0.0025
	p := curveGP()
	x, y := curveSamples(n)
	// All points at once: with H = k(X, B)Σ⁻¹, the data have the covariance HΣHᵀ + diag(r + σ²).
	batch := surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		prior, cross := p.Prior(g), p.Kernel.Cov(g.Row(x...).T(), g.Const(p.Basis))
		explained := cross.MatMul(prior.Cov.Solve(cross.T()))
		c := explained.Add(explained.Diag().Neg().Shift(1 + noiseVariance).Diagonal())
		mean := prior.Mean.Add(g.Row(y...).Shift(-0.5).MatMul(c.Solve(cross)))
		return []autodiff.Expr{mean, prior.Cov.Sub(cross.T().MatMul(c.Solve(cross)))}
	}))
	for _, order := range []string{"one by one", "shuffled"} {
		f := filterCurve(t, p, noiseVariance, x, y)
		reference.Near(t, order+": mean", surely(f.State(ekf.All)), batch[0].Data, 1e-8)
		reference.Near(t, order+": covariance", surely(f.Covariance(ekf.All)).RawSymmetric().Data, batch[1].Data, 1e-8)
		rand.New(rand.NewPCG(5, 6)).Shuffle(n, func(i, j int) { x[i], x[j], y[i], y[j] = x[j], x[i], y[j], y[i] })
	}
}

func TestRecursiveCovarianceStaysSound(t *testing.T) {
	coarse := gpmodel.RecursiveGP{Kernel: kernel.NewSE(10, 0.07), Basis: gpmodel.Grid(0, 1, 25), Jitter: gpmodel.NoJitter}
	fine := curveGP()
	fine.Jitter = 1e-13
	anywhere, _ := curveSamples(100_000)
	for name, c := range map[string]struct {
		gp gpmodel.RecursiveGP
		x  []float64
	}{
		"default jitter":    {curveGP(), anywhere},
		"almost no jitter":  {fine, anywhere},
		"on the basis":      {coarse, slices.Repeat(coarse.Basis.Data[6:16], 10_000)},
		"at a single point": {coarse, slices.Repeat(coarse.Basis.Data[12:13], 100_000)},
	} {
		t.Run(name, func(t *testing.T) {
			y := make([]float64, len(c.x))
			for i, x := range c.x {
				y[i] = math.Sin(6 * x)
			}
			f := filterCurve(t, c.gp, 1e-12, c.x, y)
			cov := surely(f.Covariance(ekf.All))
			var eigen mat.EigenSym
			if !eigen.Factorize(cov, false) || eigen.Values(nil)[0] < -1e-14 { // rounding, for entries up to 10
				t.Errorf("the eigenvalues are %v", eigen.Values(nil))
			}
			if raw := mat.NewDense(c.gp.Basis.Rows, c.gp.Basis.Rows, cov.RawSymmetric().Data); !mat.Equal(raw, raw.T()) {
				t.Error("the covariance is not symmetric")
			}
			reference.Near(t, "fit", surely(f.Predict(c.x[:1])).Mean, y[:1], 1e-4)
			surely(f.Posterior())
		})
	}
}

func TestRecursiveRefusesASecondExactValue(t *testing.T) {
	for variance, lengthscale := range map[float64]float64{1e-8: 0.01, 0.1: 0.3, 1: 0.3, 2: 0.6, 3600: 0.1} {
		p := gpmodel.RecursiveGP{Kernel: kernel.NewSE(variance, lengthscale), Basis: gpmodel.Grid(0, 1, 9), Jitter: gpmodel.NoJitter}
		for i := range p.Basis.Rows {
			at := p.Basis.Data[i : i+1]
			f := filterCurve(t, p, 0, at, []float64{1})
			before := alongCurve(surely(f.Belief()))
			if err := f.Observe(at, 2); !errors.Is(err, ekf.ErrSingular) {
				t.Errorf("variance %v, point %d: got the error %v", variance, i, err)
			}
			reference.Near(t, "belief", alongCurve(surely(f.Belief())), before, 0)
		}
	}
}

func TestRecursivePosteriorEqualsBelief(t *testing.T) {
	for _, n := range []int{0, 1, 300} {
		for _, relaxation := range []float64{0, 0.02} {
			p := curveGP()
			p.Relaxation = relaxation
			x, y := curveSamples(n)
			f := filterCurve(t, p, 0.0025, x, y)
			what := fmt.Sprintf("%d points, relaxation %v", n, relaxation)
			reference.Near(t, what, alongCurve(surely(f.Posterior())), alongCurve(surely(f.Belief())), 1e-10)
		}
	}
}

func TestRecursiveAtAGaussianInput(t *testing.T) {
	x, y := curveSamples(30)
	f := filterCurve(t, curveGP(), 0.0025, x, y)
	input := autodiff.NewVariable("mean and variance", autodiff.Row(0.55, 0.01))
	moments := func(by gauss.Integrator, f gauss.Map) func(g *autodiff.Graph) autodiff.Expr {
		return func(g *autodiff.Graph) autodiff.Expr {
			m := by.Integrate(f, gauss.Gaussian{Mean: g.Var(input).Col(0), Cov: g.Var(input).Col(1)})
			return autodiff.Concat(autodiff.Cols, m.Mean, m.Cov, m.Slope)
		}
	}
	exact, quadrature := moments(gauss.Exact{}, surely(f.Posterior())), moments(gauss.GaussHermite{Order: 20}, surely(f.Belief()))
	values := surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr { return []autodiff.Expr{exact(g), quadrature(g)} }))
	reference.Near(t, "moments", values[0].Data, values[1].Data, 1e-8)
	gradcheck.Test(t, exact, input)
	gradcheck.Test(t, quadrature, input)
	gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return surely(f.Belief()).Joint(g.Var(input).T()).Cov }, input)
}

func TestRecursiveWiderThanItsPriorHasNoPosterior(t *testing.T) {
	p := curveGP()
	p.ProcessNoise = surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		return []autodiff.Expr{p.Prior(g).Cov.Scale(0.01)}
	}))[0]
	x, y := curveSamples(50)
	f := filterCurve(t, p, 0.0025, x, y)
	if _, err := f.Posterior(); !errors.Is(err, gpmodel.ErrWiderThanPrior) {
		t.Errorf("got the error %v", err)
	}
	if widest := slices.Max(alongCurve(surely(f.Belief()))[41:]); widest <= 1 {
		t.Errorf("the belief's variance is at most %v, and should pass the prior's", widest)
	}
}

func TestRecursiveRelaxationFollowsAChange(t *testing.T) {
	x, y := curveSamples(600)
	for i := range 300 {
		y[i] += 1
	}
	for relaxation, want := range map[float64]float64{0: 0.5, 0.001: 0} {
		p := curveGP()
		p.Relaxation = relaxation
		got := surely(filterCurve(t, p, 0.0025, x, y).Predict([]float64{0.3})).Mean
		reference.Near(t, fmt.Sprint("relaxation ", relaxation), got, []float64{math.Sin(1.8) + want}, 0.1)
	}
}

func TestRecursiveIgnoresUnits(t *testing.T) {
	x, y := curveSamples(50)
	var states [2][]float64
	for i, unit := range []float64{1, 1e-5} {
		p, scaled := gpmodel.RecursiveGP{Kernel: kernel.NewSE(unit*unit, 0.3), Basis: gpmodel.Grid(0, 1, 21)}, slices.Clone(y)
		for k := range scaled {
			scaled[k] *= unit
		}
		for _, value := range surely(filterCurve(t, p, 0.0025*unit*unit, x, scaled).State(ekf.All)) {
			states[i] = append(states[i], value/unit)
		}
	}
	reference.Near(t, "state", states[1], states[0], 1e-8)
}

func TestRecursiveFilterKeepsItsHyperparameters(t *testing.T) {
	p := curveGP()
	x, y := curveSamples(10)
	f, twin := filterCurve(t, p, 0.0025, x, y), filterCurve(t, curveGP(), 0.0025, x, y)
	p.Kernel.(kernel.SE).LogLengthscales.Data[0]++
	reference.Near(t, "state", surely(f.State(ekf.All)), surely(twin.State(ekf.All)), 0)
	if _, err := f.Posterior(); err == nil || !strings.Contains(err.Error(), "log_lengthscales changed") {
		t.Errorf("got the error %v", err)
	}
}

func TestRecursiveObserveAllocatesNothing(t *testing.T) {
	p := curveGP()
	p.Relaxation = 0.01
	f, x := filterCurve(t, p, 0.0025, nil, nil), []float64{0.3}
	if allocations := testing.AllocsPerRun(10, func() { surely(0, f.Observe(x, 1)) }); allocations != 0 {
		t.Errorf("an observation allocates %v times", allocations)
	}
}

func ExampleRecursiveFilter() {
	gp := gpmodel.RecursiveGP{Kernel: kernel.NewSE(1, 1), Basis: gpmodel.Grid(0, 3, 10)}
	filter, err := gpmodel.NewRecursiveFilter(gp, 1e-4)
	if err != nil {
		log.Fatal(err)
	}
	for _, x := range gpmodel.Grid(0, 3, 50).Data {
		if err := filter.Observe([]float64{x}, math.Sin(x)); err != nil {
			log.Fatal(err)
		}
	}
	belief, err := filter.Belief()
	if err != nil {
		log.Fatal(err)
	}
	mean, variance, err := belief.Predict(mat.NewDense(2, 1, []float64{math.Pi / 2, 10}))
	fmt.Printf("%.2f %.2f %v\n", mean[0], variance, err)
	// Output: 1.00 [0.00 1.00] <nil>
}
