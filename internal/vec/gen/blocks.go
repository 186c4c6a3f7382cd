package main

import "github.com/mmcloughlin/avo/operand"

func (s isa) copyBlock() {
	dst, src := integer(base("dst")), integer(base("src"))
	dstStride, srcStride := inBytes(argument("dstStride")), inBytes(argument("srcStride"))
	countDown(integer(argument("rows")), 1, func() {
		w := window{isa: s, index: integer(imm(0)), bases: map[string]register{"dst": dst, "src": src}}
		ctx.PREFETCHT0(at(src).Offset(s.bytes(2 * s.tileVectors))) // a later panel's share of this row
		w.slide(argument("cols"), s.tileVectors, func(w window) { w.write(w.read("src")) })
		ctx.ADDQ(dstStride, dst)
		ctx.ADDQ(srcStride, src)
	})
}

// transposeBlock moves 4×4 squares, of which the last in each direction may overlap its neighbour.
// It needs at least four rows and columns. Memory limits it, so it has no use for wider vectors.
func (isa) transposeBlock() {
	dstStride, srcStride := inBytes(argument("dstStride")), inBytes(argument("srcStride"))
	corner := func(slice string, row, stride, col register) strided {
		p := integer(row)
		ctx.IMULQ(stride, p)
		ctx.ADDQ(base(slice), p)
		ctx.LEAQ(mem{Base: p, Index: col, Scale: 8}, p)
		return newStrided(p, stride, 4)
	}
	// The processor foresees neither so many streams nor such short runs, so each square fetches one further along.
	ahead := integer(imm(0))
	advance(ahead, dstStride, 12)
	byFours(argument("cols"), func(j register) {
		byFours(argument("rows"), func(i register) {
			src := corner("src", i, srcStride, j)
			var columns batch
			for _, offset := range []int{0, 16} {
				halves := newBatch(2, func(row int) vector {
					v := ctx.YMM()
					ctx.VBROADCASTF128(src.row(row).Offset(offset), v)
					ctx.VINSERTF128(operand.U8(1), src.row(row+2).Offset(offset), v, v)
					return v
				})
				even, odd := interleave(halves[0], halves[1])
				columns = append(columns, even, odd)
			}
			dst := corner("dst", j, dstStride, i)
			avx2.store(columns, dst.row, nil)
			for row := range 4 {
				ctx.PREFETCHT0(src.row(row).Offset(128))
				ctx.PREFETCHT0(mem{Base: dst.bases[0], Index: ahead, Scale: 1})
				ctx.ADDQ(dstStride, dst.bases[0])
			}
		})
	})
}

// byFours runs body for 0, 4, 8, … and lastly n − 4.
func byFours(n op, body func(i register)) {
	i, last, loop, done := integer(imm(0)), integer(n), newLabel("loop"), newLabel("done")
	ctx.SUBQ(imm(4), last)
	place(loop)
	body(i)
	ctx.CMPQ(i, last)
	ctx.JGE(done)
	ctx.ADDQ(imm(4), i)
	ctx.CMPQ(i, last)
	ctx.CMOVQGT(last, i)
	ctx.JMP(loop)
	place(done)
}

// interleave returns (a₀ b₀ a₂ b₂) and (a₁ b₁ a₃ b₃).
func interleave(a, b vector) (even, odd vector) {
	even, odd = ctx.YMM(), ctx.YMM()
	ctx.VUNPCKLPD(b, a, even)
	ctx.VUNPCKHPD(b, a, odd)
	return even, odd
}

// substitute keeps the rows that it has solved in registers, for a few vectors of columns at a time.
func (s isa) substitute() {
	field := fields("triangle")
	x, n := integer(field("x")), integer(field("n"))
	s.cover(integer(field("cols")), s.registers/8, func(vectors int, p *part) {
		done := newLabel("solved")
		var solved []batch
		for i := range tileRows {
			w := window{s, vectors, p, integer(field("offsets").Offset(8 * i)), map[string]register{"dst": x}}
			coefficient := func(j int) source { return same{s.broadcast(field("l").Offset(8 * (i*tileRows + j)))} }
			row := w.read("dst")
			for j, earlier := range solved {
				row.set(earlier, subProduct, coefficient(j))
			}
			w.write(row.apply(vmul, coefficient(i)))
			solved = append(solved, row)
			ctx.CMPQ(n, imm(i+1))
			ctx.JEQ(done)
		}
		place(done)
		ctx.ADDQ(imm(s.bytes(vectors)), x)
	})
}
