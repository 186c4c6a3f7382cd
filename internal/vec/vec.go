// Package vec holds the dense numerical kernels: elementwise functions, matrix products,
// Cholesky factors, and the double sum of moment matching.
//
// Matrices are row-major []float64 with no stride. An output may share memory with an input
// only where that is said. Every function runs on its caller's goroutine, allocates nothing
// once its Work has grown, and gives results that do not depend on the slices' alignment.
//
// A few kernels exist three times: in AVX-512 and AVX2 assembly, which ./gen writes, and in
// portable Go, which defines them. The best that the processor can run is chosen at start;
// GODEBUG=cpu.avx512f=off or cpu.avx2=off chooses a lower one. The paths round differently.
package vec

//go:generate go run -C gen .

import "golang.org/x/sys/cpu"

type instructionSet int

const (
	portable instructionSet = iota
	avx2
	avx512
)

// shapes says how each path's kernels want their data laid out. It must agree with ./gen.
var shapes = [...]struct {
	name     string
	lanes    int // float64s in a vector
	tileCols int // width of a tile of a matrix product
}{
	portable: {"portable", 4, 8},
	avx2:     {"avx2", 4, 8},
	avx512:   {"avx512", 8, 32},
}

var path = bestPath()

func bestPath() instructionSet {
	switch x := &cpu.X86; {
	case !hasAssembly || !x.HasAVX2 || !x.HasFMA:
		return portable
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasBMI2:
		return avx512
	default:
		return avx2
	}
}

// Path names the instruction set in use: "avx512", "avx2" or "portable".
func Path() string { return shapes[path].name }

// Work is scratch space that grows on first use. Its zero value works. Keep one per goroutine.
type Work struct {
	packedA, packedB buffer // the operands of a product, rearranged
	scratch          buffer // for the routines that call products
	lent             buffer // for the caller
}

// Borrow returns n numbers with arbitrary values, which are the caller's until it next calls Borrow.
func (w *Work) Borrow(n int) []float64 { return w.lent.take(n) }

type buffer []float64

// take returns n numbers with arbitrary values.
func (b *buffer) take(n int) []float64 {
	if len(*b) < n {
		*b = make(buffer, roundUp(n+n/8, 512)) // blocks of such sizes start on a cache line
	}
	return (*b)[:n]
}

// roundUp rounds n up to a multiple of unit, which is a power of two.
func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }
