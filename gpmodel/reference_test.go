package gpmodel_test

import (
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/reference/toolbox"
	"github.com/gopilco/pilco/rollout/gauss"
)

func TestReferenceMoments(t *testing.T) {
	type momentsCase struct {
		toolbox.MomentsCase
		Kind  string
		Model toolbox.Model
	}
	reference.Each(t, "toolbox/gp_moments.json", func(t *testing.T, c momentsCase) {
		m := c.Model
		build := reference.Pick(t, c.Kind, map[string]func() gauss.Map{
			"exact": func() gauss.Map { return m.Posterior(t) },
			"fitc":  func() gauss.Map { return surely(m.FITC().Condition(t.Context(), m.Data())) },
			"rbf":   func() gauss.Map { return m.Jittered(network(t, m)) },
		})
		c.Check(t, build(), 1e-9)
	})
}

// network returns the mean of the model's posterior, as a plain function with a closed form.
func network(t *testing.T, m toolbox.Model) gauss.Map {
	p := m.Posterior(t)
	return gauss.Lazy(func(g *autodiff.Graph) gauss.Map {
		return gauss.Expansion{
			Centers: g.Var(p.Basis), Weights: g.Var(p.Weights),
			Lengthscales: g.Const(autodiff.FromRows(m.Lengthscales)).Unstack(),
			LogVariance:  g.Row(m.SignalVariance...).Log().T().Unstack(),
		}
	})
}

type likelihoodCase struct {
	Model    toolbox.Model
	Expected struct {
		Value        []float64   `json:"negative_log_likelihood"`
		Lengthscales [][]float64 `json:"gradient_log_lengthscales"`
		Signal       []float64   `json:"gradient_log_signal_std"`
		Noise        []float64   `json:"gradient_log_noise_std"`
		Inducing     [][]float64 `json:"gradient_inducing_inputs"`
	}
}

func TestReferenceLikelihood(t *testing.T) {
	reference.ByKind(t, "toolbox/gp_likelihood.json", map[string]reference.Check{
		"exact": reference.As(checkExactLikelihood), "fitc": reference.As(checkSparseLikelihood),
	})
}

func checkExactLikelihood(t *testing.T, c likelihoodCase) {
	var got [4][]float64
	for a, output := range c.Model.Prior().Outputs {
		k := output.Kernel.(kernel.SE)
		objective := surely(autodiff.NewObjective([]*autodiff.Variable{k.LogLengthscales, k.LogStd, output.LogNoiseStd},
			func(g *autodiff.Graph) autodiff.Expr {
				return output.NegLogLikelihood(g.Const(autodiff.FromRows(c.Model.Inputs)), g.Const(autodiff.FromRows(c.Model.Targets)).Col(a))
			}))
		objective.Run()
		for i := range got {
			got[i] = append(got[i], objective.Outputs[i].Data...)
		}
	}
	reference.Near(t, "value", got[0], c.Expected.Value, 1e-8)
	reference.Near(t, "lengthscales", got[1], reference.Flat(c.Expected.Lengthscales), 1e-8)
	reference.Near(t, "signal", got[2], c.Expected.Signal, 1e-8)
	reference.Near(t, "noise", got[3], c.Expected.Noise, 1e-8)
}

func checkSparseLikelihood(t *testing.T, c likelihoodCase) {
	f := c.Model.FITC()
	got := surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		each := fitcLikelihoods(g, f, c.Model.Data())
		_, gradients := autodiff.ValueAndGrad(each.Sum(), g.Var(f.Basis))
		return []autodiff.Expr{each, gradients[0]}
	}))
	reference.Near(t, "value", got[0].Data, c.Expected.Value, 1e-8)
	reference.Near(t, "inducing inputs", got[1].Data, reference.Flat(c.Expected.Inducing), 1e-8)
}
