package vec

import "math"

// Pair describes the N×N terms
//
//	Tᵢⱼ = (Leftᵢ·Rightⱼ − Wᵢⱼ) · exp(½ νᵢᵀAνᵢ + ½ νⱼᵀBνⱼ + νᵢᵀCνⱼ)
type Pair struct {
	N, Dim      int
	Nu          []float64 // Dim×N: point i is column i
	A, B, C     []float64 // Dim×Dim each; A and B symmetric
	Left, Right []float64 // N each
	W           []float64 // N×N symmetric, or nil; given only when Symmetric
	Symmetric   bool      // Left = Right, A = B and C = Cᵀ, so half the terms suffice
}

// PairMoments writes 3·Dim² + 2·Dim + 1 numbers, each a sum over all i and j:
//
//	ΣT νᵢνᵢᵀ, ΣT νⱼνⱼᵀ, ΣT νᵢνⱼᵀ, ΣT νᵢ, ΣT νⱼ, ΣT
//
// An exponential below 2⁻⁷⁰⁰ counts as about that much, which keeps subnormal numbers away.
// If one overflows, the sums are not finite.
func (w *Work) PairMoments(out []float64, p *Pair) {
	out = out[:3*p.Dim*p.Dim+2*p.Dim+1]
	if p.N == 0 {
		clear(out)
		return
	}
	var s pairSums
	s.Work, s.Pair = w, p
	s.allocate()
	s.prepare()
	s.addTerms()
	s.moments(out)
}

// pairSums is the state of PairMoments. In it, log₂ of the exponential is uᵢ + vⱼ + νᵢ·qⱼ.
// Each row of N numbers is padded to whole vectors, with points that have no weight.
type pairSums struct {
	*Work
	*Pair
	pairPanel
	edge []float64 // a padded copy of a panel of W
	// stack has 3·Dim + 2 rows, whose inner products with ν's rows are the moments:
	// νᵢ·Σⱼ Tᵢⱼ, νⱼ·Σᵢ Tᵢⱼ, Σᵢ Tᵢⱼνᵢ, Σⱼ Tᵢⱼ and Σᵢ Tᵢⱼ.
	stack []float64
	small []float64
}

func (s *pairSums) allocate() {
	lanes, d := shapes[path].lanes, s.Dim
	s.dim, s.stride = d, roundUp(s.N, lanes)
	free := s.scratch.take(s.stride*(7*d+7+(2*pairVectors+1)*lanes) + (3*d+2)*d + lanes)
	rows := func(n int) []float64 {
		taken := free[:n*s.stride]
		free = free[len(taken):]
		return taken
	}
	s.nu, s.left, s.right = rows(d), rows(1), rows(1)
	s.u, s.v, s.q = rows(1), rows(1), rows(3*d) // q's rows are followed by those of Aν and Bν
	s.terms, s.edge, s.rowSums = rows(pairVectors*lanes+1), rows(pairVectors*lanes), rows(lanes)
	s.stack = rows(3*d + 2)
	s.colSums, s.small = s.stack[(3*d+1)*s.stride:], free
}

// prepare fills in all that depends on one point only.
func (s *pairSums) prepare() {
	n, d, stride := s.N, s.Dim, s.stride
	if n < stride {
		clear(s.nu[:(d+2)*stride]) // and left and right
	}
	copyBlock(s.nu, s.Nu[:d*n], d, n, stride, n)
	copy(s.left, s.Left[:n])
	copy(s.right, s.Right[:n])
	clear(s.rowSums)
	clear(s.colSums)

	forms := 2
	Scale(s.small[:d*d], s.C, math.Log2E)
	Scale(s.small[d*d:2*d*d], s.A, math.Log2E/2)
	if !s.Symmetric {
		forms = 3
		Scale(s.small[2*d*d:3*d*d], s.B, math.Log2E/2)
	}
	s.MatMul(s.q, s.small, s.nu, forms*d, d, stride, false, false)
	columnDots(s.u, s.nu, s.q[d*stride:], d)
	columnDots(s.v, s.nu, s.q[(forms-1)*d*stride:], d)
	const negligible = -1e300
	fill(s.u[n:], negligible)
	fill(s.v[n:], negligible)
}

// addTerms takes in T, one panel of columns at a time.
//
// A symmetric T is U + Uᵀ, where U has the blocks above the diagonal and half of each on it,
// and only U is taken in. Panels go from right to left, so the halved rows are not used again.
func (s *pairSums) addTerms() {
	n, width := s.N, pairVectors*shapes[path].lanes
	var gather product
	gather.set(&matrix{nil, s.stride, 1}, &matrix{s.nu, s.stride, 1}, &matrix{s.terms, width, 1}, s.Dim, n, width, overwrite)
	for j := (n - 1) &^ (width - 1); j >= 0; j -= width {
		rows := n
		if s.Symmetric {
			rows = min(n, j+width)
			for i := j; i < rows; i++ {
				s.u[i]--
			}
		}
		s.first, s.rows, s.cols = j, roundUp(rows, pairRows), min(width, s.stride-j)
		if s.W != nil {
			s.w, s.wStride = s.W[j:n*n], n
			if j+s.cols > n || s.rows > n {
				clear(s.edge)
				copyBlock(s.edge, s.w, rows, min(s.cols, n-j), width, n)
				s.w, s.wStride = s.edge, width
			}
		}
		pairTerms(&s.pairPanel)
		if s.Dim > 0 {
			gather.c, gather.k, gather.n = s.stack[2*s.Dim*s.stride+j:], rows, s.cols
			outerProducts(&gather)
		}
	}
}

// moments turns the sums over rows and over columns into the result.
func (s *pairSums) moments(out []float64) {
	d, n, lanes := s.Dim, s.stride, shapes[path].lanes
	ones, rowSums := s.small[:lanes], s.stack[3*d*n:][:n]
	fill(ones, 1)
	var p product
	p.set(&matrix{rowSums, n, 1}, &matrix{ones, lanes, 1}, &matrix{s.rowSums, 1, lanes}, 1, lanes, n, overwrite)
	innerProducts(&p)

	skip := 0
	if s.Symmetric {
		skip = d // the first two moments are equal
		Add(s.colSums, s.colSums, rowSums)
		copy(rowSums, s.colSums)
	} else {
		scaleColumns(s.stack, s.nu, rowSums, d)
	}
	scaleColumns(s.stack[d*n:], s.nu, s.colSums, d)
	out[len(out)-1] = Sum(s.colSums)
	if d == 0 {
		return
	}
	rows := 3*d + 2 - skip
	p.set(&matrix{s.small, rows, 1}, &matrix{s.nu, n, 1}, &matrix{s.stack[skip*n:], 1, n}, d, n, rows, overwrite)
	innerProducts(&p)
	Transpose(out[skip*d:], s.small, d, rows)
	if s.Symmetric {
		cross := out[2*d*d:][:d*d]
		Transpose(out, cross, d, d)
		Add(cross, cross, out)
		copy(out[:d*d], out[d*d:])
	}
}
