package bench

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/rollout/gauss"
)

// sineProcess returns the posterior of sin(Σx/√d) + 0.1x₁ on n noisy points, with one lengthscale for all inputs.
func sineProcess(b *testing.B, n, inputs int, lengthscale float64) *gpmodel.Posterior {
	random, x, y := rand.New(rand.NewPCG(1, 2)), mat.NewDense(n, inputs, nil), mat.NewDense(n, 1, nil)
	x.Apply(func(int, int, float64) float64 { return 6*random.Float64() - 3 }, x)
	y.Apply(func(i, _ int, _ float64) float64 {
		return math.Sin(mat.Sum(x.RowView(i))/math.Sqrt(float64(inputs))) + 0.1*x.At(i, 0) + 0.1*random.NormFloat64()
	}, y)
	lengthscales := make([]float64, inputs)
	for i := range lengthscales {
		lengthscales[i] = lengthscale
	}
	prior := gpmodel.GP{Outputs: []gpmodel.Output{gpmodel.NewOutput(kernel.NewSE(1, lengthscales...), 0.01)}}
	return must(prior.Condition(gpmodel.Data{X: x, Y: y}))(b)
}

// BenchmarkUncertain times one prediction at a Gaussian input, for 300 points with 6 inputs. It also reports errors
// against the closed form, as root mean squares over 50 inputs whose standard deviations are about a quarter of the
// lengthscale: that of the mean as a percentage of the true standard deviation, and that of the variance of itself.
func BenchmarkUncertain(b *testing.B) {
	const inputs, queries, lengthscale = 6, 50, 2.5
	posterior := sineProcess(b, 300, inputs, lengthscale)
	mean, cov := autodiff.NewVariable("mean", autodiff.Zeros(1, inputs)), autodiff.NewVariable("cov", autodiff.Zeros(inputs, inputs))
	compile := func(b *testing.B, in gauss.Integrator) *autodiff.Program {
		return must(autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
			y := in.Integrate(posterior, gauss.Gaussian{Mean: g.Var(mean), Cov: g.Var(cov)})
			return []autodiff.Expr{y.Mean, y.Cov, y.Slope}
		}))(b)
	}
	for _, c := range []struct {
		name       string
		integrator gauss.Integrator
	}{
		{"exact", gauss.Exact{}},
		{"taylor1", gauss.Taylor{}},
		{"taylor2", gauss.Taylor{Order: 2}},
		{"unscented", gauss.Unscented{}},
		{"cubature3", gauss.Cubature{}},
		{"cubature5", gauss.Cubature{Degree: 5}},
		{"hermite3", gauss.GaussHermite{Order: 3}},
		{"hermite5", gauss.GaussHermite{Order: 5}},
		{"montecarlo100", gauss.MonteCarlo{Samples: 100}},
		{"montecarlo1000", gauss.MonteCarlo{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			truth, program := compile(b, gauss.Exact{}), compile(b, c.integrator)
			random, factor := rand.New(rand.NewPCG(3, 4)), mat.NewDense(inputs, inputs, nil)
			var meanError, varianceError float64
			for range queries {
				for i := range mean.Data {
					mean.Data[i] = random.NormFloat64()
				}
				factor.Apply(func(int, int, float64) float64 { return lengthscale / 4 * random.NormFloat64() / math.Sqrt(inputs) }, factor)
				cov.Dense().Mul(factor.T(), factor)
				truth.Run()
				program.Run()
				miss := func(i int) float64 { return program.Outputs[i].Data[0] - truth.Outputs[i].Data[0] }
				variance := truth.Outputs[1].Data[0]
				meanError, varianceError = math.Hypot(meanError, miss(0)/math.Sqrt(variance)), math.Hypot(varianceError, miss(1)/variance)
			}
			for b.Loop() {
				program.Run()
			}
			b.ReportMetric(100*meanError/math.Sqrt(queries), "%mean-error")
			b.ReportMetric(100*varianceError/math.Sqrt(queries), "%variance-error")
		})
	}
}

// BenchmarkForecast times 15 steps through a model of 80 points in one dimension, with the gradient of
// Σ E[x²] for the start's mean and variance.
func BenchmarkForecast(b *testing.B) {
	posterior, start := sineProcess(b, 80, 1, 1), autodiff.NewVariable("start", autodiff.Row(0.5, 0.01))
	for i, in := range []gauss.Integrator{gauss.Unscented{}, gauss.Exact{}} {
		b.Run([]string{"unscented", "exact"}[i], func(b *testing.B) {
			objective := must(autodiff.NewObjective([]*autodiff.Variable{start}, func(g *autodiff.Graph) autodiff.Expr {
				path := gauss.Gaussian{Mean: g.Var(start).Col(0), Cov: g.Var(start).Col(1)}.Forecast(posterior, 15, nil, g.Row(0.01), in)
				return path.Mean.Square().Add(path.Cov).Sum()
			}))(b)
			if err := objective.Trace(); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				objective.Run()
			}
		})
	}
}
