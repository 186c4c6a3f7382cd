package vec

// SolveLower sets x (n×cols) = L⁻¹b, or L⁻ᵀb if trans. x may be b.
// A zero on L's diagonal gives a zero row of x.
func (w *Work) SolveLower(x, l, b []float64, n, cols int, trans bool) {
	if n == 0 || cols == 0 {
		return
	}
	s := system{x: dense(x, n, cols), t: dense(l, n, n), n: n, cols: cols, backward: trans}
	if trans {
		s.t = s.t.transposed()
	}
	copy(s.x.data, b[:n*cols])
	w.solve(&s, 0, n)
}

// InvertLower sets inv = L⁻¹, with zeros above the diagonal.
func (w *Work) InvertLower(inv, l []float64, n int) {
	w.invert(dense(inv, n, n), dense(l, n, n), n)
}

// InvertCholesky sets inv = (LLᵀ)⁻¹, which is exactly symmetric. inv may be l.
func (w *Work) InvertCholesky(inv, l []float64, n int) {
	out, x := dense(inv, n, n), w.scratch.square(n)
	w.invert(x, dense(l, n, n), n)
	xt := x.transposed()
	w.multiply(&out, &xt, &x, n, n, n, overwrite, structure{a: upper, c: lower})
	if n > smallTriangle { // or else both halves were computed, by the same operations
		mirror(out, n)
	}
}

func (w *Work) invert(x, l matrix, n int) {
	if n == 0 {
		return
	}
	clear(x.data)
	for i := range n {
		x.data[i*x.down+i] = 1
	}
	w.solve(&system{x: x, t: l, n: n, triangular: true}, 0, n)
}

// A system is T·X = B for an n×n triangular T. x starts as B and ends as X.
type system struct {
	x, t       matrix
	n, cols    int
	backward   bool // T is upper triangular, so step i solves row n − 1 − i
	triangular bool // B is lower triangular, and so is X
}

// top returns the uppermost row among steps [from, to).
func (s *system) top(from, to int) int {
	if s.backward {
		return s.n - to
	}
	return from
}

// width returns how many columns of X the steps before end can fill.
func (s *system) width(end int) int {
	if s.triangular {
		return end
	}
	return s.cols
}

// split cuts more than tileRows steps of an elimination in two. Halving makes large products;
// near the bottom, taking off one strip at a time makes deeper ones.
func split(from, to int) int {
	strips := (to - from + tileRows - 1) / tileRows
	if strips <= 16 {
		return from + (strips-1)*tileRows
	}
	return from + strips/2*tileRows
}

// solve takes steps [from, to), given that the earlier ones have been subtracted from their rows.
func (w *Work) solve(s *system, from, to int) {
	if to-from <= tileRows {
		s.solveStrip(from, to)
		return
	}
	mid := split(from, to)
	w.solve(s, from, mid)
	done, rest := s.top(from, mid), s.top(mid, to)
	c, a, b := s.x.from(rest, 0), s.t.from(rest, done), s.x.from(done, 0)
	var known structure
	if s.triangular {
		known.bTail = mid - from
	}
	w.multiply(&c, &a, &b, to-mid, mid-from, s.width(mid), minus, known)
	w.solve(s, mid, to)
}

func (s *system) solveStrip(from, to int) {
	var p triangle
	p.x, p.n, p.cols = s.x.data, to-from, s.width(to)
	if s.triangular { // whole vectors are quicker, and the extra zeros stay zero
		p.cols = min(roundUp(to, shapes[path].lanes), s.x.down)
	}
	first, direction := from, 1
	if s.backward {
		first, direction = s.n-1-from, -1
	}
	t, down, across := s.t.data, s.t.down, s.t.across
	for i := range p.n {
		row := first + i*direction
		entry := row*down + first*across
		for j := range i {
			p.l[i][j] = t[entry]
			entry += direction * across
		}
		p.l[i][i], p.offsets[i] = reciprocal(t[entry]), row*s.x.down
	}
	substitute(&p)
}

// reciprocal returns 1/x, or zero for zero.
func reciprocal(x float64) float64 {
	if x == 0 {
		return 0
	}
	return 1 / x
}

// A triangle is the kernel's task: for each i < n in turn, xᵢ = (xᵢ − Σⱼ lᵢⱼxⱼ)·lᵢᵢ over j < i,
// where xᵢ is the row of cols numbers at x[offsets[i]:].
type triangle struct {
	x       []float64
	n, cols int
	offsets [tileRows]int
	l       [tileRows][tileRows]float64
}

func substitutePortable(p *triangle) {
	for i := range p.n {
		row := p.x[p.offsets[i]:][:p.cols]
		for j := range i {
			addScaledPortable(row, p.x[p.offsets[j]:], -p.l[i][j])
		}
		scalePortable(row, row, p.l[i][i])
	}
}
