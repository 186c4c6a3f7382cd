package ekf_test

import (
	"fmt"
	"log"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/ekf"
)

// A tank's level is measured, and the share of it that leaks away at each step is unknown.
func Example() {
	filter, err := ekf.New(ekf.Model{
		Components: []ekf.Component{
			{Name: "level", Kind: ekf.Vector{Mean: []float64{1}, Variance: []float64{1}}},
			{Name: "leak", Kind: ekf.Vector{Mean: []float64{0}, Variance: []float64{0.1}}},
		},
		Inputs: 1, // the inflow
		Measurement: func(s ekf.State) (mean, noise autodiff.Expr) {
			return s.Value("level"), s.Graph().Row(1e-4)
		},
		Dynamics: func(s ekf.State) ekf.ByName {
			level := s.Value("level")
			return ekf.ByName{"level": level.Sub(level.Mul(s.Value("leak"))).Add(s.Input())}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	level := 2.0
	for range 20 {
		if _, err := filter.Update([]float64{0.1}, []float64{level}); err != nil {
			log.Fatal(err)
		}
		level += 0.1 - 0.15*level
	}
	leak, err := filter.State("leak")
	fmt.Printf("%.3f %v\n", leak, err)
	// Output: [0.150] <nil>
}
