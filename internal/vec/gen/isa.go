package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa is an instruction set. All that differs between the two is in this file, but for exp2.
// Package vec's shapes table must agree with lanes and tileVectors.
type isa struct {
	name        string
	lanes       int // float64s in a vector
	registers   int
	tileVectors int // width of a tile of a matrix product
	innerRows   int // height of a tile of inner products
}

var (
	avx2   = isa{name: "AVX2", lanes: 4, registers: 16, tileVectors: 2, innerRows: 2}
	avx512 = isa{name: "AVX512", lanes: 8, registers: 32, tileVectors: 4, innerRows: 3}
)

type vector = reg.VecVirtual

// bytes is the size of n vectors.
func (s isa) bytes(n int) int { return 8 * s.lanes * n }

func (s isa) vector() vector {
	if s == avx512 {
		return ctx.ZMM()
	}
	return ctx.YMM()
}

func (s isa) zero() vector {
	v := s.vector()
	ctx.VXORPD(v, v, v)
	return v
}

func (s isa) broadcast(m mem) vector {
	v := s.vector()
	ctx.VBROADCASTSD(m, v)
	return v
}

func (s isa) constant(x float64) vector { return s.broadcast(number(x)) }

// A part is the first count lanes of a vector, from one to all. The nil part is all of them.
// Memory beyond a part is never touched, and loads as zero.
type part struct {
	count op
	mask  register // may be nil for AVX2, which then branches on count
}

// part suits a single use. AVX2's plain loads can take their data from a recent store.
func (s isa) part(count op) *part {
	if s == avx512 {
		return s.maskedPart(count)
	}
	return &part{count: count}
}

// maskedPart suits an inner loop.
func (s isa) maskedPart(count op) *part {
	if s == avx512 {
		ones, mask := integer(imm(-1)), ctx.K()
		ctx.BZHIQ(integer(count), ones, ones)
		ctx.KMOVW(ones.As32(), mask)
		return &part{count, mask}
	}
	zeros, mask := ctx.GP64(), s.vector()
	ctx.LEAQ(constants.start.Offset(32), zeros)
	ctx.SUBQ(inBytes(count), zeros)
	ctx.VMOVUPD(at(zeros), mask)
	return &part{count, mask}
}

func (s isa) load(src op, p *part) vector {
	v := s.vector()
	switch {
	case p == nil:
		ctx.VMOVUPD(src, v)
	case s == avx512:
		ctx.VMOVUPD_Z(src, p.mask, v)
	case p.mask != nil:
		ctx.VMASKMOVPD(src, p.mask, v)
	default:
		ctx.VXORPD(v, v, v) // tells avo that the upper half holds nothing earlier
		choose(p.count, 3, 1, func(count int) { loadFew(src.(mem), count, v) })
	}
	return v
}

func loadFew(m mem, count int, v vector) {
	if count == 1 {
		ctx.VMOVSD(m, v.AsX())
		return
	}
	ctx.VMOVUPD(m, v.AsX())
	if count == 3 {
		third := ctx.XMM()
		ctx.VMOVSD(m.Offset(16), third)
		ctx.VINSERTF128(operand.U8(1), third, v, v)
	}
}

// store writes the same part of each vector to its address.
func (s isa) store(vs batch, address func(i int) mem, p *part) {
	if p != nil && s == avx2 {
		storeFour(vs, address, p.count) // AVX2's masked store is very slow on AMD processors
		return
	}
	for i, v := range vs {
		if p == nil {
			ctx.VMOVUPD(v, address(i))
		} else {
			ctx.VMOVUPD(v, p.mask, address(i))
		}
	}
}

// storeFour writes the first min(count, 4) lanes of each four-lane vector.
func storeFour(vs batch, address func(i int) mem, count op) {
	choose(count, 4, 1, func(count int) {
		for i, v := range vs {
			storeFew(v, count, address(i))
		}
	})
}

func storeFew(v vector, count int, m mem) {
	switch count {
	case 1:
		ctx.VMOVSD(v.AsX(), m)
	case 2:
		ctx.VMOVUPD(v.AsX(), m)
	case 3:
		ctx.VMOVUPD(v.AsX(), m)
		ctx.VMOVSD(upperPair(v), m.Offset(16))
	case 4:
		ctx.VMOVUPD(v, m)
	}
}

func upperPair(v vector) vector {
	upper := ctx.XMM()
	ctx.VEXTRACTF128(operand.U8(1), v.AsY(), upper)
	return upper
}

// fold adds v's lanes down to four. The result is in a register that AVX2 instructions can name.
func (s isa) fold(v vector) vector {
	if s == avx2 {
		return v
	}
	folded := ctx.YMM()
	ctx.VEXTRACTF64X4(operand.U8(1), v, folded)
	ctx.VADDPD(v.AsY(), folded, folded)
	return folded
}

// replace copies to dst those lanes of src in which selector's top bit is set.
func (s isa) replace(selector, src, dst vector) {
	if s == avx2 {
		ctx.VBLENDVPD(selector, src, dst, dst)
		return
	}
	mask := ctx.K()
	ctx.VPMOVQ2M(selector, mask)
	ctx.VBLENDMPD(src, dst, mask, dst)
}
