package mechanics

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/envs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// layout says what each entry of z = (signals, actions, 1) is, and how it is scaled. The equations are written in
// (z − center)/size, so they do not depend on units.
type layout struct {
	spec  envs.Spec
	names []string
	one   int // the position of the 1

	position []int // for each signal, the one that it is the rate of, or −1
	driven   []int // the signals whose rates are not measured, and so must be learned
	coupled  []int // those of them that share an inertia matrix: velocities, if one is of an angle

	center, size []float64
	usual        []float64 // the root mean square of each scaled entry
	pace         []float64 // and of each scaled signal's rate
	substeps     int
}

func newLayout(spec envs.Spec) *layout {
	l := &layout{spec: spec, names: slices.Concat(spec.SignalNames(), spec.ActionNames())}
	l.one = len(l.names)
	for _, s := range spec.Signals {
		l.position = append(l.position, slices.Index(l.names[:len(spec.Signals)], s.RateOf))
	}
	turns := false
	for i, q := range l.position {
		if slices.Contains(l.position, i) {
			continue
		}
		if l.driven = append(l.driven, i); q >= 0 {
			l.coupled, turns = append(l.coupled, i), turns || spec.Signals[q].Angle
		}
	}
	if !turns {
		l.coupled = nil
	}
	return l
}

// Runge-Kutta steps are made short enough that an angle, or the phase of a fast mode, seldom turns further in one.
const (
	longestTurn = 0.6
	maxSubsteps = 4
)

// scaleTo takes the scales from some inputs and the changes that followed them.
func (l *layout) scaleTo(inputs, changes mat.Matrix) {
	for j := range l.one {
		column, center := mat.Col(nil, j, inputs), 0.0
		isSignal := j < len(l.position)
		// Zero stays where it is if it may mean something, since the terms are fewest about it.
		if (!isSignal || l.position[j] < 0) && floats.Min(column)*floats.Max(column) > 0 {
			center = stat.Mean(column, nil)
		}
		floats.AddConst(-center, column)
		usual := sizeOf(column, center)
		size := usual
		if slices.Contains(l.coupled, j) {
			// A push shares its energy among the bodies, so in these units their inertias are alike.
			size = sizeOf(mat.Col(nil, j, changes), usual)
		}
		if isSignal && l.spec.Signals[j].Angle {
			center, size = 0, 1
		}
		if l.center, l.size, l.usual = append(l.center, center), append(l.size, size), append(l.usual, usual/size); isSignal {
			l.pace = append(l.pace, sizeOf(mat.Col(nil, j, changes), size)/size/l.spec.TimeStep)
		}
	}
	l.usual = append(l.usual, 1)
	turns := slices.Sorted(slices.Values(l.turns(changes)))
	turn := max(stat.Quantile(0.9, stat.Empirical, turns, nil), l.fastestMode(inputs, changes))
	l.substeps = int(min(maxSubsteps, 1+turn/longestTurn))
}

// fastestMode returns the greatest σ(change)/σ(signal) of the signals that are neither angles nor rates.
// That is about the phase that a vibration gains in a step, and up to √2 for a lag that settles within one.
func (l *layout) fastestMode(inputs, changes mat.Matrix) (turn float64) {
	for i, signal := range l.spec.Signals {
		if spread := stat.PopStdDev(mat.Col(nil, i, inputs), nil); !signal.Angle && signal.RateOf == "" && spread > 0 {
			turn = max(turn, stat.PopStdDev(mat.Col(nil, i, changes), nil)/spread)
		}
	}
	return turn
}

// turns returns how far the fastest angle turns in each step.
func (l *layout) turns(changes mat.Matrix) []float64 {
	steps, _ := changes.Dims()
	turns := make([]float64, steps)
	for i, signal := range l.spec.Signals {
		for t := range turns {
			if signal.Angle {
				turns[t] = max(turns[t], math.Abs(changes.At(t, i)))
			}
		}
	}
	return turns
}

// sizeOf returns the root mean square of some numbers, or 1 if that is only the rounding of one of the given size.
func sizeOf(xs []float64, rounded float64) float64 {
	if size := floats.Norm(xs, 2) / math.Sqrt(float64(len(xs))); size > 1e-12*math.Abs(rounded) {
		return size
	}
	return 1
}
