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

func pairTermsPortable(p *pairPanel) {
	lanes := shapes[path].lanes
	allQ, allV, right, colSums := p.q[min(p.first, len(p.q)):], p.v[p.first:], p.right[p.first:], p.colSums[p.first:]
	for i := range p.rows {
		terms := p.terms[i*pairVectors*lanes:][:p.cols]
		for j := 0; j < p.cols; j += 4 {
			u, v := p.u[i], (*[4]float64)(allV[j:])
			x0, x1, x2, x3 := u+v[0], u+v[1], u+v[2], u+v[3]
			for k := 0; k < p.dim*p.stride; k += p.stride {
				nu, q := p.nu[k+i], (*[4]float64)(allQ[k+j:])
				x0, x1, x2, x3 = x0+nu*q[0], x1+nu*q[1], x2+nu*q[2], x3+nu*q[3]
			}
			terms[j], terms[j+1], terms[j+2], terms[j+3] = x0, x1, x2, x3
		}
		var total float64
		for j, x := range terms {
			weight := p.left[i] * right[j]
			if p.wStride > 0 {
				weight -= p.w[i*p.wStride+j]
			}
			term := weight * flooredExp2(x)
			terms[j], colSums[j], total = term, colSums[j]+term, total+term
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
