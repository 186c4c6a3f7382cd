package main

// unroll is how many vectors an elementwise loop takes at once.
const unroll = 4

// A window is the few vectors of each slice argument that a loop has reached.
type window struct {
	isa
	vectors int
	part    *part
	index   register
	bases   map[string]register
}

func (w window) address(slice string) func(i int) mem {
	return func(i int) mem { return mem{Base: w.bases[slice], Index: w.index, Scale: 8, Disp: w.bytes(i)} }
}

func (w window) read(slice string) batch {
	return newBatch(w.vectors, func(i int) vector { return w.load(w.address(slice)(i), w.part) })
}

func (w window) write(b batch) { w.store(b, w.address("dst"), w.part) }

// sweep moves a window along the named slices, for the length of the first.
func (s isa) sweep(vectors int, body func(window), slices ...string) {
	w := window{isa: s, index: integer(imm(0)), bases: map[string]register{}}
	for _, name := range slices {
		w.bases[name] = integer(base(name))
	}
	w.slide(length(slices[0]), vectors, body)
}

func (w window) slide(n op, many int, body func(window)) {
	w.cover(integer(n), many, func(vectors int, p *part) {
		w.vectors, w.part = vectors, p
		body(w)
		ctx.ADDQ(imm(vectors*w.lanes), w.index)
	})
}

// cover uses up n numbers: many vectors at a time, then one, then a part of one.
func (s isa) cover(n register, many int, body func(vectors int, p *part)) {
	if many > 1 {
		countDown(n, many*s.lanes, func() { body(many, nil) })
	}
	countDown(n, s.lanes, func() { body(1, nil) })
	when(n, 1, func() { body(1, s.part(n)) })
}

func unary(f func(isa, batch) batch) func(isa) {
	return func(s isa) {
		s.sweep(s.registers/5, func(w window) { w.write(f(s, w.read("x"))) }, "dst", "x")
	}
}

func binary(f instruction) func(isa) {
	return func(s isa) {
		s.sweep(unroll, func(w window) { w.write(combined(f)(w)) }, "dst", "a", "b")
	}
}

// positive lifts the least positive number above 1, and then cuts all down to that. NaN gives way to zero.
func (s isa) positive(x batch) batch {
	lift := s.all(0x1p600)
	return x.set(same{s.zero()}, vmax, x).apply(vmul, lift).apply(vmul, lift).apply(vmin, s.all(1))
}

func (s isa) mulExp2() {
	s.sweep(7, func(w window) {
		spare := w.address("dst")
		if w.part != nil {
			spare = func(int) mem { return ctx.AllocLocal(s.bytes(1)) }
		}
		y := s.exp2(w.read("x"), spare)
		w.write(y.apply(vmul, w.read("a")))
	}, "dst", "a", "x")
}

func (s isa) scale() {
	factor := same{s.broadcast(argument("s"))}
	s.sweep(unroll, func(w window) { w.write(w.read("a").apply(vmul, factor)) }, "dst", "a")
}

func (s isa) addScaled() {
	factor := same{s.broadcast(argument("s"))}
	s.sweep(unroll, func(w window) { w.write(w.read("dst").set(w.read("a"), addProduct, factor)) }, "dst", "a")
}

func (s isa) dot() {
	sums := s.zeros(unroll)
	s.sweep(unroll, func(w window) { sums[:w.vectors].set(w.read("a"), addProduct, w.read("b")) }, "a", "b")
	s.returnTotal(sums)
}

func (s isa) sum() {
	sums := s.zeros(unroll)
	s.sweep(unroll, func(w window) { sums[:w.vectors].apply(vadd, w.read("a")) }, "a")
	s.returnTotal(sums)
}

func (s isa) returnTotal(sums batch) {
	four := s.fold(sums.total())
	two := upperPair(four)
	ctx.VADDPD(four.AsX(), two, two)
	ctx.VHADDPD(two, two, two)
	ctx.VMOVSD(two, must(ctx.ReturnIndex(0).Resolve()).Addr)
}

// columnDots adds up the products of two matrices' entries, down each column.
func (s isa) columnDots() {
	stride := integer(length("dst"))
	s.sweep(unroll, func(w window) {
		sums := s.zeros(w.vectors)
		w.eachRow(argument("rows"), stride, func(row window) { sums.set(row.read("a"), addProduct, row.read("b")) })
		w.write(sums)
	}, "dst", "a", "b")
}

func (s isa) scaleColumns() {
	stride := integer(length("s"))
	s.sweep(unroll, func(w window) {
		factors := w.read("s")
		w.eachRow(argument("rows"), stride, func(row window) { row.write(row.read("a").apply(vmul, factors)) })
	}, "s", "dst", "a")
}

// eachRow moves a copy of the window down a matrix.
func (w window) eachRow(rows op, stride register, body func(window)) {
	w.index = integer(w.index)
	countDown(integer(rows), 1, func() {
		body(w)
		ctx.ADDQ(stride, w.index)
	})
}
