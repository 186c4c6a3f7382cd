package envs

import (
	"fmt"
	"math"
)

const (
	tolerance   = 1e-11  // on a substep's error estimate, relative to the size of each coordinate
	maxRows     = 8      // of the extrapolation table; row k, counted from 1, has order 2k
	maxSubsteps = 10_000 // tried within one time step
)

// solver integrates ẋ = f(x, u) by the Gragg-Bulirsch-Stoer method, an explicit Runge-Kutta method of adaptive order
// and step: it crosses a substep by the midpoint rule in 2, 4, 6, … strides, and extrapolates to a stride of zero.
type solver struct {
	derivative  func(rate, state, action []float64)
	coordinates []Signal
	floor       []float64          // the size below which a coordinate's error counts as absolute
	table       [maxRows][]float64 // the latest row of the extrapolation table; an entry is two estimates of x

	slope, rate, before, at []float64
}

func newSolver(coordinates []Signal, derivative func(rate, state, action []float64)) *solver {
	vector := func() []float64 { return make([]float64, len(coordinates)) }
	s := &solver{
		derivative: derivative, coordinates: coordinates,
		floor: vector(), slope: vector(), rate: vector(), before: vector(), at: vector(),
	}
	for k := range s.table {
		s.table[k] = make([]float64, 2*len(coordinates))
	}
	for i, c := range coordinates {
		s.floor[i] = 1
		if c.Start != nil && (c.Start.Mean != 0 || c.Start.Std != 0) {
			s.floor[i] = min(1, math.Hypot(c.Start.Mean, c.Start.Std))
		}
	}
	return s
}

// advance moves x on by the duration with u held. It keeps nothing from one call to the next.
func (s *solver) advance(x, u []float64, duration float64) error {
	left, h, culprit := duration, duration, 0
	for range maxSubsteps {
		s.derivative(s.slope, x, u)
		if i := firstNonFinite(s.slope); i >= 0 {
			return fmt.Errorf("the derivative of %q is %v at state %.6g and action %.6g; check its equation there",
				s.coordinates[i].Name, s.slope[i], x, u)
		}
		h = min(h, left)
		rows, worst := s.extrapolate(x, u, h)
		if worst >= 0 {
			h, culprit = h/2, worst
			continue
		}
		copy(x, s.table[rows-1])
		if left -= h; left == 0 {
			return nil
		}
		if rows <= maxRows-2 {
			h *= 2
		}
	}
	return fmt.Errorf("cannot integrate %q beyond %.3g s into the step, at state %.6g and action %.6g: its equation "+
		"explodes, becomes NaN, is stiff or jumps there; check signs and roots, drop very fast dynamics, or smooth sign(v) into tanh(v/ε)",
		s.coordinates[culprit].Name, duration-left, x, u)
}

// extrapolate adds rows to the table until its best estimates agree, and then returns worst = −1.
// Otherwise worst is the coordinate on which they differ most. With nₖ strides in row k,
//
//	Tₖ,ⱼ₊₁ = Tₖ,ⱼ + (Tₖ,ⱼ − Tₖ₋₁,ⱼ) / ((nₖ/nₖ₋ⱼ)² − 1)
func (s *solver) extrapolate(x, u []float64, h float64) (rows, worst int) {
	for k := 1; k <= maxRows; k++ {
		best := s.table[k-1]
		if broken := s.midpoint(best, x, u, h, 2*k); broken >= 0 {
			return k, broken
		}
		for j := 1; j < k; j++ {
			weight := float64((k-j)*(k-j)) / float64(k*k-(k-j)*(k-j))
			above := s.table[j-1]
			for i, t := range best {
				best[i], above[i] = t+weight*(t-above[i]), t
			}
		}
		if k > 1 {
			if worst = s.disagreement(x, best[:len(x)], best[len(x):], s.table[k-2]); worst < 0 {
				return k, worst
			}
		}
	}
	return maxRows, worst
}

// disagreement returns the coordinate on which b or c is furthest from a, or −1 if all are within the tolerance.
func (s *solver) disagreement(x, a, b, c []float64) int {
	worst, largest := -1, tolerance
	for i := range x {
		size := s.floor[i] + math.Abs(x[i]) + math.Abs(a[i])
		if e := (math.Abs(a[i]-b[i]) + math.Abs(a[i]-c[i])) / size; !(e <= largest) {
			worst, largest = i, e
		}
	}
	return worst
}

// midpoint crosses h in n strides of d, and returns the first coordinate that stops being finite, or −1.
// dst gets two estimates, since each has a blind spot: the average hides chatter, and zₙ misses a wall near the end.
//
//	z₁ = x + d f(x)    zₘ₊₁ = zₘ₋₁ + 2d f(zₘ)    dst = ((zₙ₋₁ + zₙ + d f(zₙ))/2, zₙ)
func (s *solver) midpoint(dst, x, u []float64, h float64, n int) int {
	d := h / float64(n)
	before, at, rate := s.before, s.at, s.rate
	for i := range x {
		before[i], at[i] = x[i], x[i]+d*s.slope[i]
	}
	for range n - 1 {
		s.derivative(rate, at, u)
		for i, r := range rate {
			if before[i] += 2 * d * r; !finite(before[i]) {
				return i
			}
		}
		before, at = at, before
	}
	s.derivative(rate, at, u)
	for i, r := range rate {
		dst[i], dst[len(x)+i] = (before[i]+at[i]+d*r)/2, at[i]
	}
	return firstNonFinite(dst[:len(x)])
}
