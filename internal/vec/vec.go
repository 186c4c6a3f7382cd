// Package vec holds the dense numerical kernels. Matrices are row-major with no stride.
package vec

import "math"

// Path names the instruction set in use: "avx512", "avx2" or "portable".
func Path() string { return "portable" }

// Work is scratch space that grows on first use. Its zero value works. Keep one per goroutine.
type Work struct{ scratch []float64 }

func (w *Work) floats(n int) []float64 {
	if len(w.scratch) < n {
		w.scratch = make([]float64, n)
	}
	return w.scratch[:n]
}

// Add sets dst = a + b.
func Add(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst = a - b.
func Sub(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

// Mul sets dst = a * b.
func Mul(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Div sets dst = a / b.
func Div(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

// Exp sets dst = exp(x).
func Exp(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Exp(x[i])
	}
}

// Sin sets dst = sin(x).
func Sin(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sin(x[i])
	}
}

// Cos sets dst = cos(x).
func Cos(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Cos(x[i])
	}
}

// Sqrt sets dst = sqrt(x).
func Sqrt(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sqrt(x[i])
	}
}

// Tanh sets dst = tanh(x).
func Tanh(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Tanh(x[i])
	}
}

// Scale sets dst = s·a.
func Scale(dst, a []float64, s float64) {
	for i := range dst {
		dst[i] = s * a[i]
	}
}

// AddScaled adds s·a to dst.
func AddScaled(dst, a []float64, s float64) {
	for i := range dst {
		dst[i] += s * a[i]
	}
}

// Dot returns Σ aᵢbᵢ.
func Dot(a, b []float64) (s float64) {
	for i := range a {
		s += a[i] * b[i]
	}
	return s
}

// Sum returns Σ aᵢ.
func Sum(a []float64) (s float64) {
	for _, v := range a {
		s += v
	}
	return s
}

// Transpose sets dst = aᵀ, where a is rows×cols.
func Transpose(dst, a []float64, rows, cols int) {
	for i := range rows {
		for j := range cols {
			dst[j*rows+i] = a[i*cols+j]
		}
	}
}

// MatMul sets c (m×n) = op(a) (m×k) · op(b) (k×n).
func (w *Work) MatMul(c, a, b []float64, m, k, n int, transA, transB bool) {
	if transB {
		t := w.floats(k * n)
		Transpose(t, b, n, k)
		b = t
	}
	down, across := k, 1
	if transA {
		down, across = 1, m
	}
	clear(c[:m*n])
	for i := range m {
		for p := range k {
			AddScaled(c[i*n:][:n], b[p*n:], a[i*down+p*across])
		}
	}
}

// MulLower sets c (n×cols) = L·b or Lᵀ·b.
func (w *Work) MulLower(c, l, b []float64, n, cols int, trans bool) {
	w.MatMul(c, l, b, n, n, cols, trans, false)
}

// Cholesky sets l to the lower factor of a.
func (w *Work) Cholesky(l, a []float64, n int, semidefinite bool) {
	for j := range n {
		row := l[j*n:][:j]
		pivot := a[j*n+j] - Dot(row, row)
		if !semidefinite && !(pivot > 0) {
			for i := range n * n {
				l[i] = math.NaN()
			}
			return
		}
		root, scale := math.Sqrt(pivot), 1/math.Sqrt(pivot)
		if semidefinite && pivot <= 4*float64(n)*0x1p-52*math.Abs(a[j*n+j]) {
			root, scale = 0, 0
		}
		l[j*n+j] = root
		for i := j + 1; i < n; i++ {
			l[i*n+j] = (a[i*n+j] - Dot(row, l[i*n:])) * scale
			l[j*n+i] = 0
		}
	}
}

// SolveLower sets x (n×cols) = L⁻¹b or L⁻ᵀb.
func (w *Work) SolveLower(x, l, b []float64, n, cols int, trans bool) {
	copy(x[:n*cols], b)
	for i := range n {
		from, to, down, across := 0, i, n, 1
		if trans {
			i = n - 1 - i
			from, to, down, across = i+1, n, 1, n
		}
		row := x[i*cols:][:cols]
		for p := from; p < to; p++ {
			AddScaled(row, x[p*cols:], -l[i*down+p*across])
		}
		if d := l[i*n+i]; d == 0 {
			clear(row)
		} else {
			Scale(row, row, 1/d)
		}
	}
}

// InvertLower sets inv = L⁻¹.
func (w *Work) InvertLower(inv, l []float64, n int) {
	clear(inv[:n*n])
	for i := range n {
		inv[i*n+i] = 1
	}
	w.SolveLower(inv, l, inv, n, n, false)
}

// InvertCholesky sets inv = (LLᵀ)⁻¹.
func (w *Work) InvertCholesky(inv, l []float64, n int) {
	t := w.floats(n * n)
	w.InvertLower(t, l, n)
	w.MatMul(inv, t, t, n, n, n, true, false)
}

// Pair describes Tᵢⱼ = (Leftᵢ·Rightⱼ − Wᵢⱼ) · exp(½ νᵢᵀAνᵢ + ½ νⱼᵀBνⱼ + νᵢᵀCνⱼ) for i, j < N.
type Pair struct {
	N, Dim      int
	Nu          []float64 // Dim×N: point i is column i
	A, B, C     []float64 // Dim×Dim each; A and B symmetric
	Left, Right []float64 // N each
	W           []float64 // N×N symmetric, or nil; given only when Symmetric
	Symmetric   bool      // Left = Right, A = B, C = Cᵀ
}

// PairMoments writes ΣT νᵢνᵢᵀ, ΣT νⱼνⱼᵀ, ΣT νᵢνⱼᵀ, ΣT νᵢ, ΣT νⱼ and ΣT.
func (w *Work) PairMoments(out []float64, p *Pair) {
	n, d := p.N, p.Dim
	s := w.floats((2*d + 6) * n)
	q, g, u, v, rows, cols, t, x := s[:d*n], s[d*n:2*d*n], s[2*d*n:][:n], s[(2*d+1)*n:][:n], s[(2*d+2)*n:][:n], s[(2*d+3)*n:][:n], s[(2*d+4)*n:][:n], s[(2*d+5)*n:][:n]
	clear(s)
	nu := func(k int) []float64 { return p.Nu[k*n:][:n] }
	for a := range d {
		for b := range d {
			Mul(t, nu(a), nu(b))
			AddScaled(u, t, p.A[a*d+b]/2)
			AddScaled(v, t, p.B[a*d+b]/2)
			AddScaled(q[a*n:][:n], nu(b), p.C[a*d+b])
		}
	}
	for i := range n {
		for j := range t {
			t[j] = u[i] + v[j]
		}
		for a := range d {
			AddScaled(t, q[a*n:], p.Nu[a*n+i])
		}
		Exp(t, t)
		Scale(x, p.Right, p.Left[i])
		if p.W != nil {
			Sub(x, x, p.W[i*n:])
		}
		Mul(t, t, x)
		rows[i] = Sum(t)
		Add(cols, cols, t)
		for a := range d {
			g[a*n+i] = Dot(t, nu(a))
		}
	}
	for a := range d {
		for b := range d {
			Mul(t, nu(a), nu(b))
			out[a*d+b], out[d*d+a*d+b], out[2*d*d+a*d+b] = Dot(t, rows), Dot(t, cols), Dot(nu(a), g[b*n:])
		}
		out[3*d*d+a], out[3*d*d+d+a] = Dot(rows, nu(a)), Dot(cols, nu(a))
	}
	out[3*d*d+2*d] = Sum(rows)
}
