package vec

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// view wraps data, which holds a rows×cols matrix, or its transpose if trans.
func view(data []float64, rows, cols int, trans bool) mat.Matrix {
	if trans {
		return mat.NewDense(cols, rows, data).T()
	}
	return mat.NewDense(rows, cols, data)
}

func times(a, b mat.Matrix) []float64 {
	var c mat.Dense
	c.Mul(a, b)
	return c.RawMatrix().Data
}

func identity(n int) []float64 {
	eye := make([]float64, n*n)
	for i := range n {
		eye[i*n+i] = 1
	}
	return eye
}

// lower returns a well-conditioned lower triangular matrix.
func (s *source) lower(n int) []float64 { return makeLower(s.uniform(n*n), n) }

func makeLower(l []float64, n int) []float64 {
	for i := range n {
		scalePortable(l[i*n:][:i], l[i*n:], 1/math.Sqrt(float64(n)))
		l[i*n+i] += 2
		clear(l[i*n+i+1 : i*n+n])
	}
	return l
}

func TestTranspose(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		for _, rows := range upTo(13, 35, 36, 37, 70) {
			for _, cols := range upTo(13, 70) {
				s.twice(func() {
					a, dst := s.uniform(rows*cols), s.blank(rows*cols)
					Transpose(dst, a, rows, cols)
					expectNear(t, dst, mat.DenseCopyOf(view(a, cols, rows, true)).RawMatrix().Data, 0, rows, cols)
				})
			}
		}
	})
}

func TestMatMul(t *testing.T) {
	sizes := [][3]int{
		{1, 300, 300}, {300, 300, 1}, {2, 290, 270}, {300, 1, 300}, {6, 6, 280}, {6, 280, 6}, {4, 281, 7}, {500, 8, 283},
		{12, 300, 200}, {13, 520, 9}, {70, 70, 70}, {37, 300, 263}, {131, 257, 130}, {300, 20, 3}, {1, 5, 170}, {2, 5, 170},
	}
	for _, m := range upTo(14) {
		for _, n := range upTo(41, 64, 71) {
			sizes = append(sizes, [3]int{m, 1 + (m+n)%11, n})
		}
	}
	for _, k := range upTo(50) {
		sizes = append(sizes, [3]int{1 + k%2, k, 1 + k%9}, [3]int{1 + k%7, 31 + k, 1 + k%9})
	}
	onEachPath(t, func(t *testing.T, s *source) {
		var w Work
		for _, size := range sizes {
			m, k, n := size[0], size[1], size[2]
			for variant := range 4 {
				transA, transB := variant&1 != 0, variant&2 != 0
				s.twice(func() {
					a, b, c := s.uniform(m*k), s.uniform(k*n), s.blank(m*n)
					w.MatMul(c, a, b, m, k, n, transA, transB)
					expectNear(t, c, times(view(a, m, k, transA), view(b, k, n, transB)), 1e-13, size, transA, transB)
				})
			}
		}
	})
}

func TestMatMulKeepsNaNInItsRowAndColumn(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		for _, n := range upTo(20, 35, 70) {
			for _, trans := range both {
				s.twice(func() {
					a, b, c := s.uniform(n*n), s.uniform(n*n), s.blank(n*n)
					a[0], b[n*n-1] = math.NaN(), math.Inf(1)
					new(Work).MatMul(c, a, b, n, n, n, false, trans)
					for i, v := range c {
						if math.IsNaN(v) != (i < n) || math.IsInf(v, 0) != (i >= n && i%n == n-1) {
							t.Fatalf("n = %d: entry %d is %v", n, i, v)
						}
					}
				})
			}
		}
	})
}

func TestMulLowerAndSolveLower(t *testing.T) {
	sizes := [][2]int{{300, 1}, {530, 3}, {280, 48}, {263, 140}, {61, 300}}
	for _, n := range upTo(20, 49, 55) {
		for _, cols := range []int{1, 2, 3, 4 + n, 37 + n} {
			sizes = append(sizes, [2]int{n, cols})
		}
	}
	onEachPath(t, func(t *testing.T, s *source) {
		var w Work
		for _, size := range sizes {
			n, cols := size[0], size[1]
			for _, trans := range both {
				s.twice(func() {
					l, x, b, solved := s.lower(n), s.uniform(n*cols), s.blank(n*cols), s.blank(n*cols)
					soil(&w).MulLower(b, l, x, n, cols, trans)
					expectNear(t, b, times(view(l, n, n, trans), view(x, n, cols, false)), 1e-13, "MulLower", size, trans)
					soil(&w).SolveLower(solved, l, b, n, cols, trans)
					expectNear(t, solved, x, 1e-13, "SolveLower", size, trans)
				})
			}
		}
	})
}

func TestCholeskyAndInverses(t *testing.T) {
	sizes := upTo(50, 64, 97, 131, 280)
	if !testing.Short() {
		sizes = append(sizes, 541)
	}
	onEachPath(t, func(t *testing.T, s *source) {
		var w Work
		for _, n := range sizes {
			s.twice(func() {
				want, l, inv := s.lower(n), s.blank(n*n), s.blank(n*n)
				whole := times(view(want, n, n, false), view(want, n, n, true))
				a := s.copyOf(whole)
				for i := range n {
					fill(a[i*n+i+1:i*n+n], math.NaN())
				}
				soil(&w).Cholesky(l, a, n, false)
				expectNear(t, l, want, 1e-13, "Cholesky", n)
				w.Cholesky(a, a, n, true)
				expectNear(t, a, l, 0, "Cholesky in place", n)

				soil(&w).InvertLower(inv, l, n)
				expectNear(t, times(view(l, n, n, false), view(inv, n, n, false)), identity(n), 1e-13, "InvertLower", n)
				fill(inv, math.NaN())
				soil(&w).InvertCholesky(inv, l, n)
				expectNear(t, times(view(whole, n, n, false), view(inv, n, n, false)), identity(n), 1e-13, "InvertCholesky", n)
				if !mat.Equal(view(inv, n, n, false), view(inv, n, n, true)) {
					t.Fatalf("n = %d: the inverse is not symmetric", n)
				}
			})
		}
	})
}

func TestCholeskyIsStableOnAKernelMatrix(t *testing.T) {
	const n = 150
	onEachPath(t, func(t *testing.T, s *source) {
		a, l := identity(n), s.blank(n*n)
		for i := range a {
			a[i] = 1e-12*a[i] + math.Exp(-math.Pow(float64(i/n-i%n)/40, 2))
		}
		new(Work).Cholesky(l, a, n, false)
		expectNear(t, times(view(l, n, n, false), view(l, n, n, true)), a, 2e-15)
	})
}

func TestSingularMatrices(t *testing.T) {
	isNumber := func(v float64) bool { return !math.IsNaN(v) }
	onEachPath(t, func(t *testing.T, s *source) {
		var w Work
		for _, n := range upTo(20, 70) {
			s.twice(func() {
				want, l, j := s.lower(n), s.blank(n*n), s.IntN(n)
				for i := range n {
					want[i*n+j] = 0
				}
				a := times(view(want, n, n, false), view(want, n, n, true))
				w.Cholesky(l, a, n, true)
				expectNear(t, l, want, 1e-13, "semidefinite", n)
				for _, trans := range both {
					x := s.uniform(3 * n)
					w.SolveLower(x, l, x, n, 3, trans)
					expectNear(t, x[3*j:], []float64{0, 0, 0}, 0, "zero pivot", n)
				}

				a[j*n+j]--
				w.Cholesky(l, a, n, true)
				expectNear(t, l, want, 1e-13, "negative pivot", n)
				if w.Cholesky(l, a, n, false); slices.ContainsFunc(l, isNumber) {
					t.Fatalf("n = %d: an indefinite matrix was factored", n)
				}
				a[(n-1)*n+j] = math.NaN()
				if w.Cholesky(l, a, n, true); isNumber(l[n*n-1]) {
					t.Fatalf("n = %d: NaN was lost", n)
				}
			})
		}
	})
}

func TestEmptyMatrices(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		var w Work
		c := s.blank(6)
		w.MatMul(c, nil, nil, 2, 0, 3, false, false)
		expectNear(t, c, make([]float64, 6), 0)
		w.MatMul(nil, nil, c, 0, 2, 3, false, true)
		w.MulLower(nil, c, nil, 2, 0, true)
		w.SolveLower(nil, c, nil, 2, 0, false)
		w.Cholesky(nil, nil, 0, false)
		w.InvertCholesky(nil, nil, 0)
		Transpose(nil, nil, 0, 5)
	})
}

func TestAnyAlignmentGivesTheSameBitsWithoutAllocating(t *testing.T) {
	const n = 61
	onEachPath(t, func(t *testing.T, s *source) {
		var w Work
		l, p := s.lower(n), s.pair(n, 3, true)
		run := func(memory []float64) {
			a, b := memory[:n*n], memory[n*n:][:n*n]
			copy(b, l)
			w.MatMul(a, b, b, n, n, n, false, true)
			w.Cholesky(b, a, n, false)
			w.InvertCholesky(a, b, n)
			w.SolveLower(a, b, a, n, n, true)
			Sin(b, a)
			b[0] = dot(a, b) + Sum(a)
			p.Nu = b
			w.PairMoments(a, p)
		}
		want, memory := s.blank(2*n*n), s.blank(2*n*n+8)
		run(want)
		for shift := range 8 {
			if count := testing.AllocsPerRun(2, func() { run(memory[shift:]) }); count > 0 {
				t.Errorf("%v allocations", count)
			}
			expectNear(t, memory[shift:], want, 0, "shift", shift)
		}
	})
}
