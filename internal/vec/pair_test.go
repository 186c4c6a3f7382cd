package vec

import (
	"math"
	"testing"
)

func (s *source) pair(n, dim int, symmetric bool) *Pair {
	form := func() []float64 {
		m := s.uniform(dim * dim)
		Scale(m, m, 2/float64(dim))
		mirror(dense(m, dim, dim), dim)
		return m
	}
	p := &Pair{N: n, Dim: dim, Nu: s.uniform(dim * n), A: form(), Left: s.uniform(n), Symmetric: symmetric}
	if symmetric {
		p.B, p.C, p.Right, p.W = p.A, form(), p.Left, s.uniform(n*n)
		mirror(dense(p.W, n, n), n)
	} else {
		p.B, p.C, p.Right = form(), s.uniform(dim*dim), s.uniform(n)
	}
	return p
}

// byDefinition returns the moments, and Σ|T|.
func byDefinition(p *Pair) (out []float64, size float64) {
	n, d := p.N, p.Dim
	out = make([]float64, 3*d*d+2*d+1)
	for i := range n {
		for j := range n {
			var exponent, lost float64 // Kahan's summation
			for kl := range d * d {
				k, l := p.Nu[kl/d*n:], p.Nu[kl%d*n:]
				step := k[i]*p.A[kl]*l[i]/2 + k[j]*p.B[kl]*l[j]/2 + k[i]*p.C[kl]*l[j] + lost
				next := exponent + step
				exponent, lost = next, step-(next-exponent)
			}
			term := p.Left[i] * p.Right[j]
			if p.W != nil {
				term -= p.W[i*n+j]
			}
			term *= math.Exp(exponent)
			for kl := range d * d {
				k, l := p.Nu[kl/d*n:], p.Nu[kl%d*n:]
				out[kl] += term * k[i] * l[i]
				out[d*d+kl] += term * k[j] * l[j]
				out[2*d*d+kl] += term * k[i] * l[j]
			}
			for k := range d {
				out[3*d*d+k] += term * p.Nu[k*n+i]
				out[3*d*d+d+k] += term * p.Nu[k*n+j]
			}
			out[3*d*d+2*d] += term
			size += math.Abs(term)
		}
	}
	return out, size
}

func TestPairMoments(t *testing.T) {
	sizes := [][2]int{{0, 2}, {19, 0}, {120, 6}, {283, 2}}
	for _, n := range upTo(50) {
		sizes = append(sizes, [2]int{n, 1 + n%7})
	}
	for _, dim := range upTo(30) {
		sizes = append(sizes, [2]int{3 + dim%8, dim})
	}
	onEachPath(t, func(t *testing.T, s *source) {
		var w Work
		for _, size := range sizes {
			for _, kind := range []string{"general", "symmetric", "with W"} {
				s.twice(func() {
					p := s.pair(size[0], size[1], kind != "general")
					if kind != "with W" {
						p.W = nil
					}
					want, total := byDefinition(p)
					got := s.blank(len(want))
					soil(&w).PairMoments(got, p)
					Sub(got, got, want)
					expectNear(t, got, make([]float64, len(want)), 1e-14*total, size, kind)
				})
			}
		}
	})
}

// A single point at 1 makes the sum e^(c), after c·log₂e has been rounded.
func TestPairExponential(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		var w Work
		one, zero, out := []float64{1}, []float64{0}, s.blank(6)
		at := func(c float64) float64 {
			w.PairMoments(out, &Pair{N: 1, Dim: 1, Nu: one, A: zero, B: zero, C: []float64{c}, Left: one, Right: one})
			return out[5]
		}
		for i, c := range s.uniform(3000) {
			c *= []float64{1, 10, 480}[i%3]
			if got, want := at(c), math.Exp2(c*math.Log2E); ulps(got, want) > 2 {
				t.Fatalf("exp(%v) = %v, want %v", c, got, want)
			}
		}
		for _, c := range []float64{-490, -720, -1e4, -1e10, -1e300} {
			if got := at(c); !(got >= 0 && got < 1e-210) {
				t.Errorf("exp(%v) = %v", c, got)
			}
		}
		for _, c := range []float64{709.8, 711, 1e4, 1e300, math.Inf(1), math.NaN()} {
			if got := at(c); !math.IsNaN(got) && !math.IsInf(got, 1) {
				t.Errorf("exp(%v) = %v", c, got)
			}
		}
	})
}

func TestPairMomentsPassOnNaN(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		for input := range 7 {
			s.twice(func() {
				p, out := s.pair(21, 2, input == 6), s.blank(17)
				x := [][]float64{p.Nu, p.A, p.B, p.C, p.Left, p.Right, p.W}[input]
				x[len(x)-1] = math.NaN()
				new(Work).PairMoments(out, p)
				for i, v := range out {
					if !math.IsNaN(v) {
						t.Fatalf("input %d: entry %d is %v", input, i, v)
					}
				}
			})
		}
	})
}
