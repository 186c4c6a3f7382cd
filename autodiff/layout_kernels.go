package autodiff

import (
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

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

// addColumn adds one entry of src to each of dst. They lie stride apart.
func addColumn(dst, src []float64, stride int) {
	for i := range dst {
		dst[i] += src[i*stride]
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
				addColumn(out, x[j:], length)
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
	if inner >= shortestRun && length > 1 && length <= narrow && len(x) < chunk {
		sources := func(k int) int { return k * length * inner }
		first := vec.NewRuns(out, x, x, outer, inner, func(o int) [3]int { return [3]int{o * inner, sources(o), sources(o) + inner} })
		if length == 2 {
			return first.Add
		}
		rest := vec.NewRuns(out, out, x, outer*(length-2), inner, func(k int) [3]int {
			o := k % outer
			return [3]int{o * inner, o * inner, sources(o) + (2+k/outer)*inner}
		})
		return func() { first.Add(); rest.Add() }
	}
	ones := slices.Repeat([]float64{1}, length)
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
	stride, out := len(c.out)/outer, c.out
	var copies [][2][]float64
	for _, part := range c.in {
		if &part[0] != &out[0] { // or else it was computed in its place
			copies = append(copies, [2][]float64{out, part})
		}
		out = out[len(part)/outer:]
	}
	if outer == 1 {
		return func() {
			for i := range copies {
				copy(copies[i][0], copies[i][1])
			}
		}
	}
	return func() {
		for i := range copies {
			size := len(copies[i][1]) / outer
			copyRows(copies[i][0], copies[i][1], outer, size, stride, size)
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
	out, x, to := c.out, c.in[0], c.operand(c.Node)
	places := make([]int32, len(x))
	for i := range places {
		places[i] = int32(to.place(i))
	}
	return func() {
		clear(out)
		x := x[:len(places)]
		for i, place := range places {
			out[place] += x[i]
		}
	}
}

// suitsGather reports whether a result is small, and its own loops would move only a few entries at a time.
func (c *call) suitsGather() bool {
	const small, few = 400, 12
	piece := 1
	switch c.rule {
	case concatRule:
		outer, _, _ := c.shape.around(c.axis())
		piece = len(c.out) / outer / len(c.in)
	case transposeRule:
		piece = c.Rows() / shortestRun * (c.Cols() / shortestRun) * shortestRun // it moves squares
	}
	return piece <= few && len(c.out) <= small && len(c.in[0]) <= 8*small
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
