package vec

// The functions here work on rows from ≤ i < to of a lower triangle, so that cores can share one.
// A packed matrix holds the rows of a symmetric matrix's lower triangle one after the other.

// MulLowerRows sets those entries of y = Lx. l is square, with zeros stored above the diagonal.
func MulLowerRows(y, l, x []float64, from, to int) {
	n, rest := len(x), stripsEnd(from, to)
	mulLowerStrips(y[:to], l[from*n:to*n], x[:n], from, rest)
	mulLowerStripsPortable(y, l[rest*n:], x, rest, to)
}

// MulPackedRows sets y[:to] to the share of Px that comes from those rows of a packed P and their mirror images.
func MulPackedRows(y, p, x []float64, from, to int) {
	rest := stripsEnd(from, to)
	clear(y[:from])
	mulPackedStrips(y[:to], p[packedStart(from):packedStart(to)], x[:to], from, rest)
	mulPackedStripsPortable(y, p[packedStart(rest):], x, rest, to)
}

// AddOuterRows adds aᵢbⱼ to each entry (i, j) in those rows of a packed P.
func AddOuterRows(p, a, b []float64, from, to int) {
	rest := stripsEnd(from, to)
	addOuterStrips(p[packedStart(from):packedStart(to)], a[:to], b[:to], from, rest)
	addOuterStripsPortable(p[packedStart(rest):], a, b, rest, to)
}

// StripRows is how many rows the kernels take at once. Every from must be a multiple of it.
const StripRows = 4

func stripsEnd(from, to int) int {
	if from%StripRows != 0 {
		panic("vec: a range of rows starts inside a strip")
	}
	return to - to%StripRows
}

func packedStart(row int) int { return row * (row + 1) / 2 }

// In the kernels the matrix starts at row from. The portable ones take any number of rows.

func mulLowerStripsPortable(y, l, x []float64, from, to int) {
	for i := from; i < to; i++ {
		y[i], l = dot(l[:i+1], x), l[len(x):]
	}
}

func mulPackedStripsPortable(y, p, x []float64, from, to int) {
	for i := from; i < to; i++ {
		addScaled(y[:i], p, x[i])
		y[i], p = dot(p[:i+1], x), p[i+1:]
	}
}

func addOuterStripsPortable(p, a, b []float64, from, to int) {
	for i := from; i < to; i++ {
		addScaled(p[:i+1], b, a[i])
		p = p[i+1:]
	}
}
