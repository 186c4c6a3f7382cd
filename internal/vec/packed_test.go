package vec

import "testing"

func TestRowsOfATriangle(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		for _, n := range upTo(21, 64) {
			for from := 0; from < n; from += StripRows {
				for _, to := range []int{n, min(n, from+6)} {
					s.twice(func() { checkRows(t, s, n, from, to) })
				}
			}
		}
	})
}

func checkRows(t *testing.T, s *source, n, from, to int) {
	p, x, a, l := s.uniform(packedStart(n)), s.uniform(n), s.uniform(n), s.blank(n*n)
	lower, symmetric, added := make([]float64, n), make([]float64, n), s.copyOf(p)
	clear(l)
	for i := from; i < to; i++ {
		for j, entry := range p[packedStart(i):][:i+1] {
			l[i*n+j] = entry
			lower[i] += entry * x[j]
			symmetric[i] += entry * x[j]
			if j < i {
				symmetric[j] += entry * x[i]
			}
			added[packedStart(i)+j] += a[i] * x[j]
		}
	}
	y := s.blank(to)
	MulLowerRows(y, l, x, from, to)
	expectNear(t, y[from:], lower[from:to], 1e-14, "MulLowerRows", n, from, to)
	y = s.blank(to)
	MulPackedRows(y, p, x, from, to)
	expectNear(t, y, symmetric[:to], 1e-14, "MulPackedRows", n, from, to)
	AddOuterRows(p, a, x, from, to)
	expectNear(t, p, added, 1e-15, "AddOuterRows", n, from, to)
}
