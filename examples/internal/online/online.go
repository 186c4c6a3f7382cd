// Package online holds what the examples of online learning share. They follow the manual of RecursiveGPs.jl,
// by Martin Cornejo and Juan Victor Sandalinas, on data of their own.
package online

import (
	"flag"
	"log"
	"math"
	"math/rand/v2"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/examples/internal/figure"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
)

// Main reads the command line, and runs an example with the path of its picture.
func Main(name string, run func(picture string) error) {
	out := flag.String("out", filepath.Join("runs", name), "the folder for the plots")
	flag.Parse()
	picture := filepath.Join(*out, name+".png")
	if err := run(picture); err != nil {
		log.Fatal(err)
	}
	log.Println("wrote", picture)
}

// Wave is a ramp with a ripple.
func Wave(x float64) float64 { return 0.5*x + 0.1*math.Sin(2*math.Pi*x) }

// WaveSamples returns 100 values of Wave on [0.1, 0.8], with noise of standard deviation 0.005.
func WaveSamples() (x, y []float64) {
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 100 {
		x = append(x, 0.1+0.7*random.Float64())
		y = append(y, Wave(x[i])+0.005*random.NormFloat64())
	}
	return x, y
}

// Column returns numbers as a matrix of one column.
func Column(x []float64) *mat.Dense { return mat.NewDense(len(x), 1, x) }

// Curve is a component of a filter, with the function that it should learn.
type Curve struct {
	Component string
	Truth     func(x float64) float64
	From, To  float64
}

// Draw adds the truth to a figure, and what an estimate knows of it.
func (c Curve) Draw(f *figure.Figure, e ekf.Estimate) error {
	x, truth, mean, variance, err := c.trace(e)
	if err != nil {
		return err
	}
	f.Band("± 2 sd", figure.Blue, x, mean, variance)
	f.Line("mean", figure.Blue, x, mean)
	f.Dashed("truth", figure.Orange, x, truth)
	f.Legend.Left = true
	return nil
}

// Score returns the estimate's root mean square error, and the share of the truth within two standard deviations.
func (c Curve) Score(e ekf.Estimate) (rmse, coverage float64, err error) {
	_, truth, mean, variance, err := c.trace(e)
	if err != nil {
		return 0, 0, err
	}
	for i := range truth {
		if math.Abs(mean[i]-truth[i]) <= 2*math.Sqrt(variance[i]) {
			coverage += 1 / float64(len(truth))
		}
	}
	return RMSE(mean, truth), coverage, nil
}

func (c Curve) trace(e ekf.Estimate) (x, truth, mean, variance []float64, err error) {
	x = gpmodel.Grid(c.From, c.To, 200).Data
	for _, at := range x {
		truth = append(truth, c.Truth(at))
	}
	belief, err := gpmodel.BeliefOf(e, c.Component)
	if err == nil {
		mean, variance, err = belief.Predict(Column(x))
	}
	return x, truth, mean, variance, err
}

// RMSE returns the root mean square difference of two series.
func RMSE(a, b []float64) float64 { return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a))) }
