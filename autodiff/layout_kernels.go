package autodiff

import "github.com/gopilco/pilco/internal/vec"

func bindBroadcast(c *call) func() {
	from, to := c.args[0].shape, c.shape
	out, x := c.results(), c.matrices(0)
	return c.each(to.Batch, to.Rows*to.Cols, func(_ *vec.Work, b int) {
		for r := range to.Rows {
			row, source := out[b][r*to.Cols:][:to.Cols], x[b][min(r, from.Rows-1)*from.Cols:]
			if from.Cols > 1 {
				copy(row, source)
				continue
			}
			entry := source[0]
			for j := range row {
				row[j] = entry
			}
		}
	})
}

func bindSum(c *call) func() {
	out, x := c.out, c.in[0]
	outer, length, inner := c.args[0].shape.around(c.axis())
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
	return func() {
		for o := range outer {
			copy(out[o*size:][:size], x[(o*length+from)*inner:])
		}
	}
}

func bindConcat(c *call) func() {
	outer, _, _ := c.shape.around(c.axis())
	stride := len(c.out) / outer
	return func() {
		out := c.out
		for _, part := range c.in {
			size := len(part) / outer
			for o := range outer {
				copy(out[o*stride:], part[o*size:][:size])
			}
			out = out[size:]
		}
	}
}

func bindTake(c *call) func() {
	outer, length, inner := c.args[0].shape.around(c.axis())
	positions := c.attr[1:]
	return func() {
		out := c.out
		for o := range outer {
			for _, p := range positions {
				out = out[copy(out[:inner], c.in[0][(o*length+p)*inner:]):]
			}
		}
	}
}

func bindPut(c *call) func() {
	outer, length, inner := c.shape.around(c.axis())
	out, positions := c.out, c.attr[2:]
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
