package vec

// A large product takes B in blocks of blockDepth×blockCols, which stay in the second-level
// cache while strips of A, tileRows high, pass through the first.
const (
	blockDepth = 256
	blockCols  = 128
	// cached is how many numbers of an operand are near at hand however they are laid out.
	cached = 3072
	// smallTriangle is the size up to which it costs more to skip zeros than to multiply them.
	smallTriangle = 18
)

// MatMul sets c (m×n) = op(a) (m×k) · op(b) (k×n), where op transposes its argument if asked to.
func (w *Work) MatMul(c, a, b []float64, m, k, n int, transA, transB bool) {
	var p product
	p.c, p.a, p.b = c[:m*n], a[:m*k], b[:k*n]
	p.m, p.k, p.n, p.cDown = m, k, n, n
	p.aDown, p.aAcross, p.bDown, p.bAcross = k, 1, n, 1
	if transA && m > 1 {
		p.aDown, p.aAcross = 1, m
	}
	if transB && n > 1 && k > 1 {
		p.bDown, p.bAcross = 1, k
	}
	if k == 0 {
		clear(p.c)
	}
	w.run(&p, structure{})
}

// MulLower sets c (n×cols) = L·b, or Lᵀ·b if trans. l is n×n, with zeros stored above the diagonal.
func (w *Work) MulLower(c, l, b []float64, n, cols int, trans bool) {
	out, left, right := dense(c, n, cols), dense(l, n, n), dense(b, n, cols)
	s := structure{a: lower}
	if trans {
		left, s.a = left.transposed(), upper
	}
	w.multiply(&out, &left, &right, n, n, cols, overwrite, s)
}

type half uint8

const (
	full half = iota
	lower
	upper
)

// A structure tells multiply what it may skip. Zeros must be stored all the same,
// and entries of C that are not wanted may change.
type structure struct {
	a     half // the part of A that is not zero
	c     half // the part of C that is wanted
	bTail int  // the last bTail columns of B are a lower triangle
}

// multiply sets C (m×n) = A (m×k) · B (k×n), or adds sign·A·B to it. C's rows are contiguous.
func (w *Work) multiply(c, a, b *matrix, m, k, n int, sign float64, s structure) {
	var p product
	p.set(c, a, b, m, k, n, sign)
	w.run(&p, s)
}

// run computes a product of any shape and layout, by whichever way suits it.
func (w *Work) run(p *product, s structure) {
	m, k, n := p.m, p.k, p.n
	if m == 0 || k == 0 || n == 0 {
		return
	}
	if n == 1 && k > 8 && p.cDown == 1 { // cᵀ = bᵀAᵀ has a long row to work along
		p.a, p.aDown, p.aAcross, p.b, p.bDown, p.bAcross = p.b, p.bAcross, p.bDown, p.a, p.aAcross, p.aDown
		m, n, p.m, p.n, s = 1, m, 1, m, structure{}
	}
	p.bPanel, p.bZeros = shapes[path].tileCols, noZeros
	rereadsA := n > 4 && m > n && m*k > 16*cached // inner products pass over A once for every four columns
	switch {
	case p.bDown == 1 && p.aAcross == 1 && !rereadsA && (m*n <= 16 && p.bAcross > 1 || m <= 2 && k > 8 || min(m, n) <= 16 && k >= 32):
		innerProducts(p)
	case k*n > cached || p.aAcross != 1 && m*k > cached || m > smallTriangle && s != structure{}:
		w.multiplyBlocks(matrix{p.c, p.cDown, 1}, matrix{p.a, p.aDown, p.aAcross}, matrix{p.b, p.bDown, p.bAcross}, m, k, n, p.sign, s)
	case p.bAcross != 1:
		rows := w.packedB.take(k * n)
		transpose(rows, p.b, n, k, n, p.bAcross)
		p.b, p.bDown = rows, n
		fallthrough
	default:
		outerProducts(p)
	}
}

func (w *Work) multiplyBlocks(c, a, b matrix, m, k, n int, sign float64, s structure) {
	// Rearranging an operand pays only if it is read several times.
	nearby := k*b.down <= 8*cached && b.down%shapes[path].tileCols == 0 // all of B is in the second-level cache, in whole panels
	packA, packB := a.across != 1 && m*k > cached && n > 2*blockCols, b.across != 1 || m > 2*tileRows && !nearby
	depth := evenShare(k, blockDepth, 1)
	width := evenShare(n, blockDepth/depth*blockCols, shapes[path].tileCols)
	if !packB && k*n > 16*cached {
		depth, width = 16, n // few enough rows for the processor to see them coming
	}
	var p product
	for l := 0; l < k; l += depth {
		blk := block{structure: s, l: l, depth: min(depth, k-l), rows: m, sign: sign}
		if s.a == upper {
			blk.rows = min(m, l+blk.depth+tileRows)
		}
		left := a.from(0, l)
		if packA {
			left = dense(w.packedA.take(blk.rows*blk.depth), blk.rows, blk.depth)
			assign(left, a.from(0, l), blk.rows, blk.depth)
		}
		for blk.j = 0; blk.j < n; blk.j += width {
			blk.cols = min(width, n-blk.j)
			right := b.from(l, blk.j)
			p.set(&c, &left, &right, m, blk.depth, blk.cols, sign)
			if s.bTail > 0 {
				p.bZeros = blk.j - (n - s.bTail) - l
			}
			if p.bZeros >= blk.depth && l > 0 || s.c == lower && blk.j >= blk.rows {
				break
			}
			if packB {
				w.pack(&p, right)
			}
			blk.run(&p)
		}
	}
}

// evenShare returns a multiple of unit, at most limit, that cuts n into few and nearly equal pieces.
func evenShare(n, limit, unit int) int {
	pieces := (n + limit - 1) / limit
	return roundUp((n+pieces-1)/pieces, unit)
}

// pack gives p a copy of b in which each panel is contiguous.
func (w *Work) pack(p *product, b matrix) {
	width := shapes[path].tileCols
	p.b, p.bDown, p.bPanel = w.packedB.take(p.k*roundUp(p.n, width)), width, p.k*width
	for j := 0; j < p.n; j += width {
		assign(matrix{p.b[j*p.k:], width, 1}, b.from(0, j), p.k, min(width, p.n-j))
	}
}

// A block is the share of a product that uses depth×cols entries of B, from entry (l, j) on.
type block struct {
	structure
	l, j              int
	rows, depth, cols int
	sign              float64
}

// run multiplies p's operands, which start at the block's corner except that C starts at column 0.
func (blk *block) run(p *product) {
	height, width := tileRows, shapes[path].tileCols
	if blk.a == full && blk.c == full {
		height = blk.rows
	}
	c, a, b, zeros := p.c[blk.j:], p.a, p.b, p.bZeros
	for i := 0; i < blk.rows; i += height {
		p.m = min(height, blk.rows-i)
		fromL, toL, fromJ, toJ, first := 0, blk.depth, 0, blk.cols, blk.l == 0
		switch blk.a {
		case lower:
			toL = min(toL, i+p.m-blk.l)
		case upper:
			fromL, first = max(0, i-blk.l), i >= blk.l
		case full:
		}
		switch blk.c {
		case lower:
			toJ = min(toJ, roundUp(i+p.m-blk.j, shapes[path].lanes))
		case upper:
			fromJ = max(0, i-blk.j) &^ (width - 1)
		case full:
		}
		if p.k, p.n = toL-fromL, toJ-fromJ; p.k <= 0 || p.n <= 0 {
			continue
		}
		if p.sign = blk.sign; p.sign == overwrite && !first {
			p.sign = plus
		}
		p.c, p.a = c[i*p.cDown+fromJ:], a[i*p.aDown+fromL*p.aAcross:]
		p.b, p.bZeros = b[fromL*p.bDown+fromJ/width*p.bPanel:], zeros+fromJ-fromL
		outerProducts(p)
	}
}
