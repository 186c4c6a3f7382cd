// Package toolbox builds the product's types from the parts that the PILCO toolbox's reference cases share.
package toolbox

import (
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
)

// MomentsCase is a Gaussian input with the expected moments of some function of it.
type MomentsCase struct {
	InputMean       []float64   `json:"input_mean"`
	InputCovariance [][]float64 `json:"input_covariance"`
	Expected        struct {
		Mean       []float64
		Covariance [][]float64
		Cross      [][]float64 `json:"input_output_covariance"`
	}
}

// Check compares the exact moments of f with the expected ones.
func (c MomentsCase) Check(t *testing.T, f gauss.Map, tolerance float64) {
	t.Helper()
	got, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		x := gauss.Gaussian{Mean: g.Row(c.InputMean...), Cov: g.Const(autodiff.FromRows(c.InputCovariance))}
		y := gauss.Exact{}.Integrate(f, x)
		return []autodiff.Expr{y.Mean, y.Cov, x.Cov.MatMul(y.Slope)}
	})
	if err != nil {
		t.Fatal(err)
	}
	reference.Near(t, "mean", got[0].Data, c.Expected.Mean, tolerance)
	reference.Near(t, "covariance", got[1].Data, reference.Flat(c.Expected.Covariance), tolerance)
	reference.Near(t, "input-output covariance", got[2].Data, reference.Flat(c.Expected.Cross), tolerance)
}

// Model is a GP with its data, or an RBF network with its centres.
type Model struct {
	Inputs, Centers, Targets, Lengthscales [][]float64

	SignalVariance []float64 `json:"signal_variance"`
	NoiseVariance  []float64 `json:"noise_variance"`
	OutputJitter   float64   `json:"output_jitter"`

	Inducing       [][]float64 `json:"inducing_inputs"`
	InducingJitter float64     `json:"inducing_jitter"`
}

// Prior returns the zero-mean process.
func (m Model) Prior() *gpmodel.GP {
	var prior gpmodel.GP
	for a, lengthscales := range m.Lengthscales {
		prior.Outputs = append(prior.Outputs, gpmodel.NewOutput(kernel.NewSE(m.SignalVariance[a], lengthscales...), m.NoiseVariance[a]))
	}
	return &prior
}

// Data returns the inputs, or else the centres, with the targets.
func (m Model) Data() gpmodel.Data {
	return gpmodel.Data{X: autodiff.FromRows(append(m.Inputs, m.Centers...)).Dense(), Y: autodiff.FromRows(m.Targets).Dense()}
}

// Posterior returns the exact posterior.
func (m Model) Posterior(t *testing.T) *gpmodel.Posterior {
	t.Helper()
	posterior, err := m.Prior().Condition(m.Data())
	if err != nil {
		t.Fatal(err)
	}
	return posterior
}

// FITC returns the sparse process on the inducing inputs.
func (m Model) FITC() gpmodel.FITC {
	return gpmodel.FITC{Prior: m.Prior(), Basis: autodiff.NewVariable("basis", autodiff.FromRows(m.Inducing)), Jitter: m.InducingJitter}
}

// Jittered adds the toolbox's constant variance to each output of a network.
func (m Model) Jittered(network gauss.Map) gauss.Map {
	outputs := len(m.Lengthscales)
	jitter := gauss.Constant{Mean: make([]float64, outputs), Variance: make([]float64, outputs)}
	floats.AddConst(m.OutputJitter, jitter.Variance)
	return gauss.Sum{network, jitter}
}

// Policy is a linear or an RBF policy, squashed if it has limits.
type Policy struct {
	Model
	Weights   [][]float64
	Bias      []float64
	MaxAction []float64 `json:"max_action"`
}

// Build returns the policy as a map, and its variables.
func (p Policy) Build() (gauss.Map, []*autodiff.Variable) {
	variable := func(name string, rows ...[]float64) *autodiff.Variable {
		return autodiff.NewVariable(name, autodiff.FromRows(rows))
	}
	var inner policy.Policy = policy.Linear{Weights: variable("weights", p.Weights...), Bias: variable("bias", p.Bias)}
	chain := gauss.Chain{inner}
	if p.Weights == nil {
		logs := kernel.Logs("log_lengthscales", reference.Flat(p.Lengthscales)...)
		logs.Shape = autodiff.FromRows(p.Lengthscales).Shape
		inner = policy.RBF{Centers: variable("centers", p.Centers...), Targets: variable("targets", p.Targets...), LogLengthscales: logs}
		chain = gauss.Chain{p.Jittered(inner)}
	}
	if p.MaxAction != nil {
		chain = append(chain, Squash(p.MaxAction))
	}
	return chain, inner.Variables()
}

// Squash returns the squash into ± the given limits.
func Squash(limits []float64) policy.Squash {
	return policy.Squash{Lower: floats.ScaleTo(make([]float64, len(limits)), -1, limits), Upper: limits}
}
