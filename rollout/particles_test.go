package rollout_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

func valuesOf(t *testing.T, build func(g *autodiff.Graph) []autodiff.Expr) []autodiff.Value {
	t.Helper()
	values, err := autodiff.Evaluate(build)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// pathOf returns the total, the costs, the means and the covariances.
func pathOf(t *testing.T, m rollout.Method, l rollout.Loop) []autodiff.Value {
	t.Helper()
	return valuesOf(t, func(g *autodiff.Graph) []autodiff.Expr {
		path := m.Rollout(g, l)
		return []autodiff.Expr{path.Total, path.Costs, path.Means, path.Covs}
	})
}

func TestParticleGradient(t *testing.T) {
	for _, independent := range []bool{false, true} {
		t.Run(fmt.Sprint("independent ", independent), func(t *testing.T) {
			loop, p := swingLoop(t, 20, 6, 1, 1)
			gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr {
				return rollout.Particles{Count: 7, Independent: independent}.Rollout(g, loop).Total
			}, append(p.Variables(), loop.Start.(rollout.Normal).Mean)...)
		})
	}
}

// On a linear plant with a quadratic cost, moment matching is exact.
func TestParticlesAgreeWithExactMoments(t *testing.T) {
	loop := integratorLoop(rollout.State{Delay: 1, History: 1}, 0.5, -0.5, 0.2)
	loop.Start = rollout.NewNormal(loop.State.Rest([]float64{1}), []float64{0.7, 0.1, 0.2, 0.3})
	loop.Transition = loop.State.Differences(gauss.Sum{gauss.Select{2}, gauss.Constant{Mean: []float64{0.1}, Variance: []float64{0.2}}})
	loop.Discount, loop.Exploration = 0.9, 0.5
	got, want := pathOf(t, rollout.Particles{Count: 40_000}, loop), pathOf(t, rollout.Gaussian{}, loop)
	for i, name := range []string{"total", "costs", "means", "covariances"} {
		reference.Near(t, name, got[i].Data, want[i].Data, 0.03) // four standard errors of a variance
	}
}

// driftLoop is x′ = x + f(x) from x = 0, for an unknown f of variance 1 that hardly changes with x.
func driftLoop(k kernel.Kernel) rollout.Loop {
	loop := integratorLoop(rollout.State{}, 0)
	prior := &gpmodel.GP{Outputs: []gpmodel.Output{gpmodel.NewOutput(k, 0.01)}}
	loop.Start = rollout.Marginals{{}}
	loop.Transition = loop.State.Differences(gpmodel.NewPosterior(prior, autodiff.Row(0, 0)))
	return loop
}

func TestFunctionSamplesKeepTheirErrorAlongThePath(t *testing.T) {
	se, periodic := kernel.NewSE(1, 1e3, 1e3), kernel.NewPeriodic(1, []float64{1e3, 1e3}, []float64{1, 1})
	hidden := driftLoop(se)
	hidden.Transition.Predict = gauss.NoisyFunc(hidden.Transition.Predict.At)
	for name, c := range map[string]struct {
		loop        rollout.Loop
		independent bool
		reason      string
		variances   []float64
	}{
		"functions":   {driftLoop(se), false, "", []float64{1, 4, 9}},
		"independent": {driftLoop(se), true, "", []float64{1, 2, 3}},
		"no spectrum": {driftLoop(kernel.Product{se, periodic}), false, "the model's kernel has no known spectrum", []float64{1, 2, 3}},
		"no sampler":  {hidden, false, "the transition has noise that cannot be drawn as a function", []float64{1, 2, 3}},
	} {
		reason := ""
		method := rollout.Particles{Count: 10_000, Independent: c.independent, FellBack: func(why string) { reason = why }}
		reference.Near(t, name, pathOf(t, method, c.loop)[3].Data, c.variances, 0.06)
		if reason != c.reason {
			t.Errorf("%s: the reason for falling back is %q", name, reason)
		}
	}
}

func TestDrawsDependOnTheSeedAlone(t *testing.T) {
	loop, p := swingLoop(t, 60, 10, 0, 0)
	run := func(cores int, seed uint64, redraws ...uint64) []float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		var draws *gauss.Draws
		objective, err := autodiff.NewObjective(p.Variables(), func(g *autodiff.Graph) autodiff.Expr {
			path := rollout.Particles{Count: 300, Seed: seed}.Rollout(g, loop)
			draws = path.Draws
			return path.Total
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, seed := range redraws {
			objective.Run()
			draws.Redraw(seed)
		}
		gradient := objective.Point()
		return append(gradient, objective.Evaluate(objective.Point(), gradient))
	}
	first := run(1, 5)
	if !slices.Equal(first, run(4, 6, 7, 5)) || slices.Equal(first, run(1, 5, 6)) {
		t.Error("one seed must give the same bits on any cores, and another seed other bits")
	}
}

func TestStartsSampleTheirOwnMoments(t *testing.T) {
	tilted := rollout.NewNormal([]float64{1, 2}, []float64{1, 1})
	copy(tilted.Cov.Data, []float64{1, -1, -1, 1})
	mixed := rollout.Marginals{{Mean: -1, Std: 1, Uniform: true}, {Mean: 1, Std: 0.5}}
	for name, start := range map[string]rollout.Start{
		"singular": tilted, "marginals": mixed,
		"mixture": rollout.Mixture{{Weight: 1, Start: tilted}, {Weight: 3, Start: mixed}, {Weight: 2, Start: rollout.Marginals{{}, {}}}},
	} {
		values := valuesOf(t, func(g *autodiff.Graph) []autodiff.Expr {
			x, want := start.Sample(gauss.NewDraws(g, 1), 40_000), start.Gaussian(g)
			offsets := x.Sub(want.Mean)
			return []autodiff.Expr{x.Mean(autodiff.Rows), want.Mean, offsets.T().MatMul(offsets).Scale(1.0 / 40_000), want.Cov, x.Col(0)}
		})
		reference.Near(t, name+" mean", values[0].Data, values[1].Data, 0.03)
		reference.Near(t, name+" covariance", values[2].Data, values[3].Data, 0.03)
		if first := values[4].Data; name == "marginals" {
			reference.Near(t, "ends", []float64{slices.Min(first), slices.Max(first)}, []float64{-1 - math.Sqrt(3), -1 + math.Sqrt(3)}, 1e-3)
		}
	}
}

func TestParticlesRefuse(t *testing.T) {
	for want, c := range map[string]struct {
		count, horizon int
		start          rollout.Start
	}{
		"not 1":              {1, 3, rollout.Marginals{{}}},
		"between 2 and 200,": {201, 10_000, rollout.Marginals{{}}},
		"mixture of nothing": {9, 3, rollout.Mixture{}},
		"its weight is -1":   {9, 3, rollout.Mixture{{Weight: -1, Start: rollout.Marginals{{}}}}},
	} {
		loop := integratorLoop(rollout.State{}, 0.1)
		loop.Start, loop.Horizon = c.start, c.horizon
		err := autodiff.Try(func() { rollout.Particles{Count: c.count}.Rollout(autodiff.NewGraph(), loop) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func TestTooManyDrawsAreRefused(t *testing.T) {
	err := autodiff.Try(func() { gauss.NewDraws(autodiff.NewGraph(), 0).Normal(1000, 1000, 1000) })
	if err == nil || !strings.Contains(err.Error(), "use fewer samples") {
		t.Errorf("got %v", err)
	}
}

// A plant starts at −1 or at 1, and stays there. One Gaussian puts its weight in between, where the cost is low.
func ExampleParticles() {
	state := rollout.State{Spec: envs.Spec{Signals: []envs.Signal{{Name: "x"}}, Actions: []envs.Action{{Name: "u"}}}}
	still := gauss.Constant{Mean: []float64{0}}
	loop := rollout.Loop{
		State: state, Policy: still, Transition: state.Differences(still), Horizon: 1,
		Start: rollout.Mixture{{Weight: 1, Start: rollout.Marginals{{Mean: -1}}}, {Weight: 1, Start: rollout.Marginals{{Mean: 1}}}},
		Cost:  gauss.Chain{gauss.Select{0}, cost.Saturating{Width: []float64{0.25}}},
	}
	totals, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		return []autodiff.Expr{rollout.Particles{}.Rollout(g, loop).Total, rollout.Gaussian{}.Rollout(g, loop).Total}
	})
	if err != nil {
		panic(err)
	}
	fmt.Printf("particles %.2f, Gaussian %.2f\n", totals[0].Data[0], totals[1].Data[0])
	// Output: particles 1.00, Gaussian 0.76
}
