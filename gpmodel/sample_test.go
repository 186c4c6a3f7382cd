package gpmodel_test

import (
	"math"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// checkSamples compares the first output of many function samples with the posterior, at points from amid the data to
// far outside. It covers their covariance between points, which is what independent draws lack.
func checkSamples(t *testing.T, p *gpmodel.Posterior) {
	t.Helper()
	const samples = 6001 // leaves the last group short
	points := autodiff.FromRows([][]float64{{0, 0}, {0.3, 0.2}, {2.2, -2}, {3, -2.5}, {9, 9}, {9.5, 8.3}})
	values := surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		f, x := p.Sample(gauss.NewDraws(g, 1), samples), g.Const(points)
		var columns []autodiff.Expr
		for i := range points.Rows {
			y, variance := f.At(x.Slice(autodiff.Rows, i, i+1).Broadcast(autodiff.Zeros(samples, 2).Shape))
			if variance != nil {
				t.Fatal("the sample has a variance")
			}
			columns = append(columns, y.Col(0))
		}
		k := p.Prior.Outputs[0].Kernel
		mean, _ := p.At(x)
		explained := g.Var(p.Root).Slice(autodiff.Batch, 0, 1).MatMul(k.Cov(g.Var(p.Basis), x))
		return []autodiff.Expr{autodiff.Concat(autodiff.Cols, columns...), mean.Col(0), k.Cov(x, x).Sub(explained.T().MatMul(explained))}
	}))
	var got mat.SymDense
	stat.CovarianceMatrix(&got, values[0].Dense(), nil)
	want := values[2].Dense()
	for i := range points.Rows {
		std := math.Sqrt(want.At(i, i))
		if mean := stat.Mean(mat.Col(nil, i, values[0].Dense()), nil); !(math.Abs(mean-values[1].Data[i]) < 0.1*std) {
			t.Errorf("the mean at point %d is %v, want %v ± %v", i, mean, values[1].Data[i], std)
		}
		for j := range i + 1 {
			// A fifth of the variance is a tenth of the standard deviation.
			if scale := std * math.Sqrt(want.At(j, j)); !(math.Abs(got.At(i, j)-want.At(i, j)) < 0.2*scale) {
				t.Errorf("the covariance of points %d and %d is %v, want %v, on a scale of %v", i, j, got.At(i, j), want.At(i, j), scale)
			}
		}
	}
}

func TestSamplesOfEverySpectralKernel(t *testing.T) {
	se, second := kernel.NewSE(2, 1, 1.5), kernel.Subset{Inputs: []int{1}, Kernel: kernel.NewMatern52(0.5, 0.7)}
	for name, k := range map[string]kernel.Kernel{
		"se": se, "matern32": kernel.NewMatern32(1, 1, 2), "matern52": kernel.NewMatern52(3, 1, 2), "subset": second,
		"sum": kernel.Sum{se, second, kernel.NewSE(1, 5, 5)}, "product": kernel.Product{se, second}, "fixed": kernel.Fixed{Kernel: se},
	} {
		t.Run(name, func(t *testing.T) {
			prior := ripplesPrior(0.01)
			prior.Outputs[0].Kernel, prior.Mean = k, gauss.Constant{Mean: []float64{3, 4}}
			checkSamples(t, surely(prior.Condition(ripples(1, 30, 0.01))))
		})
	}
}

func TestSamplesOfEveryKindOfModel(t *testing.T) {
	for name, kind := range boundedKinds {
		t.Run(name, func(t *testing.T) { checkSamples(t, afterTrials(t, newRipplesModel(kind), ripples(1, 300, 0.003))) })
	}
	t.Run("repeated rows", func(t *testing.T) {
		d := ripples(1, 25, 0)
		var x, y mat.Dense
		x.Stack(d.X, d.X)
		y.Stack(d.Y, d.Y)
		checkSamples(t, surely(ripplesPrior(1e-4).Condition(gpmodel.Data{X: &x, Y: &y})))
	})
	t.Run("no data", func(t *testing.T) {
		checkSamples(t, gpmodel.NewPosterior(ripplesPrior(0.1), autodiff.FromMatrix(ripples(1, 30, 0).X)))
	})
}

func TestExpectedIsTheMeanWithNoVariance(t *testing.T) {
	x := autodiff.NewVariable("x", autodiff.FromRows([][]float64{{0, 0}, {0.3, 0.2}, {2.2, -2}, {9, 9}}))
	offset, matern := ripplesPrior(0.01), ripplesPrior(0.01)
	offset.Mean, matern.Outputs[0].Kernel = gauss.Func(autodiff.Expr.Sin), kernel.NewMatern52(3, 1, 2)
	for name, prior := range map[string]*gpmodel.GP{"plain": ripplesPrior(0.01), "a prior mean": offset, "matern": matern} {
		t.Run(name, func(t *testing.T) {
			p := surely(prior.Condition(ripples(1, 30, 0.01)))
			values := surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
				got, variance := p.Expected().At(g.Var(x))
				if variance != nil {
					t.Error("the mean function has a variance")
				}
				return []autodiff.Expr{got, gauss.MeanOf(p)(g.Var(x))}
			}))
			reference.Near(t, "mean", values[0].Data, values[1].Data, 1e-11)
			gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return gauss.Expected(p)(g.Var(x)) }, x)
		})
	}
}
