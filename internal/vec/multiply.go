package vec

// A large product takes B in blocks of blockDepth×blockCols, which stay in the second-level
// cache while strips of A, tileRows high, pass through the first.
const (
	blockDepth = 256
	blockCols  = 128
	// cached is how many numbers of an operand are near at hand however they are laid out.
	cached = 3072
)

// MatMul sets c (m×n) = op(a) (m×k) · op(b) (k×n), where op transposes its argument if asked to.
func (w *Work) MatMul(c, a, b []float64, m, k, n int, transA, transB bool) {
	var out, left, right matrix
	out.data, out.down, out.across = c[:m*n], n, 1
	left.data, left.down, left.across = a[:m*k], k, 1
	right.data, right.down, right.across = b[:k*n], n, 1
	if transA {
		left.down, left.across = 1, m
	}
	if transB {
		right.down, right.across = 1, k
	}
	if k == 0 {
		clear(out.data)
	}
	w.multiply(&out, &left, &right, m, k, n, overwrite, structure{})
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
	if m == 0 || k == 0 || n == 0 {
		return
	}
	var p product
	switch {
	case n == 1 && m > 1 && c.down == 1 && k > 8: // cᵀ = bᵀAᵀ has a long row to work along
		row, bt, at := c.transposed(), b.transposed(), a.transposed()
		w.multiply(&row, &bt, &at, 1, k, m, sign, structure{})
	case a.across == 1 && b.down == 1 && k > 8 && (m <= 2 || min(m, n) <= 16 && k >= 32):
		p.set(c, a, b, m, k, n, sign)
		innerProducts(&p)
	case b.across == 1 && k*n <= cached && (m <= 2*tileRows || s == structure{} && (a.across == 1 || m*k <= cached)):
		p.set(c, a, b, m, k, n, sign)
		outerProducts(&p)
	case k*n <= cached && m*k <= cached && s == structure{}:
		rows := dense(w.packedB.take(k*n), k, n)
		assign(rows, *b, k, n)
		p.set(c, a, &rows, m, k, n, sign)
		outerProducts(&p)
	default:
		w.multiplyBlocks(*c, *a, *b, m, k, n, sign, s)
	}
}

func (w *Work) multiplyBlocks(c, a, b matrix, m, k, n int, sign float64, s structure) {
	// Rearranging an operand pays only if it is read several times.
	packA, packB := a.across != 1 && m*k > cached && n > blockCols, b.across != 1 || m > 2*tileRows
	depth, width := evenShare(k, blockDepth, 1), evenShare(n, blockCols, shapes[path].tileCols)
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
			if p.bZeros >= blk.depth && l > 0 {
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
