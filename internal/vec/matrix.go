package vec

// A matrix is a view whose entry (i, j) is data[i·down + j·across]. One of the steps is 1.
type matrix struct {
	data         []float64
	down, across int
}

// dense views data as rows×cols. It panics if data is too short, as the kernels would not.
func dense(data []float64, rows, cols int) matrix { return matrix{data[:rows*cols], cols, 1} }

// from returns the view that starts at entry (i, j).
func (m matrix) from(i, j int) matrix {
	return matrix{m.data[i*m.down+j*m.across:], m.down, m.across}
}

func (m matrix) transposed() matrix { return matrix{m.data, m.across, m.down} }

// square returns an n×n matrix whose rows start on cache lines, and fall in different cache sets.
func (b *buffer) square(n int) matrix {
	stride := roundUp(n, 8) | 8
	return matrix{b.take(n * stride), stride, 1}
}

// Transpose sets dst = aᵀ, where a is rows×cols.
func Transpose(dst, a []float64, rows, cols int) {
	transpose(dst[:rows*cols], a[:rows*cols], rows, cols, rows, cols)
}

// assign copies rows×cols entries to dst, whose rows must be contiguous.
func assign(dst, src matrix, rows, cols int) {
	if src.across == 1 {
		copyBlock(dst.data, src.data, rows, cols, dst.down, src.down)
	} else {
		transpose(dst.data, src.data, cols, rows, dst.down, src.across)
	}
}

// band is how many rows are transposed together: few enough to stay in the nearest cache.
const band = 32

func transpose(dst, src []float64, rows, cols, dstStride, srcStride int) {
	if rows < 4 || cols < 4 {
		transposeBlockPortable(dst, src, rows, cols, dstStride, srcStride)
		return
	}
	for ; rows >= band+4; rows -= band {
		transposeBlock(dst, src, band, cols, dstStride, srcStride)
		dst, src = dst[band:], src[band*srcStride:]
	}
	transposeBlock(dst, src, rows, cols, dstStride, srcStride)
}

// mirror copies the lower triangle of the n×n matrix m to the upper.
func mirror(m matrix, n int) {
	const rows = 8
	for from := 0; from < n; from += rows {
		to := min(from+rows, n)
		assign(m.from(0, from), m.transposed().from(0, from), from, to-from)
		for i := from + 1; i < to; i++ {
			for j, v := range m.data[i*m.down:][from:i] {
				m.data[(from+j)*m.down+i] = v
			}
		}
	}
}

func copyBlockPortable(dst, src []float64, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}

func transposeBlockPortable(dst, src []float64, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		for j := range cols {
			dst[j*dstStride+i] = src[i*srcStride+j]
		}
	}
}

// ColumnDots sets dstⱼ = Σᵢ aᵢⱼbᵢⱼ, where a and b are rows×len(dst).
func ColumnDots(dst, a, b []float64, rows int) {
	columnDots(dst, a[:rows*len(dst)], b[:rows*len(dst)], rows)
}

func columnDotsPortable(dst, a, b []float64, rows int) {
	clear(dst)
	for i := range rows {
		for j := range dst {
			dst[j] += a[i*len(dst)+j] * b[i*len(dst)+j]
		}
	}
}

// scaleColumnsPortable sets dstᵢⱼ = aᵢⱼsⱼ.
func scaleColumnsPortable(dst, a, s []float64, rows int) {
	for i := range rows {
		mulPortable(dst[i*len(s):][:len(s)], a[i*len(s):], s)
	}
}
