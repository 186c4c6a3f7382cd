package main

import (
	"math"
	"slices"
)

const (
	// Adding rounder to a small number rounds it to an integer, which the sum's low bits then hold.
	rounder = 0x1.8p52
	// Shifting k + biasedRounder left by mantissaBits gives 2ᵏ.
	biasedRounder = rounder + 1023
	mantissaBits  = 52
	signBit       = 1 << 63

	// Each constant is split into the nearest float64 and the rest.
	ln2High    = 0x1.62e42fefa39efp-1
	ln2Low     = math.Ln2 - ln2High
	halfPiHigh = 0x1.921fb54442d18p0
	halfPiLow  = math.Pi/2 - halfPiHigh
)

func (s isa) sqrt(x batch) batch {
	for _, v := range x {
		ctx.VSQRTPD(v, v)
	}
	return x
}

// reduce replaces x by x − k·(high + low) for the nearest integer k, and returns k + offset.
func (s isa) reduce(x batch, high, low, offset float64) batch {
	shifted := s.filled(len(x), offset).set(x, addProduct, s.all(1/high))
	k := s.compute(shifted, vsub, s.all(offset))
	x.set(k, subProduct, s.all(high))
	x.set(k, subProduct, s.all(low))
	return shifted
}

// expSeries holds the coefficients of (eʳ − 1 − r)/r² for |r| ≤ ½ ln 2.
var expSeries = economise(func(n int) float64 { return 1 / factorial(n+2) }, math.Ln2/2, 9)

// exp computes eˣ = 2ᵏeʳ. It applies 2ᵏ in two halves, so that overflow and underflow come out right.
func (s isa) exp(x batch) batch {
	const lowest = -2046 * math.Ln2 // both halves are then exactly zero, which is quicker than underflowing
	x.apply(vmax, s.all(lowest)).apply(vmin, s.all(710))
	k := s.reduce(x, ln2High, ln2Low, rounder+2*1023)
	y := s.polynomial(len(x), x, slices.Concat([]float64{1, 1}, expSeries))
	half := s.filled(len(x), rounder/2).set(k, addProduct, s.all(0.5))
	k.apply(func(b, a, dst op) { ctx.VPSUBQ(b, a, dst) }, half)
	y.apply(vmul, s.shifted(half, mantissaBits))
	return y.apply(vmul, s.shifted(k, mantissaBits))
}

// tanh computes m/(m + 2) with m = e^(2|x|) − 1 = 2ᵏ(eʳ − 1) + (2ᵏ − 1), which is accurate near zero.
func (s isa) tanh(x batch) batch {
	sign := s.compute(x, vand, same{s.broadcast(bits(signBit))})
	x.apply(vxor, sign).apply(vmin, s.all(20)).apply(vadd, x)
	power := s.shifted(s.reduce(x, ln2High, ln2Low, biasedRounder), mantissaBits)
	m := s.polynomial(len(x), x, expSeries).apply(vmul, x).set(x, mulAdd, x)
	m.set(s.compute(power, vsub, s.all(1)), mulAdd, power)
	return m.apply(vdiv, s.compute(m, vadd, s.all(2))).apply(vxor, sign)
}

func (s isa) sin(x batch) batch { return s.sine(x, 0) }
func (s isa) cos(x batch) batch { return s.sine(x, 1) }

// sine computes sin(x + quarterTurns·π/2) for |x| ≤ 2⁴⁰, as ± sin r or ± cos r with |r| ≤ π/4.
func (s isa) sine(x batch, quarterTurns float64) batch {
	return s.turned(s.reducedSines(x, quarterTurns))
}

func (s isa) sinCos() {
	s.sweep(s.registers/6, func(w window) {
		quadrant, sin, cos := s.reducedSines(w.read("x"), 0)
		copied := newBatch(len(sin), func(i int) vector { return s.load(sin[i], nil) })
		s.store(s.turned(s.compute(quadrant, vadd, s.all(1)), copied, cos), w.address("cos"), w.part)
		s.store(s.turned(quadrant, sin, cos), w.address("sin"), w.part)
	}, "sin", "cos", "x")
}

// reducedSines returns the number of quarter turns, in its low bits, and sin r and cos r for the rest r.
func (s isa) reducedSines(x batch, quarterTurns float64) (quadrant, sin, cos batch) {
	quadrant = s.reduce(x, halfPiHigh, halfPiLow, rounder+quarterTurns)
	square := s.compute(x, vmul, x)
	sin = s.polynomial(len(x), square, slices.Concat([]float64{0}, trigSeries(3))).set(x, mulAdd, x)
	return quadrant, sin, s.polynomial(len(x), square, slices.Concat([]float64{1, -0.5}, trigSeries(4)))
}

// turned overwrites sin r with the sine of r plus some quarter turns.
func (s isa) turned(quadrant, sin, cos batch) batch {
	for i, odd := range s.shifted(quadrant, 63) {
		s.replace(odd, cos[i], sin[i])
	}
	return sin.apply(vxor, s.shifted(quadrant, 62).apply(vand, same{s.broadcast(bits(signBit))}))
}

// trigSeries returns, in powers of r², the series of sin r or cos r from its term in r^first on, over r^first.
func trigSeries(first int) []float64 {
	series := economise(func(n int) float64 {
		return float64(1-n%2) * math.Pow(-1, float64((first+n)/2)) / factorial(first+n)
	}, math.Pi/4+1e-3, 10)
	var even []float64
	for pair := range slices.Chunk(series, 2) {
		even = append(even, pair[0])
	}
	return even
}

// economise shortens a Taylor series to a nearly best polynomial on [−bound, bound],
// by cancelling each surplus term with a multiple of the Chebyshev polynomial of its degree.
func economise(taylor func(n int) float64, bound float64, degree int) []float64 {
	c := make([]float64, 2*degree)
	for n := range c {
		c[n] = taylor(n)
	}
	for n := len(c) - 1; n > degree; n-- {
		term := c[n]
		for j := 1; 2*j <= n; j++ {
			term *= -bound * bound * float64((n-2*j+2)*(n-2*j+1)) / float64(4*j*(n-j))
			c[n-2*j] -= term
		}
	}
	return c[:degree+1]
}

func factorial(n int) float64 { return math.Gamma(float64(n + 1)) }
