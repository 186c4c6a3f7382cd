package gauss_test

import (
	"math"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

type series struct{ Means, Variances []float64 }

func checkForecasts(t *testing.T, c struct {
	Model           referenceGP
	Horizon         int
	Mean            float64 `json:"initial_mean"`
	Variance        float64 `json:"initial_variance"`
	ProcessVariance float64 `json:"process_variance"`
	Exact           struct {
		series
		Cost       float64 `json:"total_cost"`
		ByMean     float64 `json:"d_cost_d_mean"`
		ByVariance float64 `json:"d_cost_d_variance"`
	}
	Rules []struct {
		Rule          referenceRule
		Centred, Peer series
	}
	True *struct{ Exact, Peer spread } `json:"true_system"`
}) {
	p := c.Model.posterior(t)
	compare := func(name string, in gauss.Integrator, want series, tolerance float64) {
		var got series
		for _, x := range noError(gauss.Scalar(c.Mean, c.Variance).Forecast(p, c.Horizon, nil, []float64{c.ProcessVariance}, in))(t) {
			got = series{append(got.Means, x.Mean[0]), append(got.Variances, x.Variance(0))}
		}
		reference.Near(t, name+": means", got.Means, want.Means, tolerance)
		reference.Near(t, name+": variances", got.Variances, want.Variances, tolerance)
	}
	compare("exact", exactly, c.Exact.series, 1e-9)
	for _, r := range c.Rules {
		tolerance := r.Rule.tolerance()
		if tolerance > 1e-9 {
			tolerance = 1e-5 // the cancellation compounds over the steps
		}
		compare(r.Rule.String(), r.Rule.integrator(t), r.Centred, tolerance)
		if r.Rule.plain() {
			compare(r.Rule.String()+" in the Ψ form", r.Rule.integrator(t), r.Peer, tolerance)
		}
	}
	if c.True != nil {
		got := truePlant(t, c.Mean, c.Variance, c.ProcessVariance, c.Horizon)
		// Four standard errors of our particles are under 0.02. The peer's own error, up to 0.03, adds to that.
		for tolerance, want := range map[float64]spread{0.02: c.True.Exact, 0.05: c.True.Peer} {
			reference.Near(t, "the true plant's means", got.Means, want.Means, tolerance)
			reference.Near(t, "the true plant's standard deviations", got.Stds, want.Stds, tolerance)
		}
	}

	start := autodiff.NewVariable("start", autodiff.Row(c.Mean, c.Variance))
	objective := noError(autodiff.NewObjective([]*autodiff.Variable{start}, func(g *autodiff.Graph) autodiff.Expr {
		x := gauss.Gaussian{Mean: g.Var(start).Col(0), Cov: g.Var(start).Col(1)}
		path := x.Forecast(p, c.Horizon, nil, g.Row(c.ProcessVariance), exactly)
		return path.Mean.Square().Add(path.Cov).Sum()
	}))(t)
	got := make([]float64, 3)
	got[0] = objective.Evaluate(objective.Point(), got[1:])
	reference.Near(t, "cost and gradient", got, []float64{c.Exact.Cost, c.Exact.ByMean, c.Exact.ByVariance}, 1e-9)
}

// spread is the mean and the standard deviation of the state, from the start on.
type spread struct{ Means, Stds []float64 }

// truePlant follows x′ = sin x + 0.1x + noise with particles.
func truePlant(t *testing.T, mean, variance, noise float64, horizon int) spread {
	state := rollout.State{Spec: envs.Spec{Signals: []envs.Signal{{Name: "x"}}, Actions: []envs.Action{{Name: "u"}}}}
	change := gauss.NoisyFunc(func(x autodiff.Expr) (_, _ autodiff.Expr) {
		return x.Col(0).Sin().Sub(x.Col(0).Scale(0.9)), x.Graph().Row(noise).Broadcast(x.Col(0).Shape())
	})
	loop := rollout.Loop{
		State: state, Start: rollout.Marginals{{Mean: mean, Std: math.Sqrt(variance)}}, Horizon: horizon,
		Policy: gauss.Constant{Mean: []float64{0}}, Transition: state.Differences(change), Cost: gauss.Select{0},
	}
	got := noError(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		path := rollout.Particles{Count: min(40_000, rollout.MaxParticleSteps/horizon)}.Rollout(g, loop)
		return []autodiff.Expr{path.Means, path.Covs.Sqrt()}
	}))(t)
	return spread{append([]float64{mean}, got[0].Data...), append([]float64{math.Sqrt(variance)}, got[1].Data...)}
}
