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
	width := shapes[portable].tileCols
	for j := 0; j < p.n; j += 2 {
		skip := max(0, p.bZeros+j)
		b, cols := j/width*p.bPanel+j%width+skip*p.bDown, min(2, p.n-j)
		for i := 0; i < p.m; i += 3 {
			var sums [3][2]float64
			rows := min(3, p.m-i)
			p.sumTile(&sums, i*p.aDown+skip*p.aAcross, b, p.k-skip, rows, cols)
			for r := range rows {
				for c := range cols {
					p.put(i+r, j+c, sums[r][c])
				}
			}
		}
	}
}

// sumTile starts at the given offsets in A and B. A small tile repeats its last row or column.
func (p *product) sumTile(sums *[3][2]float64, aAt, bAt, depth, rows, cols int) {
	if depth <= 0 {
		return
	}
	last, aStep, bStep := (depth-1)*p.aAcross, p.aAcross, p.bDown
	a0, a1, a2 := p.a[aAt:][:last+1], p.a[aAt+min(1, rows-1)*p.aDown:][:last+1], p.a[aAt+(rows-1)*p.aDown:][:last+1]
	b1 := p.b[bAt+cols-1:]
	b0 := p.b[bAt:][:len(b1)]
	var s00, s01, s10, s11, s20, s21 float64
	for l, r := uint(0), 0; l < uint(len(a0)); l, r = l+uint(aStep), r+bStep {
		x, y := b0[r], b1[r]
		s00, s01 = s00+a0[l]*x, s01+a0[l]*y
		s10, s11 = s10+a1[l]*x, s11+a1[l]*y
		s20, s21 = s20+a2[l]*x, s21+a2[l]*y
	}
	*sums = [3][2]float64{{s00, s01}, {s10, s11}, {s20, s21}}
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
