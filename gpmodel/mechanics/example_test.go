package mechanics_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"gonum.org/v1/gonum/mat"
)

// Four seconds of random torques show what moves a pendulum.
func Example() {
	ctx, random := context.Background(), rand.New(rand.NewPCG(1, 2))
	spec := envs.Spec{
		Signals:  []envs.Signal{{Name: "angle", Angle: true, NoiseStd: 0.002}, {Name: "spin", RateOf: "angle", NoiseStd: 0.01}},
		Actions:  []envs.Action{{Name: "torque", Lower: -1, Upper: 1}},
		TimeStep: 0.1,
	}
	plant, _ := envs.NewODE(spec, func(rate, x, u []float64) { rate[0], rate[1] = x[1], 12*u[0]-10*math.Sin(x[0])-0.5*x[1] })

	inputs, changes := mat.NewDense(40, 3, nil), mat.NewDense(40, 2, nil)
	now, _ := plant.Reset(ctx, 1)
	for t := range 40 {
		torque := 2*random.Float64() - 1
		step, _ := plant.Step(ctx, []float64{torque})
		inputs.SetRow(t, []float64{now[0], now[1], torque})
		changes.SetRow(t, []float64{step.Reading[0] - now[0], step.Reading[1] - now[1]})
		now = step.Reading
	}

	model, err := mechanics.Fit(ctx, spec, inputs, changes)
	if err != nil {
		panic(err)
	}
	for _, term := range model.Terms() {
		if math.Abs(term.Weight) > 5*term.Std {
			fmt.Println(term.Name)
		}
	}
	// Unordered output:
	// inertia spin, spin: 1
	// potential cos(angle)
	// force on spin: torque
	// force on spin: spin
}
