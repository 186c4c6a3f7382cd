package main

import (
	"math"
	"math/big"
	"slices"
)

// The shape of a tile of pairTerms. Package vec has the same constants.
const (
	pairRows    = 4
	pairVectors = 2
)

const lowestPower = -700

// exp2Series holds the coefficients of 2ʳ for |r| ≤ ½.
var exp2Series = slices.Concat([]float64{1}, exp2Slope(0.5, 10))

// exp2Slope returns the coefficients of (2ʳ − 1)/r for |r| ≤ bound.
func exp2Slope(bound float64, degree int) []float64 {
	return economise(func(n int) float64 { return math.Pow(math.Ln2, float64(n+1)) / factorial(n+1) }, bound, degree)
}

// A pairTile is a batch of pairRows×vectors terms, row by row.
type pairTile struct {
	isa
	field   func(string) mem
	vectors int
	i       register // the first row
	j       register // the first column
	terms   register // where that row's terms go
}

func (s isa) pairTerms() {
	field := fields("pairPanel")
	stride := inBytes(field("stride"))
	choose(field("cols"), pairVectors, s.lanes, func(vectors int) {
		t := pairTile{s, field, vectors, integer(imm(0)), integer(field("first")), integer(field("terms"))}
		w, wStride, rowSums := integer(field("w")), inBytes(field("wStride")), integer(field("rowSums"))
		countDown(integer(field("rows")), pairRows, func() {
			terms := s.exp2(t.exponents(stride), t.term)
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
func (t pairTile) ofColumns(p register) batch { return t.loadRow(t.column(p)) }

func (t pairTile) column(p register) mem { return mem{Base: p, Index: t.j, Scale: 8} }

func (t pairTile) loadRow(m mem) batch {
	return newBatch(t.vectors, func(j int) vector { return t.load(m.Offset(t.bytes(j)), nil) })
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

// exp2 returns 2ˣ, but no less than 2^lowestPower. It may overwrite a spare vector in memory for each of x, and
// one more if x fills half the registers.
func (s isa) exp2(x batch, spare func(n int) mem) batch {
	x.apply(vmax, s.all(lowestPower))
	if s == avx512 {
		return s.exp2ByTable(x)
	}
	// 2ˣ = 2ᵏ2ʳ. Eight polynomials at once need every register, so 2ᵏ and one r wait in memory.
	x.apply(vmin, s.all(1024))
	r, powers, offset := make(operands, len(x)), make(operands, len(x)), s.all(biasedRounder)
	for n, v := range x {
		k := s.compute(batch{v}, vadd, offset)
		r[n], powers[n] = v, spare(n)
		ctx.VMOVUPD(s.shifted(k, mantissaBits)[0], powers[n])
		batch{v}.apply(vsub, k.apply(vsub, offset))
	}
	if 2*len(x) >= s.registers {
		r[0] = spare(len(x)) // aligned, which the stack is not
		ctx.VMOVUPD(x[0], r[0])
	}
	return s.polynomial(len(x), r, exp2Series).apply(vmul, powers)
}

// exp2ByTable uses 2ˣ = 2^⌊k⌋ · 2^(k − ⌊k⌋) · 2ʳ, where k is x to the nearest sixteenth.
// Two AVX-512 registers hold all values of the middle factor, and the polynomial is half as long.
func (s isa) exp2ByTable(x batch) batch {
	offset := s.all(rounder / 16)
	sixteenths := s.compute(x, vadd, offset)
	x.apply(vsub, s.compute(sixteenths, vsub, offset))
	y := s.polynomial(len(x), x, exp2Slope(1.0/32, 5)).apply(vmul, x)
	table := array(rootsOfTwo())
	low, high := s.load(table, nil), s.load(table.Offset(s.bytes(1)), nil)
	for n, k := range sixteenths {
		root := s.load(k, nil)
		ctx.VPERMI2PD(high, low, root)
		mulAdd(root, root, y[n])
		ctx.VSCALEFPD(batch{k}.apply(vsub, offset)[0], y[n], y[n])
	}
	return y
}

// rootsOfTwo returns 2^(j/16) for j < 16, correctly rounded.
func rootsOfTwo() []float64 {
	roots := make([]float64, 16)
	for j := range roots {
		x := big.NewFloat(float64(int(1) << j)).SetPrec(200)
		roots[j], _ = x.Sqrt(x).Sqrt(x).Sqrt(x).Sqrt(x).Float64()
	}
	return roots
}

// weigh multiplies the terms by leftᵢ·rightⱼ − wᵢⱼ, and moves w on to the next tile.
func (t pairTile) weigh(terms batch, w, wStride register) {
	left, right := integer(t.field("left")), t.ofColumns(integer(t.field("right")))
	done := newLabel("weighed")
	when(wStride, 1, func() {
		for i := range pairRows {
			weights := t.loadRow(at(w)).set(right, func(b, a, dst op) { ctx.VFMSUB231PD(b, a, dst) }, t.ofRow(left, i))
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
		addTo(t.column(colSums).Offset(t.bytes(j)), batch{across(rows, j).total()})
	}
}
