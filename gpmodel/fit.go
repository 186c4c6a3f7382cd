package gpmodel

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/minimize"
	"github.com/gopilco/pilco/internal/parallel"
	"github.com/gopilco/pilco/rollout/gauss"
)

// DefaultMaxSignalToNoise is the default of [Settings.MaxSignalToNoise].
const DefaultMaxSignalToNoise = 500

// Settings say what to fit. The zero value works.
type Settings struct {
	// Kernel is the template for every output's kernel. Nil means kernel.SE{}.
	Kernel kernel.Kernel
	// Mean is the prior mean. Nil means the constant mean of the targets, and LinearTrend{} their least-squares plane.
	Mean gauss.Map
	// MaxSignalToNoise bounds the ratio of the signal's standard deviation to the noise's, because
	// rounding errors in predictions and their gradients grow with it. Zero means 500.
	MaxSignalToNoise float64
	// MinNoiseStd, if set, holds for each output the noise that it is known to have at least, such as its sensor's.
	// It counts only up to the size of the targets.
	MinNoiseStd []float64
	// Smooth adds a weak prior against lengthscales below three times their input's spread. It keeps
	// a few dozen observations of a physical system from being explained by wiggles.
	Smooth bool
	// Logger, if set, hears of constant columns and jitter.
	Logger *slog.Logger
}

// Fit returns the process whose hyperparameters maximise the marginal likelihood of the data. Starts and bounds
// follow from the data's spread, so the result does not depend on units.
func Fit(ctx context.Context, d Data, s Settings) (*GP, error) {
	prior, compile, err := prepareFit(d, s)
	if err != nil {
		return nil, err
	}
	// Each objective holds several matrices of rows × rows, so it lives only while a core works on it.
	return prior, eachOutput(len(prior.Outputs), func(a int) error {
		objective, err := compile(a)
		if err != nil {
			return err
		}
		best, err := minimize.BFGS(ctx, objective.Evaluate, objective.Point(), minimize.Settings{Evaluations: 200, Gain: 1e-3, Patience: 5})
		if err != nil {
			return fmt.Errorf("gpmodel: fitting %s: %w", d.outputName(a), cmp.Or(ctx.Err(), objective.Trace(), err))
		}
		objective.Set(best.X)
		return nil
	})
}

// Likelihood is what Fit minimises: for each output, the negative log marginal likelihood plus walls at the bounds.
type Likelihood struct {
	// GP holds the hyperparameters, which are the objectives' variables.
	GP         *GP
	Objectives []*autodiff.Objective
}

// NewLikelihood compiles the objectives, with the hyperparameters where Fit starts them.
func NewLikelihood(d Data, s Settings) (*Likelihood, error) {
	prior, compile, err := prepareFit(d, s)
	if err != nil {
		return nil, err
	}
	l := &Likelihood{prior, make([]*autodiff.Objective, len(prior.Outputs))}
	return l, eachOutput(len(l.Objectives), func(a int) (err error) {
		l.Objectives[a], err = compile(a)
		return err
	})
}

// prepareFit returns a process with blank outputs, and the function that starts one and compiles its objective.
func prepareFit(d Data, s Settings) (prior *GP, compile func(a int) (*autodiff.Objective, error), err error) {
	if err := d.check(); err != nil {
		return nil, nil, err
	}
	if s.MaxSignalToNoise = cmp.Or(s.MaxSignalToNoise, DefaultMaxSignalToNoise); !(s.MaxSignalToNoise > 1) {
		return nil, nil, fmt.Errorf("gpmodel: the bound on the signal-to-noise ratio is %v, and must be above 1", s.MaxSignalToNoise)
	}
	centers, spreads, constantInputs := Spreads(d.X)
	means, sizes, constantOutputs := Spreads(d.Y)
	warnConstant(s.Logger, constantInputs, d.inputName)
	warnConstant(s.Logger, constantOutputs, d.outputName)
	if s.Kernel == nil {
		s.Kernel = kernel.SE{}
	}
	if s.Mean == nil {
		s.Mean = gauss.Constant{Mean: means}
	} else if _, fitted := s.Mean.(LinearTrend); fitted {
		s.Mean = leastSquares(d)
	}
	prior = &GP{make([]Output, len(means)), s.Mean, s.Logger}
	x, y, err := prior.residuals(d)
	if err != nil {
		return nil, nil, err
	}
	return prior, func(a int) (*autodiff.Objective, error) {
		scales := kernel.Scales{Center: centers, Spread: spreads, Output: max(rootMeanSquare(y.Dense().RawRowView(a)), 1e-6*sizes[a])}
		var bounded []kernel.Hyperparameter
		output := &prior.Outputs[a]
		if err := autodiff.Try(func() { output.Kernel, bounded = s.Kernel.Adapt(scales) }); err != nil {
			return nil, err
		}
		leastNoise := 0.0
		if a < len(s.MinNoiseStd) {
			leastNoise = min(s.MinNoiseStd[a], scales.Output)
		}
		output.LogNoiseStd = kernel.Logs("log_noise_std", max(scales.Output/10, leastNoise))
		variables := []*autodiff.Variable{output.LogNoiseStd}
		for _, h := range bounded {
			variables = append(variables, h.Variable)
		}
		return autodiff.NewObjective(variables, func(g *autodiff.Graph) autodiff.Expr {
			walls := output.walls(g.Const(x), bounded, s.MaxSignalToNoise, leastNoise)
			return autodiff.Total(output.NegLogLikelihood(g.Const(x), column(g, y, a)), walls, s.roughness(g, bounded))
		})
	}, nil
}

// Run evaluates every objective and its gradient, across the cores.
func (l *Likelihood) Run() { parallel.For(len(l.Objectives), func(_, a int) { l.Objectives[a].Run() }) }

// walls is zero within the bounds, and rises as 50n·d² at a distance d beyond them in the logarithm.
// The likelihood's own slope is about n at most, so a bound is passed by about 1%.
func (o Output) walls(x autodiff.Expr, bounded []kernel.Hyperparameter, maxSignalToNoise, leastNoise float64) autodiff.Expr {
	g := x.Graph()
	wall := func(logRatio autodiff.Expr, factor float64) autodiff.Expr {
		return logRatio.Abs().Shift(-math.Log(factor)).Max(g.Row(0)).Square().Sum()
	}
	sum := wall(kernel.Variance(o.Kernel, x).Mean().Log().Scale(0.5).Sub(g.Var(o.LogNoiseStd)), maxSignalToNoise)
	for _, h := range bounded {
		sum = sum.Add(wall(g.Var(h.Variable).Sub(g.Row(h.Typical...).Log()), h.Factor))
	}
	if leastNoise > 0 {
		sum = sum.Add(shortfall(g.Var(o.LogNoiseStd), g.Row(leastNoise)))
	}
	return sum.Scale(50 * float64(x.Rows()))
}

// roughness returns the negative logarithm of the prior that Smooth asks for, or nil.
func (s Settings) roughness(g *autodiff.Graph, hyperparameters []kernel.Hyperparameter) (sum autodiff.Expr) {
	for _, h := range hyperparameters {
		if s.Smooth && h.Lengths {
			sum = autodiff.Total(sum, shortfall(g.Var(h.Variable), g.Row(h.Typical...).Scale(3)))
		}
	}
	return sum
}

// shortfall returns Σ max(0, ln least − logs)².
func shortfall(logs, least autodiff.Expr) autodiff.Expr {
	return least.Log().Sub(logs).Max(logs.Graph().Row(0)).Square().Sum()
}

func warnConstant(logger *slog.Logger, columns []int, name func(int) string) {
	for _, j := range columns {
		if logger != nil {
			logger.Warn(name(j) + " never changes in the data")
		}
	}
}
