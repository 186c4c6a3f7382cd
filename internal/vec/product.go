package vec

import "math"

// tileRows is the height of the tile of a product that the kernels hold in registers.
const tileRows = 6

// What a product does to C: its sign, or zero.
const (
	overwrite = 0
	plus      = 1
	minus     = -1
)

// noZeros is the bZeros of a full matrix.
const noZeros = math.MinInt / 2

// A product is the kernels' task: C (m×n) = A (m×k) · B (k×n), or C += sign·A·B. No size is zero.
//
// For outerProducts, B comes in panels of tileCols columns, which start bPanel apart and have
// contiguous rows. For innerProducts, the rows of A and the columns of B are contiguous.
type product struct {
	c, a, b               []float64
	m, k, n               int
	cDown, aDown, aAcross int
	bDown, bAcross        int
	bPanel                int
	bZeros                int // column j of B starts with bZeros + j zeros, which may be skipped
	sign                  float64
}

func (p *product) put(i, j int, v float64) {
	if c := &p.c[i*p.cDown+j]; p.sign == overwrite {
		*c = v
	} else {
		*c += p.sign * v
	}
}

func outerProductsPortable(p *product) {
	width := shapes[path].tileCols
	for first := 0; first < p.n; first += width {
		panel, skip := p.b[first/width*p.bPanel:], max(0, p.bZeros+first)
		cols := min(width, p.n-first)
		for i := range p.m {
			a := p.a[i*p.aDown:]
			j := 0
			for ; j+4 <= cols; j += 4 {
				var s0, s1, s2, s3 float64
				for l := skip; l < p.k; l++ {
					x, b := a[l*p.aAcross], (*[4]float64)(panel[l*p.bDown+j:])
					s0, s1, s2, s3 = s0+x*b[0], s1+x*b[1], s2+x*b[2], s3+x*b[3]
				}
				for l, s := range [...]float64{s0, s1, s2, s3} {
					p.put(i, first+j+l, s)
				}
			}
			for ; j < cols; j++ {
				var s float64
				for l := skip; l < p.k; l++ {
					s += a[l*p.aAcross] * panel[l*p.bDown+j]
				}
				p.put(i, first+j, s)
			}
		}
	}
}

func innerProductsPortable(p *product) {
	for j := range p.n {
		for i := range p.m {
			p.put(i, j, dotPortable(p.a[i*p.aDown:][:p.k], p.b[j*p.bAcross:]))
		}
	}
}

// set describes a product of full matrices that are used where they lie.
func (p *product) set(c, a, b *matrix, m, k, n int, sign float64) {
	p.c, p.cDown = c.data, c.down
	p.a, p.aDown, p.aAcross = a.data, a.down, a.across
	p.b, p.bDown, p.bAcross = b.data, b.down, b.across
	p.m, p.k, p.n, p.sign = m, k, n, sign
	p.bPanel, p.bZeros = shapes[path].tileCols, noZeros
}
