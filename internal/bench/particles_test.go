package bench

import (
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout"
)

// The settings of the particle benchmarks.
const particleData, particleCount = 280, 400

// gradientByParticles holds the cases of BenchmarkGradient that use particles. As in the baseline, the draws stay fixed.
// The work of turning them into function samples is done at every evaluation, and is timed.
func gradientByParticles(b *testing.B) {
	for _, name := range []string{"particles", "samples"} {
		b.Run(name, func(b *testing.B) {
			loop, p := newTask(particleData, 4).loop(b, 40, 10)
			timeGradient(b, rollout.Particles{Count: particleCount, Independent: name == "particles"}, loop, p)
		})
	}
}

// BenchmarkRedraw times new random numbers for Gradient/samples.
func BenchmarkRedraw(b *testing.B) {
	loop, _ := newTask(particleData, 4).loop(b, 40, 10)
	draws := rollout.Particles{Count: particleCount}.Rollout(autodiff.NewGraph(), loop).Draws
	for seed := uint64(0); b.Loop(); seed++ {
		draws.Redraw(seed)
	}
}
