package vec

import (
	"fmt"
	"testing"
)

func random(tb testing.TB, n int) []float64 { return newSource(tb).randomise(make([]float64, n)) }

// measure times f, and reports its speed in GFLOP/s or in ns/entry.
func measure(b *testing.B, name, unit string, count int, f func()) {
	b.Run(name, func(b *testing.B) {
		f()
		for b.Loop() {
			f()
		}
		each := float64(b.Elapsed().Nanoseconds()) / float64(b.N) / float64(count)
		if unit == gflops {
			each = 1 / each
		}
		b.ReportMetric(each, unit)
	})
}

const gflops, perEntry = "GFLOP/s", "ns/entry"

func BenchmarkPairMoments(b *testing.B) {
	var w Work
	for _, size := range [][2]int{{40, 6}, {80, 6}, {120, 6}, {280, 6}, {300, 9}, {300, 16}, {1000, 6}} {
		for _, symmetric := range both {
			n, dim := size[0], size[1]
			p, out := newSource(b).pair(n, dim, false), make([]float64, 3*dim*dim+2*dim+1)
			if symmetric {
				p.Symmetric, p.W = true, random(b, n*n)
			}
			measure(b, fmt.Sprintf("n=%d/dim=%d/symmetric=%t", n, dim, symmetric), perEntry, n*n, func() { w.PairMoments(out, p) })
		}
	}
}

func BenchmarkElementwise(b *testing.B) {
	for _, n := range []int{1, 6, 36, 400} {
		dst, x := make([]float64, n), random(b, n)
		measure(b, fmt.Sprint("Add/n=", n), perEntry, n, func() { Add(dst, x, x) })
		measure(b, fmt.Sprint("Dot/n=", n), perEntry, n, func() { dst[0] = dot(x, x) })
		for _, f := range functions {
			measure(b, fmt.Sprint(f.name, "/n=", n), perEntry, n, func() { f.vector(dst, x) })
		}
	}
}

func BenchmarkMatMul(b *testing.B) {
	var w Work
	for _, size := range [][3]int{
		{1, 1, 1}, {2, 2, 2}, {4, 4, 4}, {6, 6, 1}, {6, 6, 6}, {9, 9, 9}, {16, 16, 16}, {6, 6, 280}, {6, 280, 6}, {4, 280, 6},
		{1, 280, 280}, {280, 280, 1}, {280, 1, 280}, {1000, 8, 280}, {280, 280, 280}, {512, 512, 512}, {1000, 1000, 1000}, {1024, 1024, 1024},
	} {
		m, k, n := size[0], size[1], size[2]
		c, left, right := make([]float64, m*n), random(b, m*k), random(b, k*n)
		for _, op := range []string{"NN", "NT", "TN", "TT"} {
			measure(b, fmt.Sprintf("%dx%dx%d/%s", m, k, n, op), gflops, 2*m*k*n, func() {
				w.MatMul(c, left, right, m, k, n, op[0] == 'T', op[1] == 'T')
			})
		}
	}
}

func BenchmarkTriangular(b *testing.B) {
	var w Work
	for _, size := range [][2]int{{40, 1}, {280, 1}, {280, 48}, {280, 1000}, {1000, 1}, {1000, 48}, {1000, 1000}} {
		n, cols := size[0], size[1]
		l, x, dst := makeLower(random(b, n*n), n), random(b, n*cols), make([]float64, n*cols)
		for _, trans := range both {
			name := fmt.Sprintf("/n=%d/cols=%d/trans=%t", n, cols, trans)
			measure(b, "MulLower"+name, gflops, n*n*cols, func() { w.MulLower(dst, l, x, n, cols, trans) })
			measure(b, "SolveLower"+name, gflops, n*n*cols, func() { w.SolveLower(dst, l, x, n, cols, trans) })
		}
	}
}

func BenchmarkFactor(b *testing.B) {
	for _, n := range []int{2, 4, 6, 9, 12, 16, 40, 120, 280, 1000, 3000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			var w Work
			l, a, dst := makeLower(random(b, n*n), n), make([]float64, n*n), make([]float64, n*n)
			w.MatMul(a, l, l, n, n, n, false, true)
			measure(b, "Cholesky", gflops, n*n*n/3, func() { w.Cholesky(dst, a, n, false) })
			measure(b, "InvertLower", gflops, n*n*n/3, func() { w.InvertLower(dst, l, n) })
			measure(b, "InvertCholesky", gflops, 2*n*n*n/3, func() { w.InvertCholesky(dst, l, n) })
		})
	}
}
