package bench

import (
	"fmt"
	"testing"

	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
)

func BenchmarkGradient(b *testing.B) {
	for _, c := range []struct {
		name                      string
		n, states, horizon, basis int
	}{
		{"n40", 40, 4, 40, 10},
		{"n120", 120, 4, 40, 10},
		{"n280", 280, 4, 40, 10},
		{"states6", 300, 6, 60, 100},
		{"states12", 300, 12, 40, 10},
	} {
		b.Run(c.name, func(b *testing.B) {
			loop, p := newTask(c.n, c.states).loop(b, c.horizon, c.basis)
			timeGradient(b, rollout.Gaussian{}, loop, p)
		})
	}
	gradientByParticles(b)
}

func BenchmarkLikelihood(b *testing.B) {
	for _, n := range []int{280, 1000} {
		b.Run(fmt.Sprint("n", n), func(b *testing.B) {
			likelihood := must(gpmodel.NewLikelihood(newTask(n, 4).data, gpmodel.Settings{}))(b)
			likelihood.Run()
			for b.Loop() {
				likelihood.Run()
			}
		})
	}
}
