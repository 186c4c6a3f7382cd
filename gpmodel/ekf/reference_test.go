package ekf_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
)

const tolerance = 1e-8

func TestReferenceRecursiveGP(t *testing.T) {
	reference.ByKind(t, "gaussian/rgp.json", map[string]reference.Check{
		"single": reference.As(checkSingle), "multi": reference.As(checkMulti),
		"tuning": reference.As(checkTuning), "friction_tutorial": reference.As(checkFriction),
	})
}

func near(t *testing.T, what string, got float64, want, tolerance float64) {
	t.Helper()
	reference.Near(t, what, []float64{got}, []float64{want}, tolerance)
}

type passCase struct {
	Inputs             [][]float64
	StepLogLikelihoods []float64 `json:"step_log_likelihoods"`
	LogLikelihood      float64   `json:"log_likelihood"`
	Checkpoints        []struct {
		Updates    int
		State      []float64
		Covariance [][]float64
	}
}

// check runs the filter over the data, and the model's scan too.
func (c passCase) check(t *testing.T, m ekf.Model, measured *mat.Dense) *ekf.Filter {
	f, steps := must(ekf.New(m)), make([]float64, len(c.Inputs))
	stored := []ekf.Estimate{f.Estimate()}
	for k, u := range c.Inputs {
		steps[k] = must(f.Update(u, measured.RawRowView(k))).LogLikelihood
		stored = append(stored, f.Estimate())
	}
	reference.Near(t, "log-likelihoods", steps, c.StepLogLikelihoods, tolerance)
	near(t, "log-likelihood", floats.Sum(steps), c.LogLikelihood, tolerance)
	for _, want := range c.Checkpoints {
		e := stored[want.Updates]
		reference.Near(t, "state", must(e.State(ekf.All)), want.State, tolerance)
		reference.Near(t, "covariance", entries(must(e.Covariance(ekf.All))), reference.Flat(want.Covariance), tolerance)
	}
	scanned := must(autodiff.Evaluate(func(g *autodiff.Graph) []expr { return []expr{scan(g, m, dense(c.Inputs), measured)} }))
	reference.Near(t, "scanned log-likelihoods", scanned[0].Data, c.StepLogLikelihoods, tolerance)
	return f
}

func scan(g *autodiff.Graph, m ekf.Model, inputs, measured mat.Matrix) expr {
	_, logLikelihoods := m.Scan(g.Const(autodiff.FromMatrix(inputs)), g.Const(autodiff.FromMatrix(measured)))
	return logLikelihoods
}

type jointCase struct {
	Mean []float64
	Cov  [][]float64
}

func (c jointCase) check(t *testing.T, e ekf.Estimate, name string, points [][]float64) {
	mean, cov, err := must(gpmodel.BeliefOf(e, name)).PredictJoint(dense(points))
	succeed(t, err)
	reference.Near(t, "posterior mean", mean, c.Mean, tolerance)
	reference.Near(t, "posterior covariance", entries(cov), reference.Flat(c.Cov), tolerance)
}

func checkSingle(t *testing.T, c struct {
	passCase
	RGP       gpCase
	SigmaN    float64 `json:"sigma_n"`
	Outputs   []float64
	Queries   [][]float64
	PriorMean []float64                          `json:"prior_mean"`
	Mean      []float64                          `json:"measurement_gp"`
	Residual  []float64                          `json:"uncertainty_gp"`
	Joint     jointCase                          `json:"predict_gp"`
	Full      *jointCase                         `json:"full_gp"`
	Measured  struct{ Mean, Variance []float64 } `json:"predict_kf"`
	Gradient  *struct {
		Variance     float64   `json:"log_variance"`
		Lengthscales []float64 `json:"log_lengthscales"`
		Noise        float64   `json:"log_noise_variance"`
	} `json:"log_likelihood_gradient"`
}) {
	p, terms := c.RGP.build(t)
	noise := kernel.Logs("noise", c.SigmaN)
	f := c.check(t, p.Model(noise), column(c.Outputs))
	c.Joint.check(t, f.Estimate(), gpmodel.RecursiveComponent, c.Queries)
	if c.Full != nil {
		c.Full.check(t, f.Estimate(), gpmodel.RecursiveComponent, c.Queries)
	}
	given := must(autodiff.Evaluate(func(g *autodiff.Graph) []expr {
		mean, residual := p.Given(p.Whiten(g.Row(must(f.State(ekf.All))...))).At(g.Const(autodiff.FromRows(c.Queries)))
		return []expr{mean, residual}
	}))
	reference.Near(t, "interpolated mean", given[0].Data, c.Mean, tolerance)
	reference.Near(t, "residual variance", given[1].Data, c.Residual, tolerance)
	for i, u := range c.Queries {
		measured := must(f.Predict(u))
		near(t, "measurement mean", measured.Mean[0], c.Measured.Mean[i], tolerance)
		near(t, "measurement variance", measured.Cov.At(0, 0), c.Measured.Variance[i], tolerance)
	}
	if want := c.Gradient; want != nil {
		_, got := likelihoodAndGradient(p, terms[0], noise, c.Inputs, c.Outputs)
		reference.Near(t, "gradient", got, slices.Concat([]float64{want.Variance}, want.Lengthscales, []float64{want.Noise}), 1e-6)
	}
	succeed(t, f.Reset(ekf.All))
	reference.Near(t, "prior mean", must(f.State(ekf.All)), c.PriorMean, tolerance)
}

// likelihoodAndGradient differentiates for the logarithms of the variance, the lengthscales and the noise variance.
func likelihoodAndGradient(p gpmodel.RecursiveGP, k kernel.SE, noise *autodiff.Variable, x [][]float64, y []float64) (float64, []float64) {
	out := must(autodiff.Evaluate(func(g *autodiff.Graph) []expr {
		value, d := autodiff.ValueAndGrad(scan(g, p.Model(noise), dense(x), column(y)).Sum(), g.Var(k.LogStd), g.Var(k.LogLengthscales), g.Var(noise))
		return []expr{value, autodiff.Concat(autodiff.Cols, d[0].Scale(0.5), d[1], d[2].Scale(0.5))}
	}))
	return out[0].Data[0], out[1].Data
}

func checkMulti(t *testing.T, c struct {
	passCase
	systemCase
	Outputs [][]float64
	Joints  []struct {
		jointCase
		ID      string
		Queries [][]float64
	} `json:"predict_gp"`
	Measured []struct {
		Input, Mean   []float64
		Cov, Jacobian [][]float64
	} `json:"predict_kf"`
}) {
	f := c.check(t, c.build(t), dense(c.Outputs))
	for _, want := range c.Joints {
		want.check(t, f.Estimate(), want.ID, want.Queries)
	}
	for _, want := range c.Measured {
		got := must(f.Predict(want.Input))
		reference.Near(t, "measurement mean", got.Mean, want.Mean, tolerance)
		reference.Near(t, "innovation covariance", entries(got.Cov), reference.Flat(want.Cov), tolerance)
		reference.Near(t, "Jacobian", entries(got.Jacobian), reference.Flat(want.Jacobian), tolerance)
	}
}

type tuningPoint struct {
	Variance, Lengthscale float64
	NoiseVariance         float64 `json:"noise_variance"`
	LogLikelihood         float64 `json:"log_likelihood"`
	Gradient              []float64
}

func checkTuning(t *testing.T, c struct {
	Basis, Inputs  [][]float64
	Jitter         float64
	Outputs        []float64
	Start, Optimum tuningPoint
	Printed        *tuningPoint
}) {
	var k kernel.SE
	var p gpmodel.RecursiveGP
	var noise *autodiff.Variable
	for _, at := range []tuningPoint{c.Optimum, c.Start} {
		k, noise = kernel.NewSE(at.Variance, at.Lengthscale), kernel.Logs("noise", math.Sqrt(at.NoiseVariance))
		p = gpmodel.RecursiveGP{Kernel: k, Basis: autodiff.FromRows(c.Basis), Jitter: c.Jitter}
		value, gradient := likelihoodAndGradient(p, k, noise, c.Inputs, c.Outputs)
		near(t, "log-likelihood", value, at.LogLikelihood, tolerance)
		reference.Near(t, "gradient", gradient, at.Gradient, 1e-6)
	}
	best := must(p.Model(noise).Tune(t.Context(), dense(c.Inputs), column(c.Outputs), k.LogStd, k.LogLengthscales, noise))
	near(t, "tuned log-likelihood", best, c.Optimum.LogLikelihood, tolerance)
	for within, want := range map[float64]*tuningPoint{1e-5: &c.Optimum, 5e-4: c.Printed} {
		if want == nil {
			continue
		}
		near(t, "tuned variance, as a ratio", math.Exp(2*k.LogStd.Data[0])/want.Variance, 1, within)
		near(t, "tuned lengthscale, as a ratio", math.Exp(k.LogLengthscales.Data[0])/want.Lengthscale, 1, within)
		near(t, "tuned noise variance, as a ratio", math.Exp(2*noise.Data[0])/want.NoiseVariance, 1, within)
	}
}

type frictionScores struct {
	Min            float64 `json:"velocity_min"`
	Max            float64 `json:"velocity_max"`
	RMSE, Coverage float64
	Hybrid         float64 `json:"hybrid_rmse"`
	NoFriction     float64 `json:"no_friction_rmse"`
}

func checkFriction(t *testing.T, c struct {
	systemCase
	Outputs, State []float64
	LogLikelihood  float64   `json:"log_likelihood"`
	Diagonal       []float64 `json:"covariance_diagonal"`
	Results        frictionScores
	Printed        *frictionScores
}) {
	f, sum := must(ekf.New(c.build(t))), 0.0
	for k, v := range c.Outputs {
		sum += must(f.Update([]float64{force(k)}, []float64{v})).LogLikelihood
	}
	near(t, "log-likelihood", sum, c.LogLikelihood, tolerance)
	reference.Near(t, "state", must(f.State(ekf.All)), c.State, tolerance)
	reference.Near(t, "variances", diagonalOf(must(f.Covariance(ekf.All))), c.Diagonal, tolerance)

	belief, truth, seen := must(gpmodel.BeliefOf(f.Estimate(), "friction")), simulate(trueFriction, 10), len(c.Outputs)
	got := frictionScores{Min: slices.Min(truth[:seen]), Max: slices.Max(truth[:seen])}
	curve := must(autodiff.Evaluate(func(g *autodiff.Graph) []expr {
		v := g.Const(gpmodel.Grid(got.Min, got.Max, 200))
		mean, variance := belief.At(v)
		squares := mean.Sub(trueFriction(v)).Square()
		return []expr{squares.Mean().Sqrt(), variance.Scale(4).Sub(squares).Positive().Mean()}
	}))
	heldOut := func(friction func(v expr) expr) float64 {
		return floats.Distance(simulate(friction, 10)[seen:], truth[seen:], 2) / math.Sqrt(float64(len(truth)-seen))
	}
	got.RMSE, got.Coverage = curve[0].Data[0], curve[1].Data[0]
	got.Hybrid = heldOut(func(v expr) expr { mean, _ := belief.At(v); return mean })
	got.NoFriction = heldOut(func(v expr) expr { return v.Scale(0) })
	for _, want := range []*frictionScores{&c.Results, cmp.Or(c.Printed, &c.Results)} {
		near(t, "least velocity", got.Min, want.Min, tolerance)
		near(t, "greatest velocity", got.Max, want.Max, tolerance)
		near(t, "error of the curve", got.RMSE, want.RMSE, tolerance)
		near(t, "coverage", got.Coverage, want.Coverage, tolerance)
		near(t, "error with the learned friction", got.Hybrid, want.Hybrid, tolerance)
		near(t, "error with no friction", got.NoFriction, want.NoFriction, tolerance)
	}
}

func diagonalOf(m mat.Symmetric) (diagonal []float64) {
	for i := range m.SymmetricDim() {
		diagonal = append(diagonal, m.At(i, i))
	}
	return diagonal
}

// simulate returns the velocity at each millisecond of 6 s.
func simulate(friction func(v expr) expr, substeps int) []float64 {
	forces := make([]float64, 6001)
	for k := range forces {
		forces[k] = force(k)
	}
	return must(autodiff.Evaluate(func(g *autodiff.Graph) []expr {
		_, velocities := autodiff.Scan(len(forces), []expr{g.Row(0)}, []expr{g.Row(forces...).T().Unstack()}, func(state, u []expr) (next, emit []expr) {
			v := state[0]
			for range substeps {
				v = rungeKutta(v, 1e-3/float64(substeps), func(v expr) expr { return u[0].Sub(friction(v)) })
			}
			return []expr{v}, state
		})
		return velocities
	}))[0].Data
}
