package learn

import (
	"math"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/rollout"
	"gonum.org/v1/gonum/stat"
)

// wideAngle is the standard deviation, in radians, above which one Gaussian cannot follow an angle's start:
// its two sides then fall different ways.
const wideAngle = 0.7

// start returns the distribution of the first state: as declared, or else as the episodes began.
func (l *Learner) start() rollout.Marginals {
	signals := l.state.Spec.Signals
	start := make(rollout.Marginals, l.state.Dim())
	for i, rest := range l.state.Rest(nil) {
		switch {
		case i >= len(signals):
			start[i].Mean = rest
		case signals[i].Start != nil:
			start[i] = *signals[i].Start
		default:
			start[i] = observedStart(l.episodes, i, signals[i].Angle)
		}
	}
	return start
}

// wideStart returns the name of an angle whose start is too wide for one Gaussian, if there is one.
func (l *Learner) wideStart() (name string, wide bool) {
	start := l.start()
	for i, signal := range l.state.Spec.Signals {
		if signal.Angle && start[i].Std > wideAngle {
			return signal.Name, true
		}
	}
	return "", false
}

// observedStart estimates where signal i begins. A few starts understate their spread, so a twentieth
// of the signal's whole spread counts as the deviation of one more.
func observedStart(episodes []*Episode, i int, angle bool) envs.Start {
	var firsts, all []float64
	for _, e := range episodes {
		if !e.Midway {
			firsts = append(firsts, e.Readings[0][i])
		}
		for _, reading := range e.Readings {
			all = append(all, reading[i])
		}
	}
	spread := stat.PopVariance(all, nil)
	if angle {
		center := stat.CircularMean(firsts, nil)
		for k, x := range firsts {
			firsts[k] = center + math.Remainder(x-center, 2*math.Pi)
		}
		spread = min(spread, anywhere.Std*anywhere.Std) // whole turns do not count
	}
	n := float64(len(firsts))
	mean, variance := stat.PopMeanVariance(firsts, nil)
	start := envs.Start{Mean: mean, Std: math.Sqrt(variance*n/max(n-1, 1) + spread/400/n)}
	if angle && start.Std > wideAngle && !clustered(firsts) {
		return anywhere
	}
	return start
}

// anywhere is uniform on the circle.
var anywhere = envs.Start{Std: math.Pi / math.Sqrt(3), Uniform: true}

// clustered reports whether angles lie closer together than all but one in twenty uniform samples do (Rayleigh's test).
func clustered(angles []float64) bool {
	var x, y float64
	for _, angle := range angles {
		x, y = x+math.Cos(angle), y+math.Sin(angle)
	}
	return (x*x+y*y)/float64(len(angles)) > math.Log(20)
}
