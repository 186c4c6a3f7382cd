package bench

import (
	"fmt"
	"testing"

	"github.com/gopilco/pilco/autodiff"
)

// near returns random rows of the data, with normal noise of the given standard deviation added.
func (t task) near(points int, std float64) autodiff.Value {
	n, inputs := t.data.X.Dims()
	x := autodiff.Zeros(points, inputs)
	for p := range points {
		i := t.random.IntN(n)
		for j := range inputs {
			x.Data[p*inputs+j] = t.data.X.At(i, j) + std*t.random.NormFloat64()
		}
	}
	return x
}

// BenchmarkPredict times the mean and the variance of four outputs at a thousand points.
func BenchmarkPredict(b *testing.B) {
	for _, n := range []int{280, 1000} {
		b.Run(fmt.Sprint("n", n), func(b *testing.B) {
			t := newTask(n, 4)
			posterior, points := t.posterior(b), autodiff.NewVariable("points", t.near(1000, 0.1))
			program := must(autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
				mean, variance := posterior.At(g.Var(points))
				return []autodiff.Expr{mean, variance}
			}))(b)
			program.Run()
			b.ReportAllocs()
			for b.Loop() {
				program.Run()
			}
		})
	}
}
