package vec

import "math"

// smallFactor is the largest matrix that is quicker to factor entry by entry.
const smallFactor = 12

// Cholesky sets l to the lower triangular L with LLᵀ = A, using only a's lower triangle. l may be a.
//
// A pivot that is not positive fills l with NaN. But if semidefinite is set, a pivot
// of at most 4nε·|aⱼⱼ| gives a column of zeros instead.
func (w *Work) Cholesky(l, a []float64, n int, semidefinite bool) {
	l = l[:n*n]
	f := factorisation{a: a[:n*n], n: n, semidefinite: semidefinite}
	var ok bool
	if n <= smallFactor {
		ok = f.factorCorner(l, a, n, 0, n)
	} else {
		ok = w.factorLarge(&f, l)
	}
	if !ok {
		fill(l, math.NaN())
		return
	}
	for i := range n {
		clear(l[i*n+i+1 : i*n+n])
	}
}

type factorisation struct {
	a            []float64
	n            int
	semidefinite bool
	u            matrix // starts as A's upper triangle and ends as Lᵀ
}

// factorLarge works on Lᵀ, in which the kernels can run along rows.
func (w *Work) factorLarge(f *factorisation, l []float64) bool {
	n := f.n
	f.u = w.scratch.square(n)
	for i := 0; i < n; i += band {
		to := min(i+band, n)
		assign(f.u.from(0, i), dense(f.a, n, n).transposed().from(0, i), to, to-i)
	}
	if !w.factor(f, 0, n) {
		return false
	}
	for j := 0; j < n; j += band {
		assign(dense(l, n, n).from(j, j), f.u.transposed().from(j, j), n-j, min(band, n-j))
	}
	return true
}

// factor finishes rows [from, to) of Lᵀ, given that the earlier ones have been subtracted from them.
func (w *Work) factor(f *factorisation, from, to int) bool {
	if to-from <= tileRows {
		return f.factorStrip(from, to)
	}
	mid := split(from, to)
	if !w.factor(f, from, mid) {
		return false
	}
	c, b := f.u.from(mid, mid), f.u.from(from, mid)
	a := b.transposed()
	w.multiply(&c, &a, &b, to-mid, mid-from, f.n-mid, minus, structure{c: upper})
	return w.factor(f, mid, to)
}

func (f *factorisation) factorStrip(from, to int) bool {
	var corner [tileRows * tileRows]float64
	u, stride, size := f.u.from(from, from).data, f.u.down, to-from
	transpose(corner[:], u, size, size, tileRows, stride)
	if !f.factorCorner(corner[:], corner[:], tileRows, from, size) {
		return false
	}
	var p triangle
	p.x, p.n, p.cols = u[size:], size, f.n-to
	for i := range size {
		for j, v := range corner[i*tileRows:][:i+1] {
			p.l[i][j], u[j*stride+i] = v, v
		}
		p.l[i][i], p.offsets[i] = reciprocal(p.l[i][i]), i*stride
	}
	substitute(&p)
	return true
}

// factorCorner factors the size×size lower triangle of a into l, which may be a.
// Its first row is row first of the whole matrix.
func (f *factorisation) factorCorner(l, a []float64, stride, first, size int) bool {
	for j := range size {
		row := l[j*stride:][:j]
		pivot := a[j*stride+j] - shortDot(row, row)
		var root, inverse float64
		switch {
		case f.semidefinite && f.isNegligible(pivot, first+j):
		case f.semidefinite || pivot > 0:
			root = math.Sqrt(pivot)
			inverse = 1 / root
		default:
			return false
		}
		l[j*stride+j] = root
		for i := (j + 1) * stride; i < size*stride; i += stride {
			l[i+j] = (a[i+j] - shortDot(row, l[i:i+j])) * inverse
		}
	}
	return true
}

// isNegligible reports whether pivot j is within rounding of zero, or below. +Inf and NaN are not.
func (f *factorisation) isNegligible(pivot float64, j int) bool {
	const epsilon = 0x1p-52
	return pivot-4*float64(f.n)*epsilon*math.Abs(f.a[j*f.n+j]) <= 0
}

func fill(dst []float64, v float64) {
	for i := range dst {
		dst[i] = v
	}
}
