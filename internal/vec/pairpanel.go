package vec

import "math"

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
// One vector past the last row of terms may be overwritten.
type pairPanel struct {
	rows, cols, dim  int
	first            int       // the panel's first column in q, v, right and colSums
	nu, q            []float64 // dim rows, stride apart
	stride           int
	u, v             []float64
	left, right      []float64
	w                []float64
	wStride          int // zero if there is no w
	terms            []float64
	rowSums, colSums []float64
}

// pairTermsPortable makes three passes, each of which keeps its numbers in registers. It takes four columns at a time.
func pairTermsPortable(p *pairPanel) {
	const four = 4
	width := pairVectors * shapes[portable].lanes
	terms := p.terms[:p.rows*width]
	if p.cols < width {
		clear(terms)
	}
	for j := 0; j < p.cols; j += four {
		p.exponents(terms[j:], width, p.first+j)
	}
	flooredExp2(terms, terms)
	for j := 0; j < p.cols; j += four {
		p.weigh(terms[j:], width, j)
	}
}

// exponents writes uᵢ + vⱼ + νᵢ·qⱼ for four columns, two rows at a time.
func (p *pairPanel) exponents(terms []float64, width, column int) {
	v, nu, q, stride := (*[4]float64)(p.v[column:]), p.nu[:p.dim*p.stride], p.q[min(column, len(p.q)):], p.stride
	for i := 0; i < p.rows; i += 2 {
		u := (*[2]float64)(p.u[i:])
		a0, a1, a2, a3 := u[0]+v[0], u[0]+v[1], u[0]+v[2], u[0]+v[3]
		b0, b1, b2, b3 := u[1]+v[0], u[1]+v[1], u[1]+v[2], u[1]+v[3]
		for k := 0; k < len(nu); k += stride {
			x, y := nu[k+i:k+i+2:k+i+2], q[k:k+4:k+4]
			a0, a1, a2, a3 = a0+x[0]*y[0], a1+x[0]*y[1], a2+x[0]*y[2], a3+x[0]*y[3]
			b0, b1, b2, b3 = b0+x[1]*y[0], b1+x[1]*y[1], b2+x[1]*y[2], b3+x[1]*y[3]
		}
		a, b := (*[4]float64)(terms[i*width:]), (*[4]float64)(terms[(i+1)*width:])
		a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3] = a0, a1, a2, a3, b0, b1, b2, b3
	}
}

// weigh multiplies four columns of terms, from column j of the panel, by their weights, and adds them up.
func (p *pairPanel) weigh(terms []float64, width, j int) {
	right, sums := (*[4]float64)(p.right[p.first+j:]), (*[4]float64)(p.colSums[p.first+j:])
	s0, s1, s2, s3, w := sums[0], sums[1], sums[2], sums[3], new([4]float64)
	for i, left := range p.left[:p.rows] {
		if p.wStride > 0 {
			w = (*[4]float64)(p.w[i*p.wStride+j:])
		}
		t := (*[4]float64)(terms[i*width:])
		t0, t1, t2, t3 := t[0]*(left*right[0]-w[0]), t[1]*(left*right[1]-w[1]), t[2]*(left*right[2]-w[2]), t[3]*(left*right[3]-w[3])
		t[0], t[1], t[2], t[3] = t0, t1, t2, t3
		s0, s1, s2, s3 = s0+t0, s1+t1, s2+t2, s3+t3
		p.rowSums[i*width/pairVectors] += (t0 + t1) + (t2 + t3)
	}
	*sums = [4]float64{s0, s1, s2, s3}
}

// rootsOfTwo holds the bits of 2^(j/256).
var rootsOfTwo = func() (roots [256]uint64) {
	for j := range roots {
		roots[j] = math.Float64bits(math.Exp2(float64(j) / 256))
	}
	return roots
}()

// flooredExp2 sets dst = 2ˣ, but no less than 2⁻⁷⁰⁰. With k = 256x to the nearest whole number, that is
// 2^⌊k/256⌋ times a root of two, times the exponential of so small an r that five terms of its series suffice.
func flooredExp2(dst, x []float64) {
	const rounder = 0x1.8p52 / 256 // leaves k in the low bits of a sum
	for i, power := range x[:len(dst)] {
		if power < -700 {
			power = -700
		} else if !(power < 1023) {
			dst[i] = math.Exp2(power)
			continue
		}
		shifted := power + rounder
		k, r := math.Float64bits(shifted), (power-(shifted-rounder))*math.Ln2
		near, r2 := math.Float64frombits(rootsOfTwo[k%256]+k/256<<52), r*r
		dst[i] = near + near*(r+r2*(1.0/2+r*(1.0/6)+r2*(1.0/24)))
	}
}
