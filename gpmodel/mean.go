package gpmodel

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// LinearMean returns the prior mean x·slopes + intercepts. The slopes have a row for each input and a column for each
// output. Any [gauss.Map] can be a prior mean, but only an affine one, such as this or [gauss.Constant], keeps the
// closed form of the moments.
func LinearMean(slopes mat.Matrix, intercepts ...float64) gauss.Map {
	a := autodiff.FromMatrix(slopes)
	if intercepts == nil {
		return gauss.Linear(a)
	}
	b := autodiff.Row(intercepts...)
	return gauss.Lazy(func(g *autodiff.Graph) gauss.Map { return gauss.Affine{A: g.Const(a), B: g.Const(b)} })
}

// LinearTrend, as the Mean of [Settings], asks for the [LinearMean] that fits the data by least squares.
type LinearTrend struct{}

// At implements gauss.Map, and fails: a trend has no value until it is fitted.
func (LinearTrend) At(autodiff.Expr) (mean, variance autodiff.Expr) {
	autodiff.Failf("gpmodel: a LinearTrend must be fitted; put it in Settings.Mean, or use LinearMean")
	return nil, nil
}

// leastSquares fits a plane to standardised inputs. A ridge of 1 shrinks the slopes by about 1/n, and keeps them
// tame where the inputs are few, constant or collinear.
func leastSquares(d Data) gauss.Map {
	centers, spreads, _ := Spreads(d.X)
	means, _, _ := Spreads(d.Y)
	inputs, targets := autodiff.FromMatrix(d.X), autodiff.FromMatrix(d.Y)
	return gauss.Lazy(func(g *autodiff.Graph) gauss.Map {
		center, spread, mean := g.Row(centers...), g.Row(spreads...), g.Row(means...)
		x, y := g.Const(inputs).Sub(center).Div(spread), g.Const(targets).Sub(mean)
		slopes := x.T().MatMul(x).Add(g.Eye(x.Cols())).Solve(x.T().MatMul(y)).Div(spread.T())
		return gauss.Affine{A: slopes, B: mean.Sub(center.MatMul(slopes))}
	})
}
