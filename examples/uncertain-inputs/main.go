// Uncertain-inputs shows Gaussian processes at uncertain inputs: one prediction by several integrators, a forecast
// over many steps, expectations and diagnostics. It follows the tutorial of J. Emmanuel Johnson's gaussx, on data
// of its own.
//
//	go run ./examples/uncertain-inputs -out runs/uncertain-inputs
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/examples/internal/figure"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/rollout/gauss"
)

func main() {
	out := flag.String("out", filepath.Join("runs", "uncertain-inputs"), "the folder for the plots")
	flag.Parse()
	if err := run(os.Stdout, *out); err != nil {
		log.Fatal(err)
	}
}

// tutorial holds what its parts share.
type tutorial struct {
	text     io.Writer
	folder   string
	random   *rand.Rand
	dynamics *gpmodel.Posterior
}

func run(text io.Writer, folder string) error {
	t := &tutorial{text: text, folder: folder, random: rand.New(rand.NewPCG(1, 2))}
	for _, part := range []func() error{t.predict, t.forecast, t.expect, t.diagnose} {
		if err := part(); err != nil {
			return err
		}
	}
	t.printf("\nThe plots are posterior.png and forecast.png in %s\n", folder)
	return nil
}

func (t *tutorial) printf(format string, args ...any) { _, _ = fmt.Fprintf(t.text, format, args...) }

// learn conditions a process on n noisy values of f between −reach and reach.
func (t *tutorial) learn(f func(float64) float64, n int, reach, noiseVariance float64) (p *gpmodel.Posterior, x, y []float64, err error) {
	for i := range n {
		x = append(x, reach*(2*t.random.Float64()-1))
		y = append(y, f(x[i])+math.Sqrt(noiseVariance)*t.random.NormFloat64())
	}
	prior := gpmodel.GP{Outputs: []gpmodel.Output{gpmodel.NewOutput(kernel.NewSE(1, 1), noiseVariance)}}
	p, err = prior.Condition(gpmodel.Data{X: mat.NewVecDense(n, x), Y: mat.NewVecDense(n, y)})
	return p, x, y, err
}

// predict learns sin x, and compares integrators at one uncertain input.
func (t *tutorial) predict() error {
	posterior, x, y, err := t.learn(math.Sin, 40, 4, 0.04)
	if err != nil {
		return err
	}
	t.printf("Prediction at x ~ N(1.5, 0.3)\n  %-22s %8s %9s\n", "method", "mean", "variance")
	draws := autodiff.Zeros(1000, 1)
	for i := range draws.Data {
		draws.Data[i] = t.random.NormFloat64()
	}
	for _, method := range []struct {
		name       string
		integrator gauss.Integrator
	}{
		{"exact", gauss.Exact{}},
		{"Taylor", gauss.Taylor{}},
		{"Taylor, order 2", gauss.Taylor{Order: 2}},
		{"unscented", gauss.Unscented{}},
		{"unscented, alpha 0.001", gauss.Unscented{Alpha: 0.001, Beta: 2, Kappa: new(0.0)}},
		{"Gauss-Hermite", gauss.GaussHermite{}},
		{"1000 particles", gauss.Particles(draws)},
	} {
		f, err := gauss.Scalar(1.5, 0.3).Through(posterior, method.integrator)
		if err != nil {
			return err
		}
		t.printf("  %-22s %8.4f %9.4f\n", method.name, f.Mean[0], f.Variance(0))
	}
	return t.plotPosterior(posterior, x, y)
}

func (t *tutorial) plotPosterior(posterior *gpmodel.Posterior, x, y []float64) error {
	grid := floats.Span(make([]float64, 300), -5, 5)
	mean, variance, err := posterior.Predict(mat.NewVecDense(len(grid), grid))
	if err != nil {
		return err
	}
	truth := make([]float64, len(grid))
	for i, at := range grid {
		truth[i] = math.Sin(at)
	}
	f := figure.New("A Gaussian process fitted to sin x", "x", "f(x)")
	f.Band("± 2 sd", figure.Blue, grid, mat.Col(nil, 0, mean), mat.Col(nil, 0, variance))
	f.Line("posterior mean", figure.Blue, grid, mat.Col(nil, 0, mean))
	f.Dashed("true function", figure.Grey, grid, truth)
	f.Points("data", figure.Orange, x, y)
	f.Y.Max += 1.5 // room for the legend
	return figure.Save(filepath.Join(t.folder, "posterior.png"), f)
}

const processVariance = 0.01

func plant(x float64) float64 { return math.Sin(x) + 0.1*x }

// forecast learns the plant, and feeds the model its own predictions.
func (t *tutorial) forecast() (err error) {
	const steps = 15
	if t.dynamics, _, _, err = t.learn(plant, 80, 3, processVariance); err != nil {
		return err
	}
	start := gauss.Scalar(0.5, 0.01)
	path, err := start.Forecast(t.dynamics, steps, nil, []float64{processVariance}, nil)
	if err != nil {
		return err
	}
	var means, variances []float64
	for _, x := range path {
		means, variances = append(means, x.Mean[0]), append(variances, x.Variance(0))
	}
	trueMeans, trueVariances := t.simulate(start, steps)
	t.printf("\nState after %d steps from N(0.5, 0.01)\n", steps)
	t.printf("  %-22s %8.4f %9.4f\n", "forecast", means[steps], variances[steps])
	t.printf("  %-22s %8.4f %9.4f\n", "true system", trueMeans[steps], trueVariances[steps])

	f, step := figure.New("A forecast through the learned dynamics", "step", "x"), floats.Span(make([]float64, steps+1), 0, steps)
	f.Band("true system, ± 2 sd", figure.Grey, step, trueMeans, trueVariances)
	f.Dashed("true system, mean", figure.Grey, step, trueMeans)
	f.Band("forecast, ± 2 sd", figure.Blue, step, means, variances)
	f.Line("forecast, mean", figure.Blue, step, means)
	f.Y.Max += 0.4 // room for the legend
	return figure.Save(filepath.Join(t.folder, "forecast.png"), f)
}

// simulate returns the moments of 2000 runs of the true plant.
func (t *tutorial) simulate(start gauss.Normal, steps int) (means, variances []float64) {
	particles := make([]float64, 2000)
	for i := range particles {
		particles[i] = start.Mean[0] + math.Sqrt(start.Variance(0))*t.random.NormFloat64()
	}
	for range steps + 1 {
		mean, variance := stat.MeanVariance(particles, nil)
		means, variances = append(means, mean), append(variances, variance)
		for i, x := range particles {
			particles[i] = plant(x) + math.Sqrt(processVariance)*t.random.NormFloat64()
		}
	}
	return means, variances
}

// expect finds expectations by the default integrator, beside their closed forms.
func (t *tutorial) expect() error {
	const mu, s2, y, noise = 1, 0.5, 0.8, 0.04
	x, sine, square := gauss.Scalar(mu, s2), gauss.Func(autodiff.Expr.Sin), gauss.Func(autodiff.Expr.Square)
	cost, err := gauss.Scalar(1, 0.2).ExpectedCost(t.dynamics, square, nil)
	if err != nil {
		return err
	}
	next, err := gauss.Scalar(1, 0.2).Through(t.dynamics, nil)
	if err != nil {
		return err
	}
	cubic, err := x.Expected(gauss.Func(func(x autodiff.Expr) autodiff.Expr { return x.Square().Mul(x).Sub(x.Scale(2)) }), nil)
	if err != nil {
		return err
	}
	slope, err := x.ExpectedGradient(sine, nil)
	if err != nil {
		return err
	}
	likelihood, err := x.ExpectedLogLikelihood(sine, []float64{y}, []float64{noise}, nil)
	if err != nil {
		return err
	}
	miss := y*y - 2*y*math.Sin(mu)*math.Exp(-s2/2) + (1-math.Cos(2*mu)*math.Exp(-2*s2))/2 // E[(y − sin x)²]
	const row = "  %-44s %8.4f %12.4f\n"
	t.printf("\n%-46s %8s %12s\n", "Expectations", "found", "closed form")
	t.printf(row, "next state squared, at N(1, 0.2)", cost, next.Mean[0]*next.Mean[0]+next.Variance(0))
	t.printf(row, "x^3 - 2x, at N(1, 0.5)", cubic[0], mu*mu*mu+3*mu*s2-2*mu)
	t.printf(row, "gradient of sin x, at N(1, 0.5)", slope.At(0, 0), math.Cos(mu)*math.Exp(-s2/2))
	t.printf(row, "ln N(0.8; sin x, 0.04), at N(1, 0.5)", likelihood, -(miss/noise+math.Log(2*math.Pi*noise))/2)
	return nil
}

// diagnose measures how far from Gaussian two outputs are.
func (t *tutorial) diagnose() error {
	t.printf("\n%-36s %8s %9s %9s %9s\n", "Diagnostics", "mean", "variance", "skewness", "kurtosis")
	for _, c := range []struct {
		name string
		x    gauss.Normal
		f    gauss.Func
	}{
		{"tanh(x/2), at N(0, 0.3)", gauss.Scalar(0, 0.3), func(x autodiff.Expr) autodiff.Expr { return x.Scale(0.5).Tanh() }},
		{"sin(3x) exp(-x^2), at N(0.5, 1)", gauss.Scalar(0.5, 1), func(x autodiff.Expr) autodiff.Expr {
			return x.Scale(3).Sin().Mul(x.Square().Neg().Exp())
		}},
	} {
		d, err := c.x.Diagnose(c.f, gauss.AssumedDensity{})
		if err != nil {
			return err
		}
		t.printf("  %-34s %8.4f %9.4f %9.4f %9.4f\n", c.name, d.Mean[0], d.Variance(0), d.Skewness[0], d.Kurtosis[0])
	}
	t.printf("  A Gaussian has skewness 0 and kurtosis 3.\n")
	return nil
}
