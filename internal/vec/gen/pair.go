package main

import (
	"math"
	"slices"
)

// The shape of a tile of pairTerms. Package vec has the same constants.
const (
	pairRows    = 4
	pairVectors = 2
)

// exp2Series holds the coefficients of 2ʳ for |r| ≤ ½.
var exp2Series = slices.Concat([]float64{1},
	economise(func(n int) float64 { return math.Pow(math.Ln2, float64(n+1)) / factorial(n+1) }, 0.5, 10))

// A pairTile is a batch of pairRows×vectors terms, row by row.
type pairTile struct {
	isa
	field   func(string) mem
	vectors int
	i       register // the first row
	terms   register // where that row's terms go
}

func (s isa) pairTerms() {
	field := fields("pairPanel")
	stride := inBytes(field("stride"))
	choose(field("cols"), pairVectors, s.lanes, func(vectors int) {
		t := pairTile{s, field, vectors, integer(imm(0)), integer(field("terms"))}
		w, wStride, rowSums := integer(field("w")), inBytes(field("wStride")), integer(field("rowSums"))
		countDown(integer(field("rows")), pairRows, func() {
			terms := t.exp2(t.exponents(stride))
			t.weigh(terms, w, wStride)
			s.store(terms, t.term, nil)
			t.addUp(terms, rowSums)
			ctx.ADDQ(imm(pairRows), t.i)
			ctx.ADDQ(imm(s.bytes(pairRows*pairVectors)), t.terms)
			ctx.ADDQ(imm(s.bytes(pairRows)), rowSums)
		})
	})
}

func (t pairTile) row(b batch, i int) batch { return b[i*t.vectors:][:t.vectors] }

func (t pairTile) term(n int) mem {
	return at(t.terms).Offset(t.bytes(n/t.vectors*pairVectors + n%t.vectors))
}

// ofRow broadcasts the number that belongs to the tile's row i.
func (t pairTile) ofRow(p register, i int) source {
	return same{t.broadcast(mem{Base: p, Index: t.i, Scale: 8, Disp: 8 * i})}
}

// ofColumns loads the numbers that belong to the tile's columns.
func (t pairTile) ofColumns(p register) batch {
	return newBatch(t.vectors, func(j int) vector { return t.load(at(p).Offset(t.bytes(j)), nil) })
}

// exponents returns uᵢ + vⱼ + νᵢ·qⱼ.
func (t pairTile) exponents(stride register) (x batch) {
	u, v := integer(t.field("u")), t.ofColumns(integer(t.field("v")))
	for i := range pairRows {
		x = append(x, t.compute(v, vadd, t.ofRow(u, i))...)
	}
	nu, q := integer(t.field("nu")), integer(t.field("q"))
	countDown(integer(t.field("dim")), 1, func() {
		right := t.ofColumns(q)
		for i := range pairRows {
			t.row(x, i).set(right, addProduct, t.ofRow(nu, i))
		}
		ctx.ADDQ(stride, nu)
		ctx.ADDQ(stride, q)
	})
	return x
}

// exp2 returns 2ˣ = 2ᵏ2ʳ. The multipliers are the bottleneck, so it clamps and scales with
// integer instructions, which other units can run. They do not preserve NaN.
func (t pairTile) exp2(x batch) batch {
	// Only a float's upper word is compared. Read as unsigned, it is greatest for the most negative.
	const lowest, highest = -700, 1024
	x.apply(func(b, a, dst op) { ctx.VPMINUD(b, a, dst) }, same{t.broadcast(bits(math.Float64bits(lowest) | math.MaxUint32))})
	x.apply(func(b, a, dst op) { ctx.VPMINSD(b, a, dst) }, same{t.broadcast(bits(math.Float64bits(highest) | math.MaxInt32))})

	// What the registers cannot hold waits in memory.
	spare := t.registers - 2*len(x) - 1
	r, exponents, offset := make(operands, len(x)), make(operands, len(x)), t.all(rounder)
	for n := range x {
		k := t.compute(x[n:n+1], vadd, offset)
		exponent := t.shifted(k, mantissaBits)[0]
		x[n:n+1].apply(vsub, k.apply(vsub, offset))
		r[n], exponents[n] = x[n], exponent
		if n >= spare {
			exponents[n] = t.term(n)
			ctx.VMOVUPD(exponent, exponents[n])
		}
		if n < -spare {
			r[n] = ctx.AllocLocal(t.bytes(1))
			ctx.VMOVUPD(x[n], r[n])
		}
	}
	return t.polynomial(len(x), r, exp2Series).apply(func(b, a, dst op) { ctx.VPADDQ(b, a, dst) }, exponents)
}

// weigh multiplies the terms by leftᵢ·rightⱼ − wᵢⱼ, and moves w on to the next tile.
func (t pairTile) weigh(terms batch, w, wStride register) {
	left, right := integer(t.field("left")), t.ofColumns(integer(t.field("right")))
	done := newLabel("weighed")
	when(wStride, 1, func() {
		for i := range pairRows {
			weights := t.ofColumns(w).set(right, func(b, a, dst op) { ctx.VFMSUB231PD(b, a, dst) }, t.ofRow(left, i))
			t.row(terms, i).apply(vmul, weights)
			for offset := 0; offset <= t.bytes(t.vectors); offset += 64 { // eight rows on
				ctx.PREFETCHT0(mem{Base: w, Index: wStride, Scale: 8, Disp: min(offset, t.bytes(t.vectors)-1)})
			}
			ctx.ADDQ(wStride, w)
		}
		ctx.JMP(done)
	})
	for i := range pairRows {
		t.row(terms, i).apply(vmul, t.compute(right, vmul, t.ofRow(left, i)))
	}
	place(done)
}

func (t pairTile) addUp(terms batch, rowSums register) {
	addTo := func(m mem, b batch) {
		sum := t.compute(b[:1], vadd, same{m})
		for _, v := range b[1:] {
			sum.apply(vadd, same{v})
		}
		ctx.VMOVUPD(sum[0], m)
	}
	var rows []batch
	for i := range pairRows {
		rows = append(rows, t.row(terms, i))
		addTo(at(rowSums).Offset(t.bytes(i)), rows[i])
	}
	colSums := integer(t.field("colSums"))
	for j := range t.vectors {
		addTo(at(colSums).Offset(t.bytes(j)), batch{across(rows, j).total()})
	}
}
