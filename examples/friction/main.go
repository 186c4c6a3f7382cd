// Friction learns the law that is missing from dv/dt = F(t) − friction(v), from noisy readings of v alone.
// The friction is never measured: the filter learns it through its covariance with the velocity.
//
//	go run ./examples/friction -out runs/friction
package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/examples/internal/figure"
	"github.com/gopilco/pilco/examples/internal/online"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/rollout/gauss"
)

func main() { online.Main("friction", run) }

const (
	dt, noiseStd      = 0.001, 0.05
	training, samples = 3001, 6001
)

var model = ekf.Model{
	Components: []ekf.Component{
		{Name: "v", Kind: ekf.Vector{Mean: []float64{0}, Variance: []float64{1}, ProcessVariance: []float64{1e-6}}},
		{Name: "friction", Kind: gpmodel.RecursiveGP{Kernel: kernel.NewSE(3600, 1), Basis: gpmodel.Grid(-14, 16, 61), Jitter: 0.01}},
	},
	Inputs: 1,
	Measurement: func(s ekf.State) (mean, noise autodiff.Expr) {
		return s.Value("v"), s.Graph().Row(noiseStd * noiseStd)
	},
	Dynamics: func(s ekf.State) ekf.ByName {
		return ekf.ByName{"v": rungeKutta(s.Value("v"), dt, func(v autodiff.Expr) autodiff.Expr {
			friction, _ := s.At("friction", v)
			return s.Input().Sub(friction)
		})}
	},
}

func run(picture string) error {
	times := gpmodel.Grid(0, (samples-1)*dt, samples).Data
	forces := forcesAt(times)
	truth, err := simulate(forces, trueFriction, 10)
	if err != nil {
		return err
	}
	filter, err := ekf.New(model)
	if err != nil {
		return err
	}
	curve := online.Curve{Component: "friction", From: -14, To: 16}
	if curve.Truth, err = trueFrictionAt(); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 0))
	var plots []*figure.Figure
	for _, seen := range []int{101, 301, 1001, training} {
		for k := filter.Steps(); k < seen; k++ {
			if _, err := filter.Update(forces[k:k+1], []float64{truth[k] + noiseStd*random.NormFloat64()}); err != nil {
				return err
			}
		}
		plot := figure.New(fmt.Sprintf("After %.1f s", times[seen-1]), "velocity (m/s)", "friction (N)")
		if err := curve.Draw(plot, filter.Estimate()); err != nil {
			return err
		}
		plot.Points("velocities visited", figure.Grey, truth[:seen], slices.Repeat([]float64{-140}, seen))
		plot.Y.Min, plot.Y.Max = -150, 230
		plots = append(plots, plot)
	}

	curve.From, curve.To = slices.Min(truth[:training]), slices.Max(truth[:training])
	rmse, coverage, err := curve.Score(filter.Estimate())
	if err != nil {
		return err
	}
	fmt.Printf("friction: RMSE %.2f N, %.0f%% within 2 sd\n", rmse, 100*coverage)
	velocity, err := replay(filter.Estimate(), times, forces, truth)
	if err != nil {
		return err
	}
	force := overTime("Force", "force (N)", 190)
	force.Line("", figure.Grey, times, forces)
	return figure.Save(picture, append(plots, force, velocity)...)
}

// replay simulates the whole experiment with the learned friction and with none, and scores the part not trained on.
func replay(e ekf.Estimate, times, forces, truth []float64) (*figure.Figure, error) {
	belief, err := gpmodel.BeliefOf(e, "friction")
	if err != nil {
		return nil, err
	}
	learned, err := simulate(forces, gauss.MeanOf(belief), 1)
	if err != nil {
		return nil, err
	}
	free, err := simulate(forces, func(v autodiff.Expr) autodiff.Expr { return v.Scale(0) }, 1)
	if err != nil {
		return nil, err
	}
	fmt.Printf("velocity after training: RMSE %.2f m/s with the learned friction, %.2f m/s with none\n",
		online.RMSE(learned[training:], truth[training:]), online.RMSE(free[training:], truth[training:]))
	plot := overTime("Velocity, simulated from the start", "velocity (m/s)", 32)
	plot.Line("no friction", figure.Green, times, free)
	plot.Line("learned friction", figure.Blue, times, learned)
	plot.Dashed("truth", figure.Orange, times, truth)
	plot.Legend.Top = false
	return plot, nil
}

// overTime returns a figure in which the training period is shaded, up to ± height.
func overTime(title, label string, height float64) *figure.Figure {
	plot, variance := figure.New(title+" (shaded: training)", "time (s)", label), height*height/4
	plot.Band("", figure.Grey, []float64{0, (training - 1) * dt}, []float64{0, 0}, []float64{variance, variance})
	return plot
}
