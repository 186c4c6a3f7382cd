package main

import "github.com/mmcloughlin/avo/operand"

// tileRows is the height of a tile of a matrix product. Package vec has the same constant.
const tileRows = 6

// A cursor is the state of outerProducts between tiles.
type cursor struct {
	isa
	field                 func(string) mem
	aDown, aAcross, bDown register
	a, b, c               mem // the tile's corner in each matrix
	cols                  mem // how many are left in this strip of rows
}

// outerProducts goes through C in strips of rows, and through each strip in tiles held in registers.
func (s isa) outerProducts() {
	field := fields("product")
	t := cursor{
		isa: s, field: field,
		aDown: inBytes(field("aDown")), aAcross: inBytes(field("aAcross")), bDown: inBytes(field("bDown")),
		a: local(field("a")), b: ctx.AllocLocal(8), c: ctx.AllocLocal(8), cols: ctx.AllocLocal(8),
	}
	rowsLeft, cStrip := local(field("m")), local(field("c"))
	loop := newLabel("strip")
	place(loop)
	ctx.MOVQ(integer(field("b")), t.b)
	ctx.MOVQ(integer(cStrip), t.c)
	ctx.MOVQ(integer(field("n")), t.cols)
	// Seven or eight rows go faster as four and the rest, since a low tile waits on latency.
	height, four := integer(rowsLeft), integer(imm(4))
	surplus := integer(height)
	ctx.SUBQ(imm(tileRows+1), surplus)
	ctx.CMPQ(surplus, imm(2))
	ctx.CMOVQCS(four, height)
	choose(height, tileRows, 1, func(rows int) {
		t.strip(rows)
		advance(t.a, t.aDown, rows)
		advance(cStrip, field("cDown"), 8*rows)
		ctx.SUBQ(imm(rows), rowsLeft)
		ctx.JGT(loop)
	})
}

func (t cursor) strip(rows int) {
	widths := []int{1}
	if rows <= 2 {
		widths = []int{4 / rows, 1} // a low tile makes up for it in width
	}
	for _, panels := range widths {
		countDown(t.cols, panels*t.tileVectors*t.lanes, func() {
			t.tile(rows, panels*t.tileVectors, nil)
			advance(t.b, t.field("bPanel"), 8*panels)
			ctx.ADDQ(imm(t.bytes(panels*t.tileVectors)), t.c)
		})
	}
	choose(t.cols, t.tileVectors, t.lanes, func(vectors int) {
		count := integer(t.cols)
		ctx.SUBQ(imm((vectors-1)*t.lanes), count)
		t.tile(rows, vectors, t.maskedPart(count))
	})
}

// tile computes rows×vectors of C. Of the last vector in each row it takes only a part.
func (t cursor) tile(rows, vectors int, last *part) {
	partOf := func(j int) *part {
		if j == vectors-1 {
			return last
		}
		return nil
	}
	if last == nil && rows == tileRows {
		c := newStrided(t.c, inBytes(t.field("cDown")), rows)
		for i := range rows {
			for offset := 56; offset < t.bytes(vectors); offset += 64 {
				ctx.PREFETCHT0(c.row(i).Offset(offset))
			}
		}
	}
	columns := make([]batch, vectors)
	for j := range columns {
		columns[j] = t.zeros(rows)
	}
	t.accumulate(columns, partOf)

	c := newStrided(t.c, inBytes(t.field("cDown")), rows)
	address := func(j int) func(int) mem {
		return func(i int) mem { return c.row(i).Offset(t.bytes(j)) }
	}
	t.unlessOverwriting(t.field, func(sign vector) {
		for j, column := range columns {
			for i, v := range column {
				mulAdd(sign, t.load(address(j)(i), partOf(j)), v)
			}
		}
	})
	for j, column := range columns {
		t.store(column, address(j), partOf(j))
	}
}

// accumulate adds to the tile the outer product of each column of A with its row of B.
func (t cursor) accumulate(columns []batch, partOf func(j int) *part) {
	rows, panels := len(columns[0]), (len(columns)+t.tileVectors-1)/t.tileVectors
	aStart, bStart, depth := integer(t.a), integer(t.b), integer(t.field("k"))
	zeros := integer(t.field("bZeros"))
	ctx.ADDQ(t.field("n"), zeros)
	ctx.SUBQ(t.cols, zeros)
	when(zeros, 1, func() {
		ctx.SUBQ(zeros, depth)
		skipped := integer(zeros)
		ctx.IMULQ(t.aAcross, skipped)
		ctx.ADDQ(skipped, aStart)
		ctx.IMULQ(t.bDown, zeros)
		ctx.ADDQ(zeros, bStart)
	})
	var panelStep register
	if panels > 1 {
		panelStep = inBytes(t.field("bPanel"))
	}
	a, b := newStrided(aStart, t.aDown, rows), newStrided(bStart, panelStep, panels)
	loadB := func(j int) vector {
		return t.load(b.row(j/t.tileVectors).Offset(t.bytes(j%t.tileVectors)), partOf(j))
	}
	step := func() {
		if rows < len(columns) { // hold whichever side takes fewer registers
			left := newBatch(rows, func(i int) vector { return t.broadcast(a.row(i)) })
			for j, column := range columns {
				column.set(left, addProduct, same{loadB(j)})
			}
		} else {
			right := newBatch(len(columns), loadB)
			for i := range rows {
				across(columns, i).set(right, addProduct, same{t.broadcast(a.row(i))})
			}
		}
		a.shift(t.aAcross)
		b.shift(t.bDown)
	}
	if rows == tileRows && partOf(len(columns)-1) == nil {
		countDown(depth, 4, func() { step(); step(); step(); step() })
	}
	countDown(depth, 1, step)
}

// across returns member i of each batch.
func across(batches []batch, i int) batch {
	return newBatch(len(batches), func(j int) vector { return batches[j][i] })
}

// unlessOverwriting runs body if the product's sign is not zero.
func (s isa) unlessOverwriting(field func(string) mem, body func(sign vector)) {
	skip := newLabel("overwrite")
	ctx.CMPQ(field("sign"), imm(0))
	ctx.JEQ(skip)
	body(s.broadcast(field("sign")))
	place(skip)
}

// innerProducts takes four columns of B at a time past a few rows of A at a time.
func (s isa) innerProducts() {
	field := fields("product")
	aDown := inBytes(field("aDown"))
	cols, bNext, cNext := local(field("n")), local(field("b")), local(field("c"))
	rows, aNext, c := ctx.AllocLocal(8), ctx.AllocLocal(8), ctx.AllocLocal(8)
	whole, rest := local(field("k")), local(field("k"))
	ctx.ANDQ(imm(-s.lanes), whole)
	ctx.ANDQ(imm(s.lanes-1), rest)
	ragged := s.maskedPart(rest)

	nextColumns, nextRows := newLabel("columns"), newLabel("rows")
	place(nextColumns)
	b := []register{integer(bNext)}
	for j := 1; j < 4; j++ { // past the last column, repeat it
		b = append(b, integer(b[j-1]))
		when(cols, j+1, func() { advance(b[j], field("bAcross"), 8) })
	}
	ctx.MOVQ(integer(field("m")), rows)
	ctx.MOVQ(integer(field("a")), aNext)
	ctx.MOVQ(integer(cNext), c)
	place(nextRows)
	choose(rows, s.innerRows, 1, func(height int) {
		sums := s.innerTile(newStrided(aNext, aDown, height), height, b, whole, ragged)
		out := newStrided(c, inBytes(field("cDown")), height)
		avx2.unlessOverwriting(field, func(sign vector) {
			count, four := integer(cols), integer(imm(4))
			ctx.CMPQ(count, four)
			ctx.CMOVQGT(four, count)
			present := avx2.maskedPart(count)
			for i, v := range sums {
				mulAdd(sign, avx2.load(out.row(i), present), v)
			}
		})
		storeFour(sums, out.row, cols)
		advance(aNext, aDown, height)
		advance(c, field("cDown"), 8*height)
		ctx.SUBQ(imm(height), rows)
		ctx.JGT(nextRows)
	})
	advance(bNext, field("bAcross"), 8*4)
	ctx.ADDQ(imm(8*4), cNext)
	ctx.SUBQ(imm(4), cols)
	ctx.JGT(nextColumns)
}

// innerTile returns, for each row of a, its four inner products with b.
func (s isa) innerTile(a strided, rows int, b []register, whole op, ragged *part) batch {
	sums := make([]batch, len(b))
	for j := range sums {
		sums[j] = s.zeros(rows)
	}
	index := integer(imm(0))
	step := func(p *part) {
		left := newBatch(rows, func(i int) vector { return s.load(a.row(i), p) })
		for j, column := range sums {
			column.set(left, addProduct, same{s.load(indexed(b[j], index, 1), p)})
		}
		a.shift(imm(s.bytes(1)))
		ctx.ADDQ(imm(s.bytes(1)), index)
	}
	countDown(integer(whole), s.lanes, func() { step(nil) })
	when(ragged.count, 1, func() { step(ragged) })
	return newBatch(rows, func(i int) vector { return s.laneSums(across(sums, i)) })
}

// laneSums returns the sum of the lanes of each of four vectors.
func (s isa) laneSums(vs batch) vector {
	pairs := newBatch(2, func(i int) vector {
		even, odd := interleave(s.fold(vs[2*i]), s.fold(vs[2*i+1]))
		return batch{even, odd}.total()
	})
	crossed := ctx.YMM()
	ctx.VPERM2F128(operand.U8(0x21), pairs[1], pairs[0], crossed)
	ctx.VBLENDPD(operand.U8(0b1100), pairs[1], pairs[0], pairs[0])
	return batch{pairs[0], crossed}.total()
}
