package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
)

// BenchmarkUpdate has the shapes and settings of baseline/recursive_gp.py.
func BenchmarkUpdate(b *testing.B) {
	const inputs, points = 6, 3000
	for _, size := range []int{50, 200, 1000} {
		b.Run(fmt.Sprint("basis", size), func(b *testing.B) {
			random, basis, x := rand.New(rand.NewPCG(0, 0)), autodiff.Zeros(size, inputs), autodiff.Zeros(points, inputs)
			for _, data := range [][]float64{basis.Data, x.Data} {
				for i := range data {
					data[i] = random.NormFloat64()
				}
			}
			gp := gpmodel.RecursiveGP{Kernel: kernel.NewSE(1, slices.Repeat([]float64{1}, inputs)...), Basis: basis}
			filter := must(gpmodel.NewRecursiveFilter(gp, 0.01))(b)
			b.ReportAllocs()
			for k := 0; b.Loop(); k++ {
				point := x.Data[k%points*inputs:][:inputs]
				if err := filter.Observe(point, math.Sin(floats.Sum(point))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
