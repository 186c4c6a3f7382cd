package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A trial prepares a kernel on n-sized data. It returns the inputs that may be tampered with, and the call.
type trial func(s *source, n int) (inputs [][]float64, run func() []float64)

func ofVectors(kernel func(dst, a, b []float64)) trial {
	return func(s *source, n int) ([][]float64, func() []float64) {
		dst, a, b := s.uniform(n), s.uniform(n), s.uniform(n)
		return [][]float64{a, b}, func() []float64 { kernel(dst, a, b); return dst }
	}
}

// ofMatrices gives a kernel an n×n result, two n×n operands and a vector.
func ofMatrices(kernel func(c, a, b, x []float64, n int)) trial {
	return func(s *source, n int) ([][]float64, func() []float64) {
		c, a, b, x := s.uniform(n*n), s.uniform(n*n), s.uniform(n*n), s.uniform(n)
		return [][]float64{a, b, x}, func() []float64 { kernel(c, a, b, x, n); return c }
	}
}

// ofTriangle gives a kernel an n×n result, a triangle and an operand. Only the triangle's last row is tampered with.
func ofTriangle(kernel func(c, l, b []float64, n int)) trial {
	return func(s *source, n int) ([][]float64, func() []float64) {
		c, l, b := s.uniform(n*n), s.lower(n), s.uniform(n*n)
		return [][]float64{b, l[(n-1)*n : n*n-1]}, func() []float64 { kernel(c, l, b, n); return c }
	}
}

// entryForEntry holds the kernels whose infinities and NaNs must fall on the same entries on every path.
func entryForEntry(w *Work) map[string]trial {
	trials := map[string]trial{
		"Add": ofVectors(Add), "Sub": ofVectors(Sub), "Mul": ofVectors(Mul), "Div": ofVectors(Div), "MulExp2": ofVectors(MulExp2),
		"Scale":        ofVectors(func(dst, a, b []float64) { Scale(dst, a, b[0]) }),
		"AddScaled":    ofVectors(func(dst, a, b []float64) { copy(dst, a); AddScaled(dst, b, a[0]) }),
		"Dot":          ofVectors(func(dst, a, b []float64) { fill(dst, dot(a, b)) }),
		"Sum":          ofVectors(func(dst, a, _ []float64) { fill(dst, Sum(a)) }),
		"SinCos, sin":  ofVectors(func(dst, a, b []float64) { SinCos(dst, b, a) }),
		"SinCos, cos":  ofVectors(func(dst, a, b []float64) { SinCos(b, dst, a) }),
		"Transpose":    ofMatrices(func(c, a, _, _ []float64, n int) { Transpose(c, a, n, n) }),
		"ColumnDots":   ofMatrices(func(c, a, b, _ []float64, n int) { clear(c); ColumnDots(c[:n], a, b, n) }),
		"scaleColumns": ofMatrices(func(c, a, _, x []float64, n int) { scaleColumns(c, a, x, n) }),
		"AddOuterRows": ofMatrices(func(c, a, _, x []float64, n int) { copy(c, a); AddOuterRows(c, a, x, 0, n) }),
	}
	for name, f := range map[string]func(dst, x []float64){"Sqrt": Sqrt, "Exp": Exp, "Tanh": Tanh, "Sin": Sin, "Cos": Cos} {
		trials[name] = ofVectors(func(dst, a, _ []float64) { f(dst, a) })
	}
	for _, transA := range both {
		for _, transB := range both {
			trials[fmt.Sprint("MatMul ", transA, transB)] = ofMatrices(func(c, a, b, _ []float64, n int) { w.MatMul(c, a, b, n, n, n, transA, transB) })
		}
		trials[fmt.Sprint("MatMul by a vector ", transA)] = ofMatrices(func(c, a, _, x []float64, n int) { clear(c); w.MatMul(c, a, x, n, n, 1, transA, false) })
	}
	return trials
}

// inBlocks holds those in which an infinity may meet a stored zero or a padded lane on one path and not on another.
func inBlocks(w *Work) map[string]trial {
	trials := map[string]trial{
		"MulLowerRows":   ofTriangle(func(c, l, b []float64, n int) { clear(c); MulLowerRows(c, l, b[len(b)-n:], 0, n) }),
		"MulPackedRows":  ofMatrices(func(c, a, _, x []float64, n int) { clear(c); MulPackedRows(c, a, x, 0, n) }),
		"Cholesky":       ofTriangle(func(c, l, _ []float64, n int) { w.Cholesky(c, l, n, false) }),
		"InvertLower":    ofTriangle(func(c, l, _ []float64, n int) { w.InvertLower(c, l, n) }),
		"InvertCholesky": ofTriangle(func(c, l, _ []float64, n int) { w.InvertCholesky(c, l, n) }),
	}
	for _, flag := range both {
		trials[fmt.Sprint("MulLower ", flag)] = ofTriangle(func(c, l, b []float64, n int) { w.MulLower(c, l, b, n, n, flag) })
		trials[fmt.Sprint("SolveLower ", flag)] = ofTriangle(func(c, l, b []float64, n int) { w.SolveLower(c, l, b, n, n, flag) })
		trials[fmt.Sprint("PairMoments ", flag)] = func(s *source, n int) ([][]float64, func() []float64) {
			p, out := s.pair(n, 2, flag), s.blank(17)
			return [][]float64{p.Left, p.Nu}, func() []float64 { w.PairMoments(out, p); return out }
		}
	}
	return trials
}

// tamperings change an input, at its last entry, which lies in the tail, or throughout.
var tamperings = map[string]func(x []float64){
	"+Inf last":      func(x []float64) { x[len(x)-1] = math.Inf(1) },
	"-Inf first":     func(x []float64) { x[0] = math.Inf(-1) },
	"NaN last":       func(x []float64) { x[len(x)-1] = math.NaN() },
	"subnormal last": func(x []float64) { x[len(x)-1] = -5e-324 },
	"all subnormal":  func(x []float64) { scalePortable(x, x, 0x1p-1030) },
}

func notFinite(x float64) bool { return math.IsNaN(x - x) }

// disagreement returns the first entry on which two results differ by more than rounding, or −1.
func disagreement(got, want []float64, sameEntries bool) int {
	if spoiled := slices.IndexFunc(want, notFinite); !sameEntries && slices.ContainsFunc(got, notFinite) != (spoiled >= 0) {
		return max(spoiled, slices.IndexFunc(got, notFinite))
	}
	size := 0.0
	for _, x := range want {
		if !notFinite(x) {
			size = max(size, math.Abs(x))
		}
	}
	for i := range want {
		if notFinite(got[i]) || notFinite(want[i]) {
			if sameEntries && ulps(got[i], want[i]) != 0 {
				return i
			}
		} else if math.Abs(got[i]-want[i]) > 1e-12*size+1000*math.SmallestNonzeroFloat64 {
			return i
		}
	}
	return -1
}

// The sizes cover every tail of the widest tile, which has 32 columns.
func TestEveryKernelAgreesWithThePortableOneOnSpecialNumbers(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		if path == portable {
			t.Skip("this path is the reference")
		}
		for sameEntries, trials := range map[bool]map[string]trial{true: entryForEntry(new(Work)), false: inBlocks(new(Work))} {
			for name, prepare := range trials {
				for how, tamper := range tamperings {
					for _, n := range upTo(41) {
						got, want := tampered(s, path, prepare, n, tamper), tampered(s, portable, prepare, n, tamper)
						for input := range got {
							if i := disagreement(got[input], want[input], sameEntries); i >= 0 {
								t.Fatalf("%s of size %d, %s in input %d: entry %d is %v, want %v", name, n, how, input, i, got[input][i], want[input][i])
							}
						}
					}
				}
			}
		}
	})
}

// tampered returns a kernel's results on one path, with each input in turn tampered with. The data depend on n alone.
func tampered(s *source, on instructionSet, prepare trial, n int, tamper func([]float64)) (results [][]float64) {
	defer func(was instructionSet) { path = was }(path)
	path = on
	for k, count := 0, 1; k < count; k++ {
		s.Rand, s.used = rand.New(rand.NewPCG(uint64(n), 0)), 0
		inputs, run := prepare(s, n)
		if count = len(inputs); len(inputs[k]) > 0 {
			tamper(inputs[k])
		}
		results = append(results, slices.Clone(run()))
	}
	return results
}
