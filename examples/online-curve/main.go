// Online-curve learns a curve one noisy value at a time, with a recursive GP.
//
//	go run ./examples/online-curve -out runs/online-curve
package main

import (
	"fmt"

	"github.com/gopilco/pilco/examples/internal/figure"
	"github.com/gopilco/pilco/examples/internal/online"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
)

func main() { online.Main("online-curve", run) }

func run(picture string) error {
	gp := gpmodel.RecursiveGP{Kernel: kernel.NewSE(0.1, 0.4), Basis: gpmodel.Grid(0, 1, 21)}
	filter, err := gpmodel.NewRecursiveFilter(gp, 0.005*0.005)
	if err != nil {
		return err
	}
	x, y := online.WaveSamples()
	curve := online.Curve{Component: gpmodel.RecursiveComponent, Truth: online.Wave, From: 0, To: 1}
	var plots []*figure.Figure
	for _, seen := range []int{1, 3, 10, 100} {
		for i := filter.Steps(); i < seen; i++ {
			if err := filter.Observe(x[i:i+1], y[i]); err != nil {
				return err
			}
		}
		plot := figure.New(fmt.Sprint("Values seen: ", seen), "x", "f(x)")
		plot.Points("data", figure.Grey, x[:seen], y[:seen])
		if err := curve.Draw(plot, filter.Estimate()); err != nil {
			return err
		}
		plot.Y.Max += (plot.Y.Max - plot.Y.Min) / 4 // room for the legend
		plots = append(plots, plot)
	}

	curve.From, curve.To = 0.1, 0.8
	rmse, _, err := curve.Score(filter.Estimate())
	if err != nil {
		return err
	}
	fmt.Printf("RMSE where there are data: %.3f\n", rmse)
	return figure.Save(picture, plots...)
}
