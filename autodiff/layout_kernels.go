package autodiff

import "github.com/gopilco/pilco/internal/vec"

// narrow is the length up to which rows are too short to move one at a time, and columns are moved instead.
const narrow = 6

// copyRows copies rows of the given length, which start dstStride and srcStride apart.
func copyRows(dst, src []float64, rows, length, dstStride, srcStride int) {
	if length > narrow || length > rows {
		for i := range rows {
			copy(dst[i*dstStride:][:length], src[i*srcStride:])
		}
		return
	}
	for j := range length {
		for to, from, end := j, j, j+rows*dstStride; to < end; to, from = to+dstStride, from+srcStride {
			dst[to] = src[from]
		}
	}
}

// addRows is copyRows, but adds to dst.
func addRows(dst, src []float64, rows, length, dstStride, srcStride int) {
	if length > narrow || length > rows {
		for i := range rows {
			row := dst[i*dstStride:][:length]
			vec.Add(row, row, src[i*srcStride:])
		}
		return
	}
	for j := range length {
		for to, from, end := j, j, j+rows*dstStride; to < end; to, from = to+dstStride, from+srcStride {
			dst[to] += src[from]
		}
	}
}

func bindBroadcast(c *call) func() {
	from, to := c.args[0].shape, c.shape
	out, x := c.results(), c.matrices(0)
	return c.each(to.Batch, to.Rows*to.Cols, func(_ *vec.Work, b int) {
		out, x := out[b], x[b]
		switch {
		case from.Cols == to.Cols || from.Rows == 1:
			repeat(out, copy(out, x))
		case to.Cols <= narrow:
			for j := range to.Cols {
				copyRows(out[j:], x, to.Rows, 1, to.Cols, 1)
			}
		default:
			for r, entry := range x {
				row := out[r*to.Cols:][:to.Cols]
				for j := range row {
					row[j] = entry
				}
			}
		}
	})
}

// repeat fills x with copies of its first entries.
func repeat(x []float64, filled int) {
	for filled < len(x) {
		filled += copy(x[filled:], x[:filled])
	}
}

func bindSum(c *call) func() {
	out, x := c.out, c.in[0]
	outer, length, inner := c.args[0].shape.around(c.axis())
	if inner == 1 && length <= narrow && outer > narrow {
		return func() {
			copyRows(out, x, outer, 1, 1, length)
			for j := 1; j < length; j++ {
				addRows(out, x[j:], outer, 1, 1, length)
			}
		}
	}
	if inner == 1 {
		return func() {
			for o := range out {
				out[o] = vec.Sum(x[o*length:][:length])
			}
		}
	}
	ones := make([]float64, length)
	for i := range ones {
		ones[i] = 1
	}
	return c.each(outer, length*inner, func(w *vec.Work, o int) {
		w.MatMul(out[o*inner:][:inner], ones, x[o*length*inner:][:length*inner], 1, length, inner, false, false)
	})
}

func bindSlice(c *call) func() {
	out, x := c.out, c.in[0]
	outer, length, inner := c.args[0].shape.around(c.axis())
	from, size := c.attr[1], len(out)/outer
	return func() { copyRows(out, x[from*inner:], outer, size, size, length*inner) }
}

func bindConcat(c *call) func() {
	outer, _, _ := c.shape.around(c.axis())
	stride := len(c.out) / outer
	return func() {
		out := c.out
		for _, part := range c.in {
			size := len(part) / outer
			copyRows(out, part, outer, size, stride, size)
			out = out[size:]
		}
	}
}

func bindTake(c *call) func() {
	outer, length, inner := c.args[0].shape.around(c.axis())
	positions := c.attr[1:]
	if outer == 1 && inner == 1 {
		out, x := c.out, c.in[0]
		return func() {
			for k, p := range positions {
				out[k] = x[p]
			}
		}
	}
	return func() {
		for k, p := range positions {
			copyRows(c.out[k*inner:], c.in[0][p*inner:], outer, inner, len(positions)*inner, length*inner)
		}
	}
}

func bindPut(c *call) func() {
	outer, length, inner := c.shape.around(c.axis())
	out, positions := c.out, c.attr[2:]
	if outer > narrow {
		return func() {
			clear(out)
			for k, p := range positions {
				addRows(out[p*inner:], c.in[0][k*inner:], outer, inner, length*inner, len(positions)*inner)
			}
		}
	}
	return func() {
		clear(out)
		x := c.in[0]
		for o := range outer {
			for _, p := range positions {
				to := out[(o*length+p)*inner:][:inner]
				for i := range to {
					to[i] += x[i]
				}
				x = x[inner:]
			}
		}
	}
}

// bindGather binds an operation that only moves entries, as one list of their sources. That is quicker than
// the operation's own loops for a small result. It finds the sources by running those loops on numbered entries.
func bindGather(c *call) func() {
	var entries []*float64
	numbered := mapped(c.in, func(in []float64) []float64 {
		numbers := make([]float64, len(in))
		for i := range in {
			numbers[i], entries = float64(len(entries)), append(entries, &in[i])
		}
		return numbers
	})
	out, found := c.out, make([]float64, len(c.out))
	c.bind(&call{Node: c.Node, out: found, in: numbered, work: c.work})()
	sources := mapped(found, func(number float64) *float64 { return entries[int(number)] })
	return func() {
		out := out[:len(sources)]
		for i, source := range sources {
			out[i] = *source
		}
	}
}
