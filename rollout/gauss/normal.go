package gauss

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
)

// Normal is a [Gaussian] in plain numbers. Each method builds and runs the graph of the method of the same name,
// and takes a nil integrator to mean Exact{}. A result that is not finite, or has a clearly negative variance,
// is an error.
type Normal struct {
	Mean []float64
	Cov  mat.Symmetric
}

// Scalar returns the normal distribution of one number.
func Scalar(mean, variance float64) Normal {
	return Normal{[]float64{mean}, mat.NewSymDense(1, []float64{variance})}
}

// Variance returns the variance of coordinate i.
func (n Normal) Variance(i int) float64 { return n.Cov.At(i, i) }

// Prediction is the distribution of y = f(x), and the D×E matrix Cov[x, y].
type Prediction struct {
	Normal
	CrossCov *mat.Dense
}

// Through returns the moments of f(x).
func (n Normal) Through(f Map, in Integrator) (Prediction, error) {
	values, err := n.evaluate(func(x Gaussian) []autodiff.Expr { return x.prediction(x.Through(f, in), in) })
	if err != nil {
		return Prediction{}, err
	}
	return newPrediction(values), nil
}

func (x Gaussian) prediction(y Moments, in Integrator) []autodiff.Expr {
	return []autodiff.Expr{y.Mean, y.Guard(y.Cov, in), x.Cov.MatMul(y.Slope)}
}

func newPrediction(values []autodiff.Value) Prediction {
	return Prediction{normals(values[0], values[1])[0], values[2].Dense()}
}

// normals splits a batch of means and covariances.
func normals(means, covs autodiff.Value) (all []Normal) {
	covariances := slices.Collect(slices.Chunk(covs.Data, covs.Rows*covs.Cols))
	for mean := range slices.Chunk(means.Data, means.Cols) {
		all = append(all, Normal{mean, mat.NewSymDense(len(mean), covariances[len(all)])})
	}
	return all
}

// Expected returns E[f(x)].
func (n Normal) Expected(f Map, in Integrator) ([]float64, error) {
	values, err := n.evaluate(func(x Gaussian) []autodiff.Expr { return []autodiff.Expr{x.Through(f, in).Mean} })
	if err != nil {
		return nil, err
	}
	return values[0].Data, nil
}

// ExpectedGradient returns the D×E matrix E[∇f]. The covariance must not be singular.
func (n Normal) ExpectedGradient(f Map, in Integrator) (*mat.Dense, error) {
	values, err := n.evaluate(func(x Gaussian) []autodiff.Expr { return []autodiff.Expr{x.ExpectedGradient(f, in)} })
	if err != nil {
		return nil, err
	}
	return values[0].Dense(), nil
}

// ExpectedCost returns E[cost(predict(x))], for a cost with one output.
func (n Normal) ExpectedCost(predict, cost Map, in Integrator) (float64, error) {
	return n.number(func(x Gaussian) autodiff.Expr { return x.ExpectedCost(predict, cost, in) })
}

// ExpectedLogLikelihood returns E[ln N(y; f(x), diag(noiseVariance))].
func (n Normal) ExpectedLogLikelihood(f Map, y, noiseVariance []float64, in Integrator) (float64, error) {
	if len(y) == 0 || len(noiseVariance) == 0 || !(slices.Min(noiseVariance) > 0) {
		return 0, fmt.Errorf("gauss: the observation is %v and its noise variance %v; give both, with every variance above 0", y, noiseVariance)
	}
	return n.number(func(x Gaussian) autodiff.Expr {
		return x.ExpectedLogLikelihood(f, x.Graph().Row(y...), x.Graph().Row(noiseVariance...), in)
	})
}

func (n Normal) number(build func(x Gaussian) autodiff.Expr) (float64, error) {
	values, err := n.evaluate(func(x Gaussian) []autodiff.Expr { return []autodiff.Expr{build(x)} })
	if err != nil {
		return 0, err
	}
	if len(values[0].Data) != 1 {
		return 0, fmt.Errorf("gauss: the cost gives %d numbers, and must give one", len(values[0].Data))
	}
	return values[0].Data[0], nil
}

// Forecast predicts x′ = f(x, u) + noise in open loop. Entry t of the result is the state after t steps, and entry 0 is n.
// The actions have one row for each step. They and the noise's variances may be nil.
func (n Normal) Forecast(f Map, steps int, actions mat.Matrix, noiseVariance []float64, in Integrator) ([]Normal, error) {
	if noiseVariance != nil && (len(noiseVariance) == 0 || !(slices.Min(noiseVariance) >= 0)) {
		return nil, fmt.Errorf("gauss: the noise variances are %v; give one for each state, none of them negative", noiseVariance)
	}
	values, err := n.evaluate(func(x Gaussian) []autodiff.Expr {
		var u, noise autodiff.Expr
		if actions != nil {
			u = x.Graph().Const(autodiff.FromMatrix(actions))
		}
		if noiseVariance != nil {
			noise = x.Graph().Row(noiseVariance...)
		}
		path := x.Forecast(f, steps, u, noise, in)
		return []autodiff.Expr{path.Mean, path.Cov}
	})
	if err != nil {
		return nil, err
	}
	return append([]Normal{n}, normals(values[0], values[1])...), nil
}

// Diagnostics says how far a prediction is from the truth that it stands for.
type Diagnostics struct {
	Prediction
	// Skewness and Kurtosis have an entry for each output. Far from 0 and 3, a Gaussian is a poor summary.
	Skewness, Kurtosis []float64
	// MinEigenvalue is the covariance's least eigenvalue, and Condition its greatest divided by that, or by 10⁻³⁰.
	MinEigenvalue, Condition float64
}

// Diagnose returns the moments of f(x) by the assumed density filter, with its diagnostics.
func (n Normal) Diagnose(f Map, filter AssumedDensity) (Diagnostics, error) {
	values, err := n.evaluate(func(x Gaussian) []autodiff.Expr {
		y, skewness, kurtosis := filter.Shape(f, x)
		return append(x.prediction(y, filter), skewness, kurtosis)
	})
	if err != nil {
		return Diagnostics{}, err
	}
	y := newPrediction(values)
	var eigen mat.EigenSym
	if !eigen.Factorize(y.Cov, false) {
		return Diagnostics{}, errors.New("gauss: the eigenvalues of the output's covariance did not converge")
	}
	spectrum := eigen.Values(nil)
	return Diagnostics{y, values[3].Data, values[4].Data, spectrum[0], slices.Max(spectrum) / max(spectrum[0], 1e-30)}, nil
}

// evaluate runs formulas of n, once it has made sure that n is a distribution.
func (n Normal) evaluate(build func(x Gaussian) []autodiff.Expr) ([]autodiff.Value, error) {
	if len(n.Mean) == 0 || n.Cov == nil || n.Cov.SymmetricDim() != len(n.Mean) {
		return nil, fmt.Errorf("gauss: the mean has %d entries; it needs at least one, and a covariance of the same size", len(n.Mean))
	}
	mean, cov := autodiff.NewVariable("mean", autodiff.Row(n.Mean...)), autodiff.NewVariable("covariance", autodiff.FromMatrix(n.Cov))
	program, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		x := Gaussian{g.Var(mean), g.Var(cov)}
		return append(build(x), x.Mean.Mul(x.semidefinite()))
	})
	if err != nil {
		return nil, err
	}
	program.Run()
	results := program.Outputs
	if notFinite(results[len(results)-1]) {
		return nil, fmt.Errorf("gauss: the input must be finite, with a positive semidefinite covariance, and has mean %v and covariance %v",
			n.Mean, mat.Formatted(n.Cov, mat.FormatPython()))
	}
	if slices.ContainsFunc(results, notFinite) {
		return nil, fmt.Errorf("gauss: there is no valid result: %w", program.Trace())
	}
	return results, nil
}

func notFinite(v autodiff.Value) bool {
	return slices.ContainsFunc(v.Data, func(x float64) bool { return math.IsNaN(x - x) })
}
