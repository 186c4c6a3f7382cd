package main

import "math"

// eachRun moves a window along each of the runs of a vec.Runs.
func eachRun(result func(w window) batch) func(isa) {
	return func(s isa) {
		field := fields("Runs")
		slices := []string{"dst", "a", "b"}
		start, length := integer(field("starts")), integer(field("length"))
		countDown(integer(field("starts").Offset(8)), 1, func() {
			w := window{isa: s, index: integer(imm(0)), bases: map[string]register{}}
			for i, name := range slices {
				first := ctx.GP64()
				ctx.MOVLQSX(at(start).Offset(4*i), first)
				ctx.LEAQ(mem{Base: integer(field(name)), Index: first, Scale: 8}, first)
				w.bases[name] = first
			}
			w.slide(length, unroll, func(w window) { w.write(result(w)) })
			ctx.ADDQ(imm(4*len(slices)), start)
		})
	}
}

func copied(w window) batch { return w.read("a") }

func combined(f instruction) func(w window) batch {
	return func(w window) batch { return w.read("a").apply(f, w.read("b")) }
}

// greater is −min(−a, −b). The processor's minimum depends on the order only for NaN and for zeros of either sign,
// and then the bits of both results together are NaN and −0.
func greater(w window) batch {
	sign := w.all(math.Copysign(0, -1))
	a, b := w.read("a").apply(vxor, sign), w.read("b").apply(vxor, sign)
	return w.compute(a, vmin, b).apply(vor, b.apply(vmin, a)).apply(vxor, sign)
}
