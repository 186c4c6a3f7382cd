// Two-functions learns a and b from the one signal y = a(x) + w·b(x). They can be told apart because w varies.
//
//	go run ./examples/two-functions -out runs/two-functions
package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/examples/internal/figure"
	"github.com/gopilco/pilco/examples/internal/online"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
)

func main() { online.Main("two-functions", run) }

const noiseStd, first, last = 0.01, 0.1, 0.77

var model = ekf.Model{
	Components: []ekf.Component{
		{Name: "a", Kind: gpmodel.RecursiveGP{Kernel: kernel.NewSE(0.8, 0.3), Basis: gpmodel.Grid(0, 1, 21)}},
		{Name: "b", Kind: gpmodel.RecursiveGP{Kernel: kernel.NewSE(0.1, 0.3), Basis: gpmodel.Grid(0, 1, 21)}},
	},
	Inputs: 2,
	Measurement: func(s ekf.State) (mean, noise autodiff.Expr) {
		x, w := s.Input().Col(0), s.Input().Col(1)
		a, residualA := s.At("a", x)
		b, residualB := s.At("b", x)
		return a.Add(w.Mul(b)), residualA.Add(w.Square().Mul(residualB)).Shift(noiseStd * noiseStd)
	},
}

func run(picture string) error {
	a := online.Curve{Component: "a", Truth: math.Exp, To: 1}
	b := online.Curve{Component: "b", Truth: func(x float64) float64 { return 0.1 + online.Wave(x) }, To: 1}
	filter, err := ekf.New(model)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 0))
	var steps, signal, means, variances []float64
	for step := range 100 {
		x, w := first+(last-first)*random.Float64(), 0.2*random.NormFloat64()
		y := a.Truth(x) + w*b.Truth(x) + noiseStd*random.NormFloat64()
		predicted, err := filter.Predict([]float64{x, w})
		if err != nil {
			return err
		}
		if _, err := filter.Update([]float64{x, w}, []float64{y}); err != nil {
			return err
		}
		steps, signal = append(steps, float64(step)), append(signal, y)
		means, variances = append(means, predicted.Mean[0]), append(variances, predicted.Cov.At(0, 0))
	}

	forecast := figure.New("Each measurement, predicted from those before it", "step", "y")
	forecast.Band("± 2 sd", figure.Blue, steps, means, variances)
	forecast.Line("prediction", figure.Blue, steps, means)
	forecast.Points("measurement", figure.Grey, steps, signal)
	forecast.Legend.Top = false
	var plots []*figure.Figure
	for _, curve := range []online.Curve{a, b} {
		plot := figure.New("The function "+curve.Component, "x", curve.Component+"(x)")
		if err := curve.Draw(plot, filter.Estimate()); err != nil {
			return err
		}
		curve.From, curve.To = first, last
		rmse, _, err := curve.Score(filter.Estimate())
		if err != nil {
			return err
		}
		fmt.Printf("RMSE of %s where there are data: %.3f\n", curve.Component, rmse)
		plots = append(plots, plot)
	}
	return figure.Save(picture, append(plots, forecast)...)
}
