package gauss_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/reference/gaussian"
	"github.com/gopilco/pilco/rollout/gauss"
)

type referenceGP struct {
	X             [][]float64
	Y             []float64
	Kernel        gaussian.Kernel
	NoiseVariance float64 `json:"noise_variance"`
}

func (m referenceGP) posterior(t *testing.T) *gpmodel.Posterior {
	k, _ := m.Kernel.Build(t)
	prior := gpmodel.GP{Outputs: []gpmodel.Output{gpmodel.NewOutput(k, m.NoiseVariance)}}
	return noError(prior.Condition(gpmodel.Data{X: autodiff.FromRows(m.X).Dense(), Y: mat.NewVecDense(len(m.Y), m.Y)}))(t)
}

func TestReferenceUncertainInputs(t *testing.T) {
	expectations := reference.As(checkExpectations)
	reference.ByKind(t, "gaussian/uncertain_gp.json", map[string]reference.Check{
		"gp_predict": reference.As(checkPredictions), "rollout": reference.As(checkForecasts), "diagnostics": reference.As(checkDiagnostics),
		"mean_expectation": expectations, "gradient_expectation": expectations,
		"cost_expectation": expectations, "log_likelihood_expectation": expectations,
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
	Model   referenceGP
	Weights []float64
	Points  struct {
		X              [][]float64
		Mean, Variance []float64
	}
	Queries []query
}) {
	p := c.Model.posterior(t)
	reference.Near(t, "weights", p.Weights.Data, c.Weights, 1e-9)
	mean, variance, err := p.Predict(autodiff.FromRows(c.Points.X).Dense())
	reference.Near(t, "means", noError(mean, err)(t).RawMatrix().Data, c.Points.Mean, 1e-9)
	reference.Near(t, "variances", variance.RawMatrix().Data, c.Points.Variance, 1e-9)

	for _, q := range c.Queries {
		q.checkExact(t, p)
		q.checkRules(t, p)
		if q.Psi != nil {
			q.checkPsi(t, c.Model)
		}
	}
}

// query is a Gaussian input to a process, with what is expected of it.
type query struct {
	referenceInput
	Exact struct {
		predicted
		OfMean float64 `json:"variance_of_mean"`
		Own    float64 `json:"mean_of_variance"`
	}
	Psi *struct {
		Psi0 float64
		Psi1 []float64
		Psi2 [][]float64
	} `json:"exact_psi"`
	Rules []struct {
		Rule          referenceRule
		Centred, Peer predicted
	}
	MonteCarlo *struct {
		Normals [][]float64
		Peer    predicted
		Printed *predicted
	} `json:"monte_carlo"`
}

func (q query) checkExact(t *testing.T, p *gpmodel.Posterior) {
	all := noError(q.normal().Through(p, exactly))(t)
	q.Exact.compare(t, "exact", all, 1e-9)
	// With nothing explained, the process's own variance is k(x, x) everywhere.
	wide := gpmodel.NewPosterior(p.Prior, p.Basis.Value)
	prior := noError(q.normal().Through(wide, exactly))(t).Variance(0)
	copy(wide.Weights.Data, p.Weights.Data)
	ofMean := noError(q.normal().Through(wide, exactly))(t).Variance(0) - prior
	reference.Near(t, "parts of the variance", []float64{ofMean, all.Variance(0) - ofMean}, []float64{q.Exact.OfMean, q.Exact.Own}, 1e-9)
}

func (q query) checkRules(t *testing.T, p *gpmodel.Posterior) {
	for _, r := range q.Rules {
		if !r.Rule.applies(len(q.InputMean)) {
			continue
		}
		got, err := q.normal().Through(p, r.Rule.integrator(t))
		if hasNegativeVariance([][]float64{{r.Centred.Variance}}) {
			if err == nil {
				t.Errorf("%v: a negative variance passed in silence", r.Rule)
			}
			continue
		}
		r.Centred.compare(t, r.Rule.String(), noError(got, err)(t), r.Rule.tolerance())
		if r.Rule.plain() {
			r.Peer.compare(t, r.Rule.String()+" in the Ψ form", got, r.Rule.tolerance())
		}
	}
	if q.MonteCarlo == nil {
		return
	}
	predict := func(in gauss.Integrator) gauss.Prediction { return noError(q.normal().Through(p, in))(t) }
	q.MonteCarlo.Peer.compare(t, "particles", predict(gauss.Particles(autodiff.FromRows(q.MonteCarlo.Normals))), 1e-9)
	if q.MonteCarlo.Printed != nil { // the tutorial's query
		withinShare(t, "the default variance", predict(nil).Variance(0), q.Exact.Variance, 0.01)
		withinShare(t, "the variance by the default rule", predict(gauss.Auto{}).Variance(0), q.Exact.Variance, 0.01)
		withinShare(t, "the unscented variance", predict(gauss.Unscented{}).Variance(0), q.Exact.Variance, 0.2)
	}
}

// checkPsi compares E[k(x, x)], E[k] and E[kᵀk], for the row k = k(x, X).
func (q query) checkPsi(t *testing.T, m referenceGP) {
	k, _ := m.Kernel.Build(t)
	var row gauss.Map = gauss.Func(func(x autodiff.Expr) autodiff.Expr { return k.Cov(x, x.Graph().Const(autodiff.FromRows(m.X))) })
	if m.Kernel.Type == "se" {
		row = bumps(m.X, m.Kernel.Variance, m.Kernel.Lengthscales)
	}
	got := noError(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		own := q.in(g).Through(gauss.Func(func(x autodiff.Expr) autodiff.Expr { return kernel.Variance(k, x) }), nil)
		y := q.in(g).Through(row, exactly)
		return []autodiff.Expr{own.Mean, y.Mean, y.Cov.Add(y.Mean.T().MatMul(y.Mean))}
	}))(t)
	reference.Near(t, "Ψ0", got[0].Data, []float64{q.Psi.Psi0}, 1e-9)
	reference.Near(t, "Ψ1", got[1].Data, q.Psi.Psi1, 1e-9)
	reference.Near(t, "Ψ2", got[2].Data, reference.Flat(q.Psi.Psi2), 1e-9)
}

// exactly takes a closed form, or else a rule fine enough to have converged.
var exactly = gauss.Exact{Fallback: converged{}}

type converged struct{}

func (converged) Integrate(f gauss.Map, x gauss.Gaussian) gauss.Moments {
	if x.Dim() == 1 {
		return trapezoid(10_001).Integrate(f, x)
	}
	return gauss.GaussHermite{Order: min(100, int(math.Pow(2e5, 1/float64(x.Dim()))))}.Integrate(f, x)
}

func TestDefaultRuleSuitsAMaternProcess(t *testing.T) {
	m := referenceGP{Kernel: gaussian.Kernel{Type: "matern52", Variance: 0.8, Lengthscales: []float64{0.9}}, NoiseVariance: 0.01}
	for _, x := range gpmodel.Grid(-3, 3, 20).Data {
		m.X, m.Y = append(m.X, []float64{x}), append(m.Y, math.Sin(2*x))
	}
	for _, x := range []gauss.Normal{gauss.Scalar(0.6, 0.02), gauss.Scalar(-1, 0.4)} {
		got, want := noError(x.Through(m.posterior(t), nil))(t), noError(x.Through(m.posterior(t), exactly))(t)
		withinShare(t, "the variance", got.Variance(0), want.Variance(0), 0.01)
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

func checkExpectations(t *testing.T, c struct {
	referenceInput
	Kind          string
	Model         referenceGP
	Target        []float64
	Y, Exact      float64
	NoiseVariance float64 `json:"noise_variance"`
	WithVariance  float64 `json:"exact_with_gp_variance"`
	Rules         []struct {
		Rule    referenceRule
		Peer    float64
		Printed *float64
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
	tutorial := false
	for _, r := range c.Rules {
		if tutorial = tutorial || r.Printed != nil; r.Rule.applies(len(c.InputMean)) {
			reference.Near(t, r.Rule.String(), []float64{expect(r.Rule.integrator(t))}, []float64{r.Peer}, r.Rule.tolerance())
		}
	}
	reference.Near(t, "exact", []float64{expect(exactly)}, []float64{c.Exact}, 1e-9)
	if tutorial {
		reference.Near(t, "default", []float64{expect(nil)}, []float64{c.Exact}, 1e-9)
	}
	switch {
	case c.Kind == "gradient_expectation" && tutorial:
		withinShare(t, "the unscented gradient", expect(gauss.Unscented{}), c.Exact, 0.02)
	case c.Kind == "cost_expectation":
		got := noError(x.ExpectedCost(c.Model.posterior(t), miss, exactly))(t)
		reference.Near(t, "with the model's variance", []float64{got}, []float64{c.WithVariance}, 1e-9)
	}
}

type diagnosed struct {
	Mean, Variance, Skewness, Kurtosis float64
	CrossCov                           float64 `json:"cross_cov"`
}

func checkDiagnostics(t *testing.T, c struct {
	Normals        [][]float64
	Regularization float64
	Adaptive       bool
	Queries        []struct {
		referenceInput
		Function    string
		Exact, Peer diagnosed
	}
}) {
	const none = 1e-15 // a regularization of zero means the default
	replay := gauss.Particles(autodiff.FromRows(c.Normals))
	replay.CovWeights = slices.Repeat([]float64{1 / float64(len(c.Normals)-1)}, len(c.Normals))
	for _, q := range c.Queries {
		f := reference.Pick(t, q.Function, map[string]gauss.Func{
			"mild":   func(x autodiff.Expr) autodiff.Expr { return x.Scale(0.5).Tanh() },
			"strong": func(x autodiff.Expr) autodiff.Expr { return x.Scale(3).Sin().Mul(x.Square().Neg().Exp()) },
		})
		for want, filter := range map[diagnosed]gauss.AssumedDensity{
			q.Peer:  {Rule: replay, Regularization: cmp.Or(c.Regularization, none), Absolute: !c.Adaptive},
			q.Exact: {Rule: trapezoid(1001), Regularization: none},
		} {
			d := noError(q.normal().Diagnose(f, filter))(t)
			reference.Near(t, q.Function,
				[]float64{d.Mean[0], d.Variance(0), d.CrossCov.At(0, 0), d.Skewness[0], d.Kurtosis[0], d.MinEigenvalue, d.Condition},
				[]float64{want.Mean, want.Variance, want.CrossCov, want.Skewness, want.Kurtosis, want.Variance, 1}, 1e-9)
		}
	}
}
