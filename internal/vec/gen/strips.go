package main

import "github.com/mmcloughlin/avo/operand"

// The kernels here pass once over a triangle, four rows at a time. Memory limits them, so they have no use for wider vectors.

// A strip is four rows of a triangle, with a column that moves along them.
type strip struct {
	rows          [4]register
	first, column register
}

// eachStrip runs body for the rows from ≤ i < to of a slice, in fours. The row after first + r starts gap numbers after it.
func eachStrip(slice string, gap func(first register, r int) op, body func(strip)) {
	first, left, next := integer(argument("from")), integer(argument("to")), integer(base(slice))
	ctx.SUBQ(first, left)
	countDown(left, 4, func() {
		s := strip{first: first, column: integer(imm(0))}
		for r := range s.rows {
			s.rows[r] = integer(next)
			ctx.ADDQ(inBytes(gap(first, r)), next)
		}
		body(s)
		ctx.ADDQ(imm(4), first)
	})
}

func packedGap(first register, r int) op {
	gap := integer(first)
	ctx.ADDQ(imm(r+1), gap)
	return gap
}

// toCorner runs body for each four columns that lie wholly left of the diagonal.
func (s strip) toCorner(body func()) {
	countDown(integer(s.first), 4, func() {
		body()
		ctx.ADDQ(imm(4), s.column)
	})
}

// in returns the present columns of a row or a vector.
func (s strip) in(row register) mem { return mem{Base: row, Index: s.column, Scale: 8} }

func (s strip) load() batch {
	return newBatch(4, func(r int) vector { return avx2.load(s.in(s.rows[r]), nil) })
}

// factors returns a vector's entry for each row, in all lanes.
func (s strip) factors(x register) batch {
	return newBatch(4, func(r int) vector { return avx2.broadcast(mem{Base: x, Index: s.first, Scale: 8, Disp: 8 * r}) })
}

// keep zeroes all but the first r + extra lanes of row r.
func keep(rows batch, extra int) batch {
	zero := avx2.zero()
	for r, v := range rows {
		ctx.VBLENDPD(operand.U8(1<<(r+extra)-1), v, zero, v)
	}
	return rows
}

func (isa) mulLowerStrips() {
	y, x := integer(base("y")), integer(base("x"))
	eachStrip("l", func(register, int) op { return length("x") }, func(s strip) {
		sums := avx2.zeros(4)
		step := func() { sums.set(s.load(), addProduct, same{avx2.load(s.in(x), nil)}) }
		s.toCorner(step)
		step()
		ctx.VMOVUPD(avx2.laneSums(sums), s.in(y))
	})
}

func (isa) mulPackedStrips() {
	y, x := integer(base("y")), integer(base("x"))
	eachStrip("p", packedGap, func(s strip) {
		sums, factors := avx2.zeros(4), s.factors(x)
		along := func(rows batch) { sums.set(rows, addProduct, same{avx2.load(s.in(x), nil)}) }
		down := func(rows batch, sum vector) {
			for r, v := range rows {
				addProduct(factors[r], v, sum)
			}
			ctx.VMOVUPD(sum, s.in(y))
		}
		s.toCorner(func() {
			rows := s.load()
			along(rows)
			down(rows, avx2.load(s.in(y), nil))
		})
		corner := keep(s.load(), 1)
		along(corner)
		down(keep(corner, 0), avx2.laneSums(sums))
	})
}

func (isa) addOuterStrips() {
	a, b := integer(base("a")), integer(base("b"))
	eachStrip("p", packedGap, func(s strip) {
		factors := s.factors(a)
		changed := func() batch { return s.load().set(factors, addProduct, same{avx2.load(s.in(b), nil)}) }
		s.toCorner(func() { avx2.store(changed(), func(r int) mem { return s.in(s.rows[r]) }, nil) })
		for r, v := range changed() {
			storeFew(v, r+1, s.in(s.rows[r]))
		}
	})
}
