package gauss_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

type referenceGP struct {
	X      [][]float64
	Y      []float64
	Kernel struct {
		Type         string
		Variance     float64
		Lengthscales []float64
	}
	NoiseVariance float64 `json:"noise_variance"`
}

func (m referenceGP) posterior(t *testing.T) *gpmodel.Posterior {
	se := kernel.NewSE(m.Kernel.Variance, m.Kernel.Lengthscales...)
	k := map[string]kernel.Kernel{"se": se, "matern52": kernel.Matern52(se)}[m.Kernel.Type]
	prior := gpmodel.GP{Outputs: []gpmodel.Output{gpmodel.NewOutput(k, m.NoiseVariance)}}
	return noError(prior.Condition(gpmodel.Data{X: autodiff.FromRows(m.X).Dense(), Y: mat.NewVecDense(len(m.Y), m.Y)}))(t)
}

// checkAs decodes a case into a C, and checks it.
func checkAs[C any](check func(t *testing.T, c C)) func(*testing.T, json.RawMessage) {
	return func(t *testing.T, text json.RawMessage) {
		var c C
		if err := json.Unmarshal(text, &c); err != nil {
			t.Fatal(err)
		}
		check(t, c)
	}
}

func TestReferenceUncertainInputs(t *testing.T) {
	reference.Each(t, "gaussian/uncertain_gp.json", func(t *testing.T, text json.RawMessage) {
		checkAs(func(t *testing.T, c struct{ Kind string }) {
			switch c.Kind {
			case "gp_predict":
				checkAs(checkPredictions)(t, text)
			case "rollout":
				checkAs(checkForecasts)(t, text)
			case "diagnostics":
				checkAs(checkDiagnostics)(t, text)
			default:
				checkAs(checkExpectations)(t, text)
			}
		})(t, text)
	})
}

type predicted struct {
	Mean, Variance float64
	CrossCov       []float64 `json:"cross_cov"`
}

func (want predicted) compare(t *testing.T, name string, got gauss.Prediction, tolerance float64) {
	t.Helper()
	reference.Near(t, name, []float64{got.Mean[0], got.Variance(0)}, []float64{want.Mean, want.Variance}, tolerance)
	if want.CrossCov != nil {
		reference.Near(t, name+": cross-covariance", got.CrossCov.RawMatrix().Data, want.CrossCov, tolerance)
	}
}

func withinShare(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	reference.Near(t, what+", as a share of the truth", []float64{got / want}, []float64{1}, share)
}

func checkPredictions(t *testing.T, c struct {
	Name    string
	Model   referenceGP
	Weights []float64
	Points  struct {
		X              [][]float64
		Mean, Variance []float64
	}
	Queries []struct {
		referenceInput
		Exact predicted
		Rules []struct {
			Rule    referenceRule
			Centred predicted
		}
		MonteCarlo *struct {
			Normals [][]float64
			Peer    predicted
		} `json:"monte_carlo"`
	}
}) {
	p := c.Model.posterior(t)
	reference.Near(t, "weights", p.Weights.Data, c.Weights, 1e-9)
	mean, variance, err := p.Predict(autodiff.FromRows(c.Points.X).Dense())
	reference.Near(t, "means", noError(mean, err)(t).RawMatrix().Data, c.Points.Mean, 1e-9)
	reference.Near(t, "variances", variance.RawMatrix().Data, c.Points.Variance, 1e-9)

	for _, q := range c.Queries {
		predict := func(in gauss.Integrator) gauss.Prediction { return noError(q.normal().Through(p, in))(t) }
		if c.Model.Kernel.Type == "se" {
			q.Exact.compare(t, "closed form", predict(nil), 1e-9)
		} else {
			q.Exact.compare(t, "trapezoid rule", predict(trapezoid(4001)), 1e-9)
			withinShare(t, "the default variance", predict(nil).Variance(0), q.Exact.Variance, 0.01)
		}
		for _, r := range q.Rules {
			if r.Rule.applies(len(q.InputMean)) {
				r.Centred.compare(t, r.Rule.String(), predict(r.Rule.integrator()), r.Rule.tolerance())
			}
		}
		if q.MonteCarlo != nil { // the tutorial's query
			q.MonteCarlo.Peer.compare(t, "particles", predict(gauss.Particles(autodiff.FromRows(q.MonteCarlo.Normals))), 1e-9)
			withinShare(t, "the variance by the default rule", predict(gauss.Auto{}).Variance(0), q.Exact.Variance, 0.01)
			withinShare(t, "the unscented variance", predict(gauss.Unscented{}).Variance(0), q.Exact.Variance, 0.2)
		}
	}
}

// trapezoid is an even grid in one dimension. Unlike Gauss-Hermite, it converges quickly on a Matérn posterior.
func trapezoid(points int) gauss.Table {
	rule, step := gauss.Table{Nodes: autodiff.Zeros(points, 1)}, 18/float64(points-1)
	for i := range points {
		z := float64(i)*step - 9
		rule.Nodes.Data[i], rule.Weights = z, append(rule.Weights, step*math.Exp(-z*z/2)/math.Sqrt(2*math.Pi))
	}
	return rule
}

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
		Rule    referenceRule
		Centred series
	}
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
	compare("closed form", nil, c.Exact.series, 1e-9)
	for _, r := range c.Rules {
		tolerance := r.Rule.tolerance()
		if r.Rule.Alpha == 0.001 {
			tolerance = 1e-5 // the cancellation compounds over the steps
		}
		compare(r.Rule.String(), r.Rule.integrator(), r.Centred, tolerance)
	}

	start := autodiff.NewVariable("start", autodiff.Row(c.Mean, c.Variance))
	objective := noError(autodiff.NewObjective([]*autodiff.Variable{start}, func(g *autodiff.Graph) autodiff.Expr {
		x := gauss.Gaussian{Mean: g.Var(start).Col(0), Cov: g.Var(start).Col(1)}
		path := x.Forecast(p, c.Horizon, nil, g.Row(c.ProcessVariance), nil)
		return path.Mean.Square().Add(path.Cov).Sum()
	}))(t)
	got := make([]float64, 3)
	got[0] = objective.Evaluate(objective.Point(), got[1:])
	reference.Near(t, "cost and gradient", got, []float64{c.Exact.Cost, c.Exact.ByMean, c.Exact.ByVariance}, 1e-9)
}

func checkExpectations(t *testing.T, c struct {
	referenceInput
	Kind          string
	Model         referenceGP
	Target        []float64
	Y, Exact      float64
	NoiseVariance float64 `json:"noise_variance"`
	WithVariance  float64 `json:"exact_with_gp_variance"`
	Rules         []struct {
		Rule referenceRule
		Peer float64
	}
}) {
	x, sine := c.normal(), gauss.Func(autodiff.Expr.Sin)
	miss := gauss.Func(func(y autodiff.Expr) autodiff.Expr { return y.Sub(y.Graph().Row(c.Target...)).Square() })
	expect := map[string]func(in gauss.Integrator) float64{
		"mean_expectation":     func(in gauss.Integrator) float64 { return noError(x.Expected(gauss.Func(cubic), in))(t)[0] },
		"gradient_expectation": func(in gauss.Integrator) float64 { return noError(x.ExpectedGradient(sine, in))(t).At(0, 0) },
		"cost_expectation": func(in gauss.Integrator) float64 {
			return noError(x.ExpectedCost(gauss.MeanOf(c.Model.posterior(t)), miss, in))(t)
		},
		"log_likelihood_expectation": func(in gauss.Integrator) float64 {
			return noError(x.ExpectedLogLikelihood(sine, []float64{c.Y}, []float64{c.NoiseVariance}, in))(t)
		},
	}[c.Kind]
	for _, r := range c.Rules {
		reference.Near(t, r.Rule.String(), []float64{expect(r.Rule.integrator())}, []float64{r.Peer}, r.Rule.tolerance())
	}
	reference.Near(t, "default", []float64{expect(nil)}, []float64{c.Exact}, 1e-9)
	switch c.Kind {
	case "gradient_expectation":
		withinShare(t, "the unscented gradient", expect(gauss.Unscented{}), c.Exact, 0.02)
	case "cost_expectation":
		got := noError(x.ExpectedCost(c.Model.posterior(t), miss, nil))(t)
		reference.Near(t, "with the model's variance", []float64{got}, []float64{c.WithVariance}, 1e-9)
	}
}

type diagnosed struct {
	Mean, Variance, Skewness, Kurtosis float64
	CrossCov                           float64 `json:"cross_cov"`
}

func checkDiagnostics(t *testing.T, c struct {
	Normals [][]float64
	Queries []struct {
		referenceInput
		Function    string
		Exact, Peer diagnosed
	}
}) {
	replay := gauss.Particles(autodiff.FromRows(c.Normals))
	replay.CovWeights = slices.Repeat([]float64{1 / float64(len(c.Normals)-1)}, len(c.Normals))
	for _, q := range c.Queries {
		f := map[string]gauss.Func{
			"mild":   func(x autodiff.Expr) autodiff.Expr { return x.Scale(0.5).Tanh() },
			"strong": func(x autodiff.Expr) autodiff.Expr { return x.Scale(3).Sin().Mul(x.Square().Neg().Exp()) },
		}[q.Function]
		for want, filter := range map[diagnosed]gauss.AssumedDensity{q.Peer: {Rule: replay}, q.Exact: {Rule: trapezoid(1001), Regularization: 1e-15}} {
			d := noError(q.normal().Diagnose(f, filter))(t)
			reference.Near(t, q.Function,
				[]float64{d.Mean[0], d.Variance(0), d.CrossCov.At(0, 0), d.Skewness[0], d.Kurtosis[0], d.MinEigenvalue, d.Condition},
				[]float64{want.Mean, want.Variance, want.CrossCov, want.Skewness, want.Kurtosis, want.Variance, 1}, 1e-9)
		}
	}
}
