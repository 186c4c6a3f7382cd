package learn

import (
	"math"

	"github.com/gopilco/pilco/rollout"
	"gonum.org/v1/gonum/stat"
)

// start returns the distribution of the first state: as declared, or else as the episodes began.
func (l *Learner) start() rollout.Start {
	spec := l.state.Spec
	mean, std := make([]float64, len(spec.Signals)), make([]float64, l.state.Dim())
	for i, signal := range spec.Signals {
		if signal.Start != nil {
			mean[i], std[i] = signal.Start.Mean, signal.Start.Std
		} else {
			mean[i], std[i] = l.observedStart(i)
		}
	}
	return rollout.NewNormal(l.state.Rest(mean), std)
}

// observedStart estimates where signal i begins. A few starts understate their spread, so a twentieth
// of the signal's whole spread counts as the deviation of one more.
func (l *Learner) observedStart(i int) (mean, std float64) {
	var firsts, all []float64
	for _, e := range l.episodes {
		firsts = append(firsts, e.Readings[0][i])
		for _, reading := range e.Readings {
			all = append(all, reading[i])
		}
	}
	if l.state.Spec.Signals[i].Angle {
		center := stat.CircularMean(firsts, nil)
		for k, x := range firsts {
			firsts[k] = center + math.Remainder(x-center, 2*math.Pi)
		}
	}
	mean, variance := stat.PopMeanVariance(firsts, nil)
	return mean, math.Sqrt(variance + stat.PopVariance(all, nil)/400/float64(len(firsts)))
}
