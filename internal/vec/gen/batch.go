package main

import "github.com/mmcloughlin/avo/operand"

// A batch is several vectors that go through the same steps side by side,
// so that each hides the others' latency.
type batch []vector

// An instruction sets dst = a ∘ b. The fused ones also read dst.
type instruction func(b, a, dst op)

func vadd(b, a, dst op) { ctx.VADDPD(b, a, dst) }
func vsub(b, a, dst op) { ctx.VSUBPD(b, a, dst) }
func vmul(b, a, dst op) { ctx.VMULPD(b, a, dst) }
func vdiv(b, a, dst op) { ctx.VDIVPD(b, a, dst) }
func vand(b, a, dst op) { ctx.VANDPD(b, a, dst) }
func vor(b, a, dst op)  { ctx.VORPD(b, a, dst) }
func vxor(b, a, dst op) { ctx.VXORPD(b, a, dst) }

// vmin and vmax pass on a NaN in a.
func vmin(b, a, dst op) { ctx.VMINPD(a, b, dst) }
func vmax(b, a, dst op) { ctx.VMAXPD(a, b, dst) }

func addProduct(b, a, dst op) { ctx.VFMADD231PD(b, a, dst) }
func subProduct(b, a, dst op) { ctx.VFNMADD231PD(b, a, dst) }

// mulAdd sets dst = dst·b + a.
func mulAdd(b, a, dst op) { ctx.VFMADD132PD(b, a, dst) }

// An argument to a batch's instruction is a batch, or one value for all.
type source interface{ member(i int) op }

type same struct{ op }

func (s same) member(int) op    { return s.op }
func (b batch) member(i int) op { return b[i] }

// operands is a batch whose members may be in memory.
type operands []op

func (o operands) member(i int) op { return o[i] }

func (s isa) all(x float64) source { return same{s.constant(x)} }

func newBatch(n int, member func(i int) vector) batch {
	b := make(batch, n)
	for i := range b {
		b[i] = member(i)
	}
	return b
}

func (s isa) zeros(n int) batch { return newBatch(n, func(int) vector { return s.zero() }) }

// set emits dst = a ∘ b.
func (dst batch) set(a source, f instruction, b source) batch {
	for i, v := range dst {
		f(b.member(i), a.member(i), v)
	}
	return dst
}

// apply emits dst ∘= b.
func (dst batch) apply(f instruction, b source) batch { return dst.set(dst, f, b) }

// compute returns a ∘ b in new registers.
func (s isa) compute(a batch, f instruction, b source) batch {
	return newBatch(len(a), func(int) vector { return s.vector() }).set(a, f, b)
}

// shifted returns a's bits moved left.
func (s isa) shifted(a batch, places int) batch {
	return s.compute(a, func(b, a, dst op) { ctx.VPSLLQ(b, a, dst) }, same{operand.U8(places)})
}

// filled returns n vectors that hold x.
func (s isa) filled(n int, x float64) batch {
	return newBatch(n, func(int) vector { return s.constant(x) })
}

// polynomial returns Σ cᵢxⁱ for n vectors, by Horner's rule.
func (s isa) polynomial(n int, x source, c []float64) batch {
	p := s.filled(n, c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		p.set(s.all(c[i]), mulAdd, x)
	}
	return p
}

// total adds up the batch in pairs, overwriting it.
func (b batch) total() vector {
	if len(b) == 1 {
		return b[0]
	}
	left, right := b[:len(b)/2].total(), b[len(b)/2:].total()
	vadd(right, left, left)
	return left
}
