// Tuning chooses a recursive GP's hyperparameters by the exact gradient of its filter's log-likelihood.
//
//	go run ./examples/tuning -out runs/tuning
package main

import (
	"context"
	"fmt"
	"math"

	"github.com/gopilco/pilco/examples/internal/figure"
	"github.com/gopilco/pilco/examples/internal/online"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
)

func main() { online.Main("tuning", run) }

func run(picture string) error {
	k, noise := kernel.NewSE(0.1, 1), kernel.Logs("log_noise_std", math.Sqrt(0.001))
	model := gpmodel.RecursiveGP{Kernel: k, Basis: gpmodel.Grid(0, 1, 20)}.Model(noise)
	x, y := online.WaveSamples()

	show := func(title string) (*figure.Figure, error) {
		filter, err := ekf.New(model) // it takes the hyperparameters as they are now
		if err != nil {
			return nil, err
		}
		record, err := filter.Run(online.Column(x), online.Column(y))
		if err != nil {
			return nil, err
		}
		fmt.Printf("%s: signal sd %.2f, lengthscale %.2f, noise sd %.4f, log-likelihood %.1f\n", title,
			math.Exp(k.LogStd.Data[0]), math.Exp(k.LogLengthscales.Data[0]), math.Exp(noise.Data[0]), record.LogLikelihood)
		plot := figure.New(title, "x", "f(x)")
		plot.Points("data", figure.Grey, x, y)
		return plot, online.Curve{Component: gpmodel.RecursiveComponent, Truth: online.Wave, From: 0, To: 1}.Draw(plot, filter.Estimate())
	}

	before, err := show("Before tuning")
	if err != nil {
		return err
	}
	if _, err := model.Tune(context.Background(), online.Column(x), online.Column(y), k.LogStd, k.LogLengthscales, noise); err != nil {
		return err
	}
	after, err := show("After tuning")
	if err != nil {
		return err
	}
	return figure.Save(picture, before, after)
}
