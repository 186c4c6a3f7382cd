package mechanics_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestGradients(t *testing.T) {
	for name, plant := range map[string]*envs.ODE{"coupled": builtIn("cartpole", nil), "no angle": must(envs.NewODE(cart(0.01), spring))} {
		model := randomTrials(t, plant, 1, 1, 40).fit(t)
		x := autodiff.NewVariable("x", autodiff.FromMatrix(randomTrials(t, plant, 2, 1, 3).inputs))
		for part, f := range map[string]func(x autodiff.Expr) autodiff.Expr{
			"mean":            gauss.MeanOf(model),
			"expected":        gauss.Expected(model),
			"variance":        func(x autodiff.Expr) autodiff.Expr { _, variance := model.At(x); return variance },
			"sensed":          func(x autodiff.Expr) autodiff.Expr { changes, _ := model.Sensed(x); return changes },
			"sensed variance": func(x autodiff.Expr) autodiff.Expr { _, variances := model.Sensed(x); return variances.Log() },
			"samples": func(x autodiff.Expr) autodiff.Expr {
				return gauss.MeanOf(model.Sample(gauss.NewDraws(x.Graph(), 1), x.Rows()))(x)
			},
		} {
			t.Run(name+" "+part, func(t *testing.T) {
				gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return f(g.Var(x)) }, x)
			})
		}
	}
}

func TestTheMeanAndTheVarianceAreThoseOfTheSamples(t *testing.T) {
	const samples = 4000
	plant := builtIn("cartpole", nil)
	model, test := randomTrials(t, plant, 1, 1, 40).fit(t), randomTrials(t, nearTheTop(plant), 2, 3, 1)
	means, stds := test.predict(model)
	values := must(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		x := g.Const(autodiff.FromMatrix(test.inputs))
		drawn, _ := model.Sample(gauss.NewDraws(g, 1), x.Rows()*samples).At(x.Repeated(samples))
		return []autodiff.Expr{drawn, gauss.Expected(model)(x)}
	}))
	reference.Near(t, "the mean function", values[1].Data, means.Data, 1e-13)
	for k, want := range stds.Data {
		point, signal := k/stds.Cols, k%stds.Cols
		mean, std := stat.MeanStdDev(mat.Col(nil, signal, values[0].Dense())[point*samples:][:samples], nil)
		if !(math.Abs(mean-means.Data[k]) < 0.1*want && math.Abs(std-want) < 0.06*want) { // five standard errors
			t.Errorf("signal %d at point %d: the samples give %v ± %v, and the model %v ± %v", signal, point, mean, std, means.Data[k], want)
		}
	}
}

func TestSensedGivesTheErrorsOfNoisyReadings(t *testing.T) {
	const samples = 4000
	plant, random := builtIn("cartpole", nil), rand.New(rand.NewPCG(1, 2))
	spec := plant.Spec()
	for i, std := range []float64{0.02, 0.002, 0.005, 0.01} { // unlike, so that the angle's noise shows in the rates
		spec.Signals[i].NoiseStd = std
	}
	plant = must(plant.Redeclare(spec))
	model, points := randomTrials(t, plant, 1, 1, 40).fit(t), randomTrials(t, plant, 2, 1, 3).inputs
	noise := func(cols int) autodiff.Value {
		v := autodiff.Zeros(3*samples, cols)
		for row := range v.Rows {
			for i, signal := range spec.Signals {
				v.Data[row*cols+i] = signal.NoiseStd * random.NormFloat64()
			}
		}
		return v
	}
	values := must(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		x, change := g.Const(autodiff.FromMatrix(points)), gauss.Expected(model)
		changes, variances := model.Sensed(x)
		before, after := g.Const(noise(5)), g.Const(noise(4))
		measured := change(x).Repeated(samples).Add(after).Sub(before.Slice(autodiff.Cols, 0, 4))
		return []autodiff.Expr{changes, change(x), variances.Sqrt(), measured.Sub(change(x.Repeated(samples).Add(before)))}
	}))
	reference.Near(t, "changes", values[0].Data, values[1].Data, 1e-13)
	for k, want := range values[2].Data {
		point, signal := k/4, k%4
		if std := stat.StdDev(mat.Col(nil, signal, values[3].Dense())[point*samples:][:samples], nil); !(math.Abs(std-want) < 0.06*want) { // five standard errors
			t.Errorf("signal %d at point %d: the errors have the deviation %v, and not %v", signal, point, std, want)
		}
	}
}

func TestPredictionsAreFiniteFarFromTheData(t *testing.T) {
	model := randomTrials(t, builtIn("double-pendulum", nil), 1, 1, 8).fit(t)
	far := record{inputs: mat.NewDense(2, 6, []float64{1e3, -1e3, 1, 2, 50, -50, 1e8, 1e8, -1e8, 1e8, 1e8, 1e8})}
	means, stds := far.predict(model)
	if sum := floats.Sum(means.Data) + floats.Sum(stds.Data); math.IsNaN(sum - sum) {
		t.Errorf("it predicts %v ± %v", means.Data, stds.Data)
	}
}
