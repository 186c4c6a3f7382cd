package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file holds control flow, addresses and constants.
// As in all Go assembly, an instruction's destination comes last.

type (
	op       = operand.Op
	mem      = operand.Mem
	register = reg.Register
	label    = operand.LabelRef
)

var labels int // how many the current kernel has

func newLabel(name string) label {
	labels++
	return label(fmt.Sprint(name, labels))
}

func place(l label) { ctx.Label(string(l)) }

func imm(n int) op { return operand.I32(n) }

// when emits: if n ≥ least { body }.
func when(n op, least int, body func()) {
	skip := newLabel("skip")
	ctx.CMPQ(n, imm(least))
	ctx.JLT(skip)
	body()
	place(skip)
}

// countDown emits: for ; n ≥ step; n -= step { body }.
func countDown(n op, step int, body func()) {
	when(n, step, func() {
		loop := newLabel("loop")
		place(loop)
		body()
		ctx.SUBQ(imm(step), n)
		ctx.CMPQ(n, imm(step))
		ctx.JGE(loop)
	})
}

// choose emits body(i) for each i in [1, cases], and runs that with i = min(⌈n/unit⌉, cases), if any.
func choose(n op, cases, unit int, body func(i int)) {
	done := newLabel("chosen")
	for i := cases; i > 0; i-- {
		when(n, (i-1)*unit+1, func() {
			body(i)
			ctx.JMP(done)
		})
	}
	place(done)
}

// integer copies src to a new general register.
func integer(src op) reg.GPVirtual {
	r := ctx.GP64()
	ctx.MOVQ(src, r)
	return r
}

// local copies src to the stack.
func local(src op) mem {
	m := ctx.AllocLocal(8)
	ctx.MOVQ(integer(src), m)
	return m
}

// inBytes converts a number of float64s.
func inBytes(count op) register {
	r := integer(count)
	ctx.SHLQ(operand.U8(3), r)
	return r
}

// advance adds times·step to p.
func advance(p, step op, times int) {
	r := ctx.GP64()
	ctx.IMUL3Q(imm(times), step, r)
	ctx.ADDQ(r, p)
}

func at(base register) mem { return mem{Base: base} }

// indexed is the address base + i·stride, for i of 0, 1 or 2.
func indexed(base, stride register, i int) mem {
	if i == 0 {
		return at(base)
	}
	return mem{Base: base, Index: stride, Scale: uint8(i)}
}

// A strided addresses a few rows, with one pointer for every three.
type strided struct {
	bases  []register
	stride register
}

func newStrided(base op, stride register, rows int) strided {
	s := strided{[]register{integer(base)}, stride}
	for i := 3; i < rows; i += 3 {
		next := ctx.GP64()
		ctx.LEAQ(indexed(s.bases[i/3-1], stride, 2), next)
		ctx.ADDQ(stride, next)
		s.bases = append(s.bases, next)
	}
	return s
}

func (s strided) row(i int) mem { return indexed(s.bases[i/3], s.stride, i%3) }

func (s strided) shift(bytes op) {
	for _, base := range s.bases {
		ctx.ADDQ(bytes, base)
	}
}

func argument(name string) mem { return must(ctx.Param(name).Resolve()).Addr }
func base(slice string) mem    { return must(ctx.Param(slice).Base().Resolve()).Addr }
func length(slice string) mem  { return must(ctx.Param(slice).Len().Resolve()).Addr }

// fields addresses the fields of the argument p by the names that go_asm.h gives them.
// A slice's address holds its base pointer.
func fields(structName string) func(name string) mem {
	p := integer(argument("p"))
	return func(name string) mem {
		return mem{Base: p, Symbol: operand.Symbol{Name: structName + "_" + name}}
	}
}

// A table is the file's read-only data. It starts with four words of ones and four of
// zeros, so that any AVX2 mask can be read from it.
type table struct {
	start   mem
	size    int
	offsets map[uint64]int
}

var constants *table

func newTable() *table {
	t := &table{start: ctx.StaticGlobal("constants"), offsets: map[uint64]int{}}
	ctx.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, word := range []uint64{math.MaxUint64, 0} {
		for range 4 {
			t.push(word)
		}
	}
	return t
}

func (t *table) push(word uint64) {
	ctx.AddDatum(t.size, operand.U64(word))
	t.offsets[word] = t.size
	t.size += 8
}

func bits(word uint64) mem {
	if _, ok := constants.offsets[word]; !ok {
		constants.push(word)
	}
	return constants.start.Offset(constants.offsets[word])
}

func number(x float64) mem { return bits(math.Float64bits(x)) }

func array(xs []float64) mem {
	start := constants.start.Offset(constants.size)
	for _, x := range xs {
		constants.push(math.Float64bits(x))
	}
	return start
}
