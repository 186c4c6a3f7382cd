package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
)

// toolboxScales returns features drawn from the start, and the scales under which a new RBF policy has the toolbox's
// lengthscales: 1 in the plant's own units, and 0.7 for a sine or a cosine.
func (l *Learner) toolboxScales(random *rand.Rand) (features autodiff.Value, center, spread []float64) {
	const draws = 100
	var rows [][]float64
	start := l.start()
	for range draws {
		var plain, waves []float64
		for i, marginal := range start {
			if x := marginal.Draw(random); i < len(l.state.Spec.Signals) && l.state.Spec.Signals[i].Angle {
				waves = append(waves, math.Sin(x), math.Cos(x))
			} else {
				plain = append(plain, x)
			}
		}
		rows = append(rows, slices.Concat(plain, waves))
		spread = slices.Concat(slices.Repeat([]float64{0.5}, len(plain)), slices.Repeat([]float64{0.35}, len(waves)))
	}
	return autodiff.FromRows(rows), make([]float64, len(spread)), spread
}

// withoutSensorNoise returns the plant as the toolbox predicts it.
func withoutSensorNoise(spec envs.Spec) envs.Spec {
	spec = spec.Clone()
	for i := range spec.Signals {
		spec.Signals[i].NoiseStd = 0
	}
	return spec
}
