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
// If one overflows the sums are not finite, and if ν, A, B or C is not finite they are NaN.
func (w *Work) PairMoments(out []float64, p *Pair) {
	out = out[:3*p.Dim*p.Dim+2*p.Dim+1]
	if p.N == 0 {
		clear(out)
		return
	}
	s := pairSums{Work: w, Pair: p}
	s.allocate()
	if !s.prepare() {
		fill(out, math.NaN())
		return
	}
	width := pairVectors * shapes[path].lanes
	for j := (p.N - 1) &^ (width - 1); j >= 0; j -= width {
		s.addPanel(j, width)
	}
	s.moments(out)
}

// pairSums is the state of PairMoments. In it, log₂ of the exponential is uᵢ + vⱼ + νᵢ·qⱼ.
// Each row of N numbers is padded to whole vectors, with points that have no weight.
type pairSums struct {
	*Work
	*Pair
	padded int

	nu, left, right []float64
	u, v, q         []float64 // adjacent
	terms, edge     []float64 // a panel of T, and of W
	rowLanes        []float64 // a vector of partial sums for each row of T
	// These are adjacent too. Column j of gathered is Σᵢ Tᵢⱼνᵢ.
	gathered, colSums, rowSums, weighted []float64
	small                                []float64
}

func (s *pairSums) allocate() {
	lanes, d := shapes[path].lanes, s.Dim
	s.padded = roundUp(s.N, lanes)
	free := s.scratch.take(s.padded*(5*d+6+(2*pairVectors+1)*lanes) + (3*d+2)*d + lanes)
	rows := func(n int) []float64 {
		taken := free[:n*s.padded]
		free = free[len(taken):]
		return taken
	}
	s.nu, s.left, s.right = rows(d), rows(1), rows(1)
	s.u, s.v, s.q = rows(1), rows(1), rows(d)
	s.terms, s.edge, s.rowLanes = rows(pairVectors*lanes), rows(pairVectors*lanes), rows(lanes)
	s.gathered, s.colSums, s.rowSums, s.weighted = rows(d), rows(1), rows(1), rows(2*d)
	s.small = free
}

// prepare fills in all that depends on one point only, and reports whether it is finite.
func (s *pairSums) prepare() bool {
	n, d := s.N, s.Dim
	if n < s.padded {
		clear(s.nu[:(d+2)*s.padded])
	}
	copyBlock(s.nu, s.Nu[:d*n], d, n, s.padded, n)
	copy(s.left, s.Left[:n])
	copy(s.right, s.Right[:n])
	clear(s.rowLanes)
	clear(s.colSums)

	s.quadratic(s.u, s.A)
	if s.Symmetric {
		copy(s.v, s.u)
	} else {
		s.quadratic(s.v, s.B)
	}
	Scale(s.small[:d*d], s.C, math.Log2E)
	s.MatMul(s.q, s.small, s.nu, d, d, s.padded, false, false)
	total := Sum(s.u[:(d+2)*s.padded])
	fill(s.u[n:], math.Inf(-1))
	fill(s.v[n:], math.Inf(-1))
	return !math.IsNaN(total) && !math.IsInf(total, 0)
}

// quadratic sets dstᵢ = ½ νᵢᵀMνᵢ · log₂e.
func (s *pairSums) quadratic(dst, m []float64) {
	s.MatMul(s.q, m, s.nu, s.Dim, s.Dim, s.padded, false, false)
	Mul(s.q, s.q, s.nu)
	fill(s.small[:s.Dim], math.Log2E/2)
	s.MatMul(dst, s.small, s.q, 1, s.Dim, s.padded, false, false)
}

// addPanel takes in the columns of T from j on, at most width of them.
//
// A symmetric T is U + Uᵀ, where U has the blocks above the diagonal and half of each on it,
// and only U is taken in. Panels go from right to left, so the halved rows are not used again.
func (s *pairSums) addPanel(j, width int) {
	n, rows, cols := s.N, s.N, min(width, s.padded-j)
	if s.Symmetric {
		rows = min(n, j+width)
		for i := j; i < rows; i++ {
			s.u[i]--
		}
	}
	var p pairPanel
	p.rows, p.cols, p.dim, p.stride = roundUp(rows, pairRows), cols, s.Dim, s.padded
	p.nu, p.u, p.left, p.rowSums = s.nu, s.u, s.left, s.rowLanes
	p.q, p.v, p.right, p.colSums = s.q[min(j, len(s.q)):], s.v[j:], s.right[j:], s.colSums[j:]
	p.terms = s.terms
	if s.W != nil {
		p.w, p.wStride = s.W[j:n*n], n
		if j+cols > n || p.rows > n {
			clear(s.edge)
			copyBlock(s.edge, p.w, rows, min(cols, n-j), width, n)
			p.w, p.wStride = s.edge, width
		}
	}
	pairTerms(&p)
	if s.Dim > 0 {
		var gather product
		gather.set(&matrix{s.gathered[j:], s.padded, 1}, &matrix{s.nu, s.padded, 1}, &matrix{s.terms, width, 1}, s.Dim, rows, cols, overwrite)
		outerProducts(&gather)
	}
}

// moments turns the sums over rows and over columns into the result.
func (s *pairSums) moments(out []float64) {
	d, n, lanes := s.Dim, s.padded, shapes[path].lanes
	ones := s.small[:lanes]
	fill(ones, 1)
	var p product
	p.set(&matrix{s.rowSums, n, 1}, &matrix{ones, lanes, 1}, &matrix{s.rowLanes, 1, lanes}, 1, lanes, n, overwrite)
	innerProducts(&p)

	sides := [][]float64{s.colSums, s.rowSums}
	if s.Symmetric {
		Add(s.colSums, s.colSums, s.rowSums)
		sides = sides[:1]
	}
	for side, sums := range sides {
		for k := range d {
			Mul(s.weighted[(side*d+k)*n:][:n], s.nu[k*n:], sums)
		}
	}
	// Row k of table holds the inner products of ν's row k with gathered, colSums, rowSums and weighted.
	cols := (1+len(sides))*d + 2
	table := s.small[:d*cols]
	s.MatMul(table, s.nu, s.gathered[:cols*n], d, n, cols, false, true)

	ii, jj, ij, i, j := out, out[d*d:], out[2*d*d:], out[3*d*d:], out[3*d*d+d:]
	last := len(sides) - 1
	for k := range d {
		row := table[k*cols:][:cols]
		j[k], i[k] = row[d], row[d+last]
		for l := range d {
			jj[k*d+l], ii[k*d+l], ij[k*d+l] = row[d+2+l], row[d+2+last*d+l], table[l*cols+k]
			if s.Symmetric {
				ij[k*d+l] += row[l]
			}
		}
	}
	out[len(out)-1] = Sum(s.colSums)
}

// The shape of the tile of terms that the kernel holds in registers.
const (
	pairRows    = 4
	pairVectors = 2
)

// A pairPanel is the kernel's task: to store the rows×cols terms
//
//	(leftᵢ·rightⱼ − wᵢⱼ) · 2^(uᵢ + vⱼ + νᵢ·qⱼ)
//
// in rows of pairVectors vectors, and add them to colSums and to each row's vector in rowSums.
// rows is a multiple of pairRows, and cols is a whole number of vectors.
type pairPanel struct {
	rows, cols, dim  int
	nu, q            []float64 // dim rows, stride apart
	stride           int
	u, v             []float64
	left, right      []float64
	w                []float64
	wStride          int // zero if there is no w
	terms            []float64
	rowSums, colSums []float64
}

func pairTermsPortable(p *pairPanel) {
	lanes := shapes[path].lanes
	for i := range p.rows {
		terms := p.terms[i*pairVectors*lanes:][:p.cols]
		for j := 0; j < p.cols; j += 4 {
			u, v := p.u[i], (*[4]float64)(p.v[j:])
			x0, x1, x2, x3 := u+v[0], u+v[1], u+v[2], u+v[3]
			for k := 0; k < p.dim*p.stride; k += p.stride {
				nu, q := p.nu[k+i], (*[4]float64)(p.q[k+j:])
				x0, x1, x2, x3 = x0+nu*q[0], x1+nu*q[1], x2+nu*q[2], x3+nu*q[3]
			}
			terms[j], terms[j+1], terms[j+2], terms[j+3] = x0, x1, x2, x3
		}
		var total float64
		for j, x := range terms {
			weight := p.left[i] * p.right[j]
			if p.wStride > 0 {
				weight -= p.w[i*p.wStride+j]
			}
			term := weight * flooredExp2(x)
			terms[j], p.colSums[j], total = term, p.colSums[j]+term, total+term
		}
		p.rowSums[i*lanes] += total
	}
}

// flooredExp2 returns 2ˣ = 2ᵏ2ʳ, but no less than 2⁻⁷⁰⁰.
func flooredExp2(x float64) float64 {
	if x < -700 {
		return 0x1p-700
	} else if x > 1024 {
		return math.Inf(1)
	}
	const rounder = 0x1.8p52 + 1023 // leaves k's exponent field in the low bits of a sum
	shifted, c := x+rounder, &exp2Series
	r := x - (shifted - rounder)
	r2 := r * r
	r4 := r2 * r2
	rest := c[2] + r*c[3] + r2*(c[4]+r*c[5]) + r4*(c[6]+r*c[7]+r2*(c[8]+r*c[9])+r4*(c[10]+r*c[11]))
	return (c[0] + (r*c[1] + r2*rest)) * math.Float64frombits(math.Float64bits(shifted)<<52)
}
