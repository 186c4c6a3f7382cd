package autodiff

import (
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

// Pairs lists the pairs a ≤ b of some outputs in the order of [PairSum]: first those with a = b.
func Pairs(outputs int) (a, b []int) {
	a, b = sequence(0, 1, outputs), sequence(0, 1, outputs)
	for i := range outputs {
		for j := i + 1; j < outputs; j++ {
			a, b = append(a, i), append(b, j)
		}
	}
	return a, b
}

// PairSum is the double sum in the second moments of squared-exponential expansions. For each of the P [Pairs]
// (a, b) of E outputs, with diagonal precisions pₐ, α = pₐ/(pₐ+p_b) and z̄ᵢⱼ = αzᵢ + (1−α)zⱼ, it returns
//
//	Σᵢⱼ (βₐᵢ β_bⱼ − [a=b] Wₐᵢⱼ) exp(−½ (zᵢ−zⱼ)ᵀ α p_b (zᵢ−zⱼ) − ½ (z̄ᵢⱼ−μ)ᵀ M (z̄ᵢⱼ−μ))
//
// The shapes are m: P×D×D, mu: 1×D, z: n×D, precision: E×1×D, beta: E×1×n, and w: E×n×n or nil. The matrices
// in m and w are symmetric. Gradients for m and mu come with the value, with no n×n matrix stored.
func PairSum(m, mu, z, precision, beta, w Expr) Expr {
	args := []Expr{m, mu, z, precision, beta}
	if w != nil {
		args = append(args, w)
	}
	return pairSumRule.with(0).apply(args...)
}

// pairSumRule gives a row for each pair: the sum, and if the attribute is set its slopes in M and in μ.
var pairSumRule = new(rule)

func init() {
	pairSumRule.define(rule{
		name: "pairsum", arity: variadic, attrs: 1, infer: pairSumShape, bind: bindPairSum,
		expand: func(y Expr) Expr {
			m, mu := y.args[0], y.args[1]
			if y.attr[0] == 0 {
				return pairSumFormula(m, mu, y.args[2:])
			}
			at := m.graph.placeholders([]Expr{m, mu.Broadcast(m.shape.with(Rows, 1))})
			sums := pairSumFormula(at[0], at[1], y.args[2:])
			_, slopes := ValueAndGrad(sums.Sum(), at...)
			row := Concat(Cols, sums, slopes[0].Symmetric().Reshape(Shape{m.shape.Batch, 1, m.Rows() * m.Cols()}), slopes[1])
			return m.graph.replay([]Expr{row}, map[Expr]Expr{at[0]: m, at[1]: mu.Broadcast(at[1].shape)}, nil)[0]
		},
		linearize: func(y Expr, active []bool) Expr {
			if y.attr[0] != 0 || slices.Contains(active[2:], true) {
				return nil
			}
			m, rows := y.args[0], pairSumRule.with(1).apply(y.args...)
			end := 1 + m.Rows()*m.Cols()
			return withGradient(rows.Col(0), y.args[:2], func(g Expr) []Expr {
				return []Expr{
					rows.Slice(Cols, 1, end).Reshape(m.shape).Mul(g),
					g.Flat().MatMul(rows.Slice(Cols, end, rows.Cols()).Stack()),
				}
			})
		},
	})
}

func pairSumShape(op operation, args []Shape) Shape {
	outputs, n, d := args[3].Batch, args[2].Rows, args[2].Cols
	pairs := outputs * (outputs + 1) / 2
	want := []Shape{{pairs, d, d}, {1, 1, d}, {1, n, d}, {outputs, 1, d}, {outputs, 1, n}, {outputs, n, n}}[:len(args)]
	require(slices.Equal(args, want), "pairsum got the shapes %v, and needs %v", args, want)
	return Shape{pairs, 1, 1 + op.attr[0]*(d*d+d)}
}

// pairSumFormula writes the exponent as uᵢ + vⱼ + pᵢ·qⱼ, which is one matrix product.
func pairSumFormula(m, mu Expr, data []Expr) Expr {
	z, precision, beta := data[0], data[1], data[2]
	outputs := precision.shape.Batch
	a, b := Pairs(outputs)
	pa, pb := precision.Take(Batch, a...), precision.Take(Batch, b...)
	alpha, gamma := pa.Div(pa.Add(pb)), pb.Div(pa.Add(pb))
	h := alpha.Mul(pb).Diagonal()
	form := func(left, right Expr) Expr { return m.Mul(left.T().MatMul(right)) }

	nu := z.T().Sub(mu.T()).Broadcast(Shape{len(a), z.Cols(), z.Rows()})
	quadratic := func(share Expr) Expr { return h.Add(form(share, share)).Scale(-0.5).MatMul(nu).Mul(nu).Sum(Rows) }
	ones := z.graph.Fill(Shape{len(a), 1, z.Rows()}, 1)
	left := Concat(Rows, nu, quadratic(alpha), ones)
	right := Concat(Rows, h.Sub(form(alpha, gamma)).MatMul(nu), ones, quadratic(gamma))
	q := left.T().MatMul(right).Exp()

	sums := beta.Take(Batch, a...).MatMul(q).MatMul(beta.Take(Batch, b...).T())
	if len(data) > 3 {
		traces := data[3].Mul(q.Slice(Batch, 0, outputs)).Sum(Rows, Cols)
		sums = sums.Sub(traces.put(Batch, len(a), a[:outputs]))
	}
	return sums
}

// pairTask is the work on one pair of outputs.
type pairTask struct {
	vec.Pair
	out, m, pa, pb []float64
	alpha, gamma   []float64
	moments        []float64
}

func bindPairSum(c *call) func() {
	mu, z := c.in[1], c.in[2]
	outputs, n, d := c.args[3].shape.Batch, c.args[2].Rows(), c.args[2].Cols()
	precision, beta, nu := split(c.in[3], c.args[3].shape, outputs), split(c.in[4], c.args[4].shape, outputs), make([]float64, d*n)
	a, b := Pairs(outputs)
	out, m := c.results(), c.matrices(0)
	tasks := make([]*pairTask, len(a))
	for p := range tasks {
		t := &pairTask{
			Pair: vec.Pair{
				N: n, Dim: d, Nu: nu, Left: beta[a[p]], Right: beta[b[p]], Symmetric: a[p] == b[p],
				A: make([]float64, d*d), B: make([]float64, d*d), C: make([]float64, d*d),
			},
			out: out[p], m: m[p], pa: precision[a[p]], pb: precision[b[p]],
			alpha: make([]float64, d), gamma: make([]float64, d), moments: make([]float64, 3*d*d+2*d+1),
		}
		if t.Symmetric && len(c.in) > 5 {
			t.W = c.in[5][p*n*n:][:n*n]
		}
		tasks[len(tasks)-1-p] = t // the symmetric pairs are half the work, and go last to even out the cores
	}
	sum := c.each(len(tasks), n*n*(d+10), func(w *vec.Work, p int) { tasks[p].run(w) })
	return func() {
		for k, mean := range mu {
			row := nu[k*n:][:n]
			for i := range row {
				row[i] = z[i*d+k] - mean
			}
		}
		sum()
	}
}

func (t *pairTask) run(w *vec.Work) {
	d, alpha, gamma := t.Dim, t.alpha, t.gamma
	for i := range d {
		total := t.pa[i] + t.pb[i]
		alpha[i], gamma[i] = t.pa[i]/total, t.pb[i]/total
	}
	for i := range d {
		for j := range d {
			m := t.m[i*d+j]
			t.A[i*d+j], t.B[i*d+j], t.C[i*d+j] = -m*alpha[i]*alpha[j], -m*gamma[i]*gamma[j], -m*alpha[i]*gamma[j]
		}
		h := alpha[i] * t.pb[i]
		t.A[i*d+i] -= h
		t.B[i*d+i] -= h
		t.C[i*d+i] += h
	}
	w.PairMoments(t.moments, &t.Pair)
	t.out[0] = t.moments[len(t.moments)-1]
	if len(t.out) == 1 {
		return
	}
	// With s = z̄ − μ and T the terms of the sum, the slopes are −½ ΣT ssᵀ and M ΣT s.
	rows, cols, cross, first := t.moments, t.moments[d*d:], t.moments[2*d*d:], t.moments[3*d*d:]
	for i := range d {
		slope := 0.0
		for j := range d {
			ij := i*d + j
			t.out[1+ij] = -0.5 * (alpha[i]*(alpha[j]*rows[ij]+gamma[j]*cross[ij]) + gamma[i]*(gamma[j]*cols[ij]+alpha[j]*cross[j*d+i]))
			slope += t.m[ij] * (alpha[j]*first[j] + gamma[j]*first[d+j])
		}
		t.out[1+d*d+i] = slope
	}
}
