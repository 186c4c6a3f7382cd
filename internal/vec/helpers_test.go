package vec

import (
	"math"
	"math/rand/v2"
	"testing"
)

// onEachPath runs test on every path that this processor can take.
func onEachPath(t *testing.T, test func(t *testing.T, s *source)) {
	t.Helper()
	defer func(best instructionSet) { path = best }(path)
	for path = bestPath(); path >= portable; path-- {
		t.Run(Path(), func(t *testing.T) { test(t, newSource(t)) })
	}
}

// A source makes test data, in slices that border on memory which faults when touched.
type source struct {
	*rand.Rand
	tb      testing.TB
	regions [][]float64
	used    int
	atStart bool
}

const (
	regionSize = 1 << 19
)

func newSource(tb testing.TB) *source { return &source{Rand: rand.New(rand.NewPCG(1, 2)), tb: tb} }

// twice runs a case with each slice's end against a guard, and again with its start against one.
func (s *source) twice(run func()) {
	for _, s.atStart = range []bool{false, true} {
		s.used = 0
		run()
	}
}

// blank returns n NaNs, so that an output which is read or left unwritten shows.
func (s *source) blank(n int) []float64 {
	if s.used == len(s.regions) {
		s.regions = append(s.regions, guardedRegion(s.tb, regionSize))
	}
	from := regionSize - n
	if s.atStart {
		from = 0
	}
	x := s.regions[s.used][from : from+n : from+n]
	s.used++
	fill(x, math.NaN())
	return x
}

func (s *source) copyOf(x []float64) []float64 { return append(s.blank(len(x))[:0], x...) }

// uniform returns n numbers in (−1, 1).
func (s *source) uniform(n int) []float64 { return s.randomise(s.blank(n)) }

func (s *source) randomise(x []float64) []float64 {
	for i := range x {
		x[i] = 2*s.Float64() - 1
	}
	return x
}

// soil fills w's buffers with NaN, so that stale scratch space shows.
func soil(w *Work) *Work {
	for _, b := range []buffer{w.packedA, w.packedB, w.scratch} {
		fill(b, math.NaN())
	}
	return w
}

// expectNear fails unless each number is within tolerance·(1 + |want|) of what is wanted.
func expectNear(t *testing.T, got, want []float64, tolerance float64, name ...any) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*(1+math.Abs(want[i]))) {
			t.Fatalf("%v: entry %d is %v, want %v", name, i, got[i], want[i])
		}
	}
}

func upTo(n int, more ...int) []int {
	sizes := make([]int, n)
	for i := range sizes {
		sizes[i] = i + 1
	}
	return append(sizes, more...)
}

var both = []bool{false, true}
