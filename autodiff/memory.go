package autodiff

// memory hands out buffers, and takes each back after its last use.
type memory struct {
	buffers map[Expr]*buffer // the one that a node lies in; nil for an input
	free    map[pool][][]float64
	total   int // the entries of all buffers
}

// A pool holds the buffers that can stand in for one another. What Refresh computes must outlast every run.
type pool struct {
	size  int
	fixed bool
}

type buffer struct {
	pool
	data []float64
	uses int // how many readers are still to come
}

// newMemory counts the uses of each buffer. The nodes read what reads says, and those in kept are never given up.
func newMemory(order, kept []Expr, reads func(Expr) []Expr) *memory {
	m := &memory{buffers: make(map[Expr]*buffer, len(order)), free: map[pool][][]float64{}}
	for _, x := range order {
		if _, ok := viewOf(x); ok {
			m.buffers[x] = m.buffers[x.args[0]]
			continue
		}
		if x.rule != nil {
			m.buffers[x] = &buffer{pool: pool{x.shape.Size(), x.fixed}}
		}
		for _, arg := range reads(x) {
			if m.use(arg); arg.fixed && !x.fixed {
				m.use(arg) // which is never over
			}
		}
	}
	for _, y := range kept {
		m.use(y)
	}
	return m
}

func (m *memory) use(x Expr) {
	if b := m.buffers[x]; b != nil {
		b.uses++
	}
}

func (m *memory) release(x Expr) {
	if b := m.buffers[x]; b != nil {
		if b.uses--; b.uses == 0 {
			m.free[b.pool] = append(m.free[b.pool], b.data)
		}
	}
}

// place finds a buffer for x unless it is given one, and frees those that x is the last to read.
func (m *memory) place(x Expr, reads []Expr, given []float64) []float64 {
	overwrites := func(i int) bool { return x.inPlace && (reads[i] == x.args[i] || x.factored) }
	for i, arg := range reads {
		if overwrites(i) {
			m.release(arg)
		}
	}
	b := m.buffers[x]
	if free := m.free[b.pool]; given != nil {
		b.data = given
	} else if len(free) > 0 {
		b.data, m.free[b.pool] = free[len(free)-1], free[:len(free)-1]
	} else {
		m.total += b.size
		require(m.total <= maxEntries, "the formula %s", tooLarge)
		b.data = make([]float64, b.size)
	}
	for i, arg := range reads {
		if !overwrites(i) {
			m.release(arg)
		}
	}
	return b.data
}

// joinedInPlace returns memory for the outputs that join parts end to end, and within it for those parts,
// which then need no copying.
func joinedInPlace(f *function) map[Expr][]float64 {
	pinned, inputs := map[Expr][]float64{}, setOf(f.inputs)
	free := func(x Expr) bool { return x.rule != nil && !x.fixed && !inputs[x] && pinned[x] == nil }
	for _, y := range f.outputs {
		if y == nil || y.rule != concatRule || !free(y) || padding(y).source != nil {
			continue
		}
		const most = 1 << 22 // a larger one is left to memory.place, which keeps count
		if outer, _, _ := y.shape.around(y.axis()); outer > 1 || y.shape.Size() > most {
			continue
		}
		rest := make([]float64, y.shape.Size())
		pinned[y] = rest
		for _, part := range y.args {
			for part.rule == reshapeRule && !inputs[part] {
				part = part.args[0]
			}
			if _, isView := viewOf(part); free(part) && !isView {
				pinned[part] = rest[:part.shape.Size()]
			}
			rest = rest[part.shape.Size():]
		}
	}
	return pinned
}
