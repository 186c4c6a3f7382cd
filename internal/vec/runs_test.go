package vec

import (
	"slices"
	"testing"
)

func TestRunsAreExactAndInOrder(t *testing.T) {
	cases := map[string]struct {
		vector func(*Runs)
		scalar func(a, b float64) float64
	}{
		"Copy": {(*Runs).Copy, func(a, _ float64) float64 { return a }},
		"Add":  {(*Runs).Add, func(a, b float64) float64 { return a + b }},
		"Sub":  {(*Runs).Sub, func(a, b float64) float64 { return a - b }},
		"Mul":  {(*Runs).Mul, func(a, b float64) float64 { return a * b }},
		"Div":  {(*Runs).Div, func(a, b float64) float64 { return a / b }},
		"Max":  {(*Runs).Max, func(a, b float64) float64 { return max(a, b) }},
	}
	// The first slice is both dst and a. Its middle row is written twice, and its first is read after it is written.
	rows := [][3]int{{0, 2, 1}, {1, 1, 0}, {2, 0, 1}, {1, 1, 1}}
	onEachPath(t, func(t *testing.T, s *source) {
		for name, c := range cases {
			for n := range 75 {
				s.twice(func() {
					x, b := s.mixed(3*n), s.mixed(2*n)
					want := slices.Clone(x)
					for _, row := range rows {
						for i := range n {
							want[row[0]*n+i] = c.scalar(want[row[1]*n+i], b[row[2]*n+i])
						}
					}
					c.vector(NewRuns(x, x, b, len(rows), n, func(k int) [3]int { return [3]int{rows[k][0] * n, rows[k][1] * n, rows[k][2] * n} }))
					for i := range x {
						if ulps(x[i], want[i]) != 0 {
							t.Fatalf("%s: entry %d in runs of %d is %v, want %v", name, i, n, x[i], want[i])
						}
					}
				})
			}
		}
	})
}

func TestARunOutsideItsSliceIsRefused(t *testing.T) {
	x := make([]float64, 8)
	for _, start := range [][3]int{{5, 0, 0}, {0, -1, 0}, {0, 0, 5}} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("a run of 4 from %v was accepted", start)
				}
			}()
			NewRuns(x, x, x, 1, 4, func(int) [3]int { return start })
		}()
	}
}

func TestPositive(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		for n := range 110 {
			s.twice(func() {
				x, dst := s.mixed(n), s.blank(n)
				Positive(dst, x)
				for i := range n {
					if want := map[bool]float64{true: 1}[x[i] > 0]; ulps(dst[i], want) != 0 {
						t.Fatalf("Positive(%v) at %d of %d = %v", x[i], i, n, dst[i])
					}
				}
			})
		}
	})
}
