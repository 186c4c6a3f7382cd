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

func (p *product) put(at int, v float64) {
	if c := &p.c[at]; p.sign == overwrite {
		*c = v
	} else {
		*c += p.sign * v
	}
}

func outerProductsPortable(p *product) {
	width := shapes[portable].tileCols
	for j := 0; j < p.n; j += 2 {
		p.twoColumns(j, j/width*p.bPanel+j%width, 1, max(0, p.bZeros+j))
	}
}

func innerProductsPortable(p *product) {
	if p.m < 3 {
		for j := range p.n {
			for i := range p.m {
				p.put(i*p.cDown+j, dotPortable(p.a[i*p.aDown:][:p.k], p.b[j*p.bAcross:]))
			}
		}
		return
	}
	for j := 0; j < p.n; j += 2 {
		p.twoColumns(j, j*p.bAcross, p.bAcross, 0)
	}
}

// twoColumns computes columns j and j + 1 of C, three rows at a time. In B they start at b and lie gap apart,
// and begin with some zeros. A small tile repeats its last row or column.
func (p *product) twoColumns(j, b, gap, zeros int) {
	second := min(1, p.n-1-j)
	for i := 0; i < p.m; i += 3 {
		var sums [3][2]float64
		rows := min(3, p.m-i)
		if zeros < p.k {
			a, last := p.a[i*p.aDown+zeros*p.aAcross:], (p.k-zeros-1)*p.aAcross
			b := p.b[b+zeros*p.bDown:]
			sumTile(&sums, a[:last+1], a[min(1, rows-1)*p.aDown:], a[(rows-1)*p.aDown:], b, b[second*gap:], p.aAcross, p.bDown)
		}
		for r, at := 0, i*p.cDown+j; r < rows; r, at = r+1, at+p.cDown {
			if p.put(at, sums[r][0]); second > 0 {
				p.put(at+1, sums[r][1])
			}
		}
	}
}

func sumTile(sums *[3][2]float64, a0, a1, a2, b0, b1 []float64, aStep, bStep int) {
	a1, a2, b0 = a1[:len(a0)], a2[:len(a0)], b0[:len(b1)]
	var s00, s01, s10, s11, s20, s21 float64
	for l, r := uint(0), 0; l < uint(len(a0)); l, r = l+uint(aStep), r+bStep {
		x, y := b0[r], b1[r]
		s00, s01 = s00+a0[l]*x, s01+a0[l]*y
		s10, s11 = s10+a1[l]*x, s11+a1[l]*y
		s20, s21 = s20+a2[l]*x, s21+a2[l]*y
	}
	sums[0][0], sums[0][1], sums[1][0], sums[1][1], sums[2][0], sums[2][1] = s00, s01, s10, s11, s20, s21
}

// set describes a product of full matrices that are used where they lie.
func (p *product) set(c, a, b *matrix, m, k, n int, sign float64) {
	p.c, p.cDown = c.data, c.down
	p.a, p.aDown, p.aAcross = a.data, a.down, a.across
	p.b, p.bDown, p.bAcross = b.data, b.down, b.across
	p.m, p.k, p.n, p.sign = m, k, n, sign
	p.bPanel, p.bZeros = shapes[path].tileCols, noZeros
}
