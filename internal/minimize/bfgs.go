// Package minimize drives gonum's optimisers so that they cap their work, survive points where
// the objective is not finite, and keep the best point seen.
package minimize

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// Func returns an objective's value at x, and writes its gradient.
type Func func(x, gradient []float64) float64

// Settings say when to stop.
type Settings struct {
	// Evaluations is the most times that the objective is evaluated.
	Evaluations int
	// The search has converged when the last Patience iterations together gained less than Gain.
	Gain     float64
	Patience int
	// Bold starts from unit curvature, and not from that along the first gradient.
	Bold bool
}

// Stop is the reason that a search ended.
type Stop string

// The reasons.
const (
	Converged Stop = "converged"
	Budget    Stop = "budget"  // the evaluations ran out
	Stalled   Stop = "stalled" // no step along the gradient lowers the objective
)

// Result is the best point seen.
type Result struct {
	X           []float64
	Value       float64
	Initial     float64 // the value at the start
	Evaluations int
	Rejected    int // evaluations that were not finite
	Stop        Stop
}

// ErrNotFinite says that the objective or its gradient is not finite at the start.
var ErrNotFinite = errors.New("the objective is not finite at the start")

// BFGS minimises f from start. When a line search fails it starts again from the best point, without its curvature.
func BFGS(ctx context.Context, f Func, start []float64, s Settings) (Result, error) {
	at := &optimize.Location{X: slices.Clone(start), Gradient: make([]float64, len(start))}
	r := Result{X: slices.Clone(start), Value: math.Inf(1), Stop: Budget}
	bestGradient := make([]float64, len(start))
	evaluate := func() {
		r.Evaluations++
		if at.F = f(at.X, at.Gradient); !finite(at.F + floats.Sum(at.Gradient)) {
			// The line search cannot interpolate NaN, but backs away from a plateau above the start.
			r.Rejected++
			at.F = r.Initial + math.Abs(r.Initial) + 1
			clear(at.Gradient)
		} else if at.F < r.Value {
			r.Value = at.F
			copy(r.X, at.X)
			copy(bestGradient, at.Gradient)
		}
	}
	if evaluate(); r.Rejected > 0 {
		return r, ErrNotFinite
	}
	r.Initial = r.Value

	const longestLineSearch = 20
	var history []float64
	for r.Evaluations < s.Evaluations {
		before := r.Value
		at.F = r.Value
		copy(at.X, r.X)
		copy(at.Gradient, bestGradient)
		method := optimize.LinesearchMethod{NextDirectioner: s.curvature(len(start)), Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4}}
		step, err := method.Init(at)
		for tries := 0; err == nil && tries < longestLineSearch && r.Evaluations < s.Evaluations; step, err = method.Iterate(at) {
			if ctx.Err() != nil {
				return r, ctx.Err()
			}
			if step != optimize.MajorIteration {
				evaluate()
				tries++
				continue
			}
			history, tries = append(history, r.Value), 0
			if k := len(history) - 1 - s.Patience; k >= 0 && history[k]-r.Value < s.Gain {
				r.Stop = Converged
				return r, nil
			}
		}
		if before-r.Value <= s.Gain && r.Evaluations < s.Evaluations {
			if r.Stop = Converged; r.Value == r.Initial && floats.Norm(bestGradient, 2) > s.Gain {
				r.Stop = Stalled
			}
			break
		}
	}
	return r, nil
}

// curvature returns the whole estimate of the inverse Hessian, unless its n² numbers are too many.
func (s Settings) curvature(n int) optimize.NextDirectioner {
	const mostDense, remembered = 3000, 50
	if n > mostDense {
		return &optimize.LBFGS{Store: remembered}
	}
	if s.Bold {
		return &bold{}
	}
	return &optimize.BFGS{}
}

func finite(x float64) bool { return !math.IsNaN(x - x) }
