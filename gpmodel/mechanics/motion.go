package mechanics

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Far from the data the learned equations may have no solution, or one that explodes. These keep predictions finite.
const (
	leastPivot = 1e-3 // of the inertia matrix, whose diagonal is about 1
	mostPace   = 50   // in usual rates
)

// motion is the equations M(z) ż = f(z) of some terms, as tables. It works on a column for each point,
// so that every operation runs along the points.
type motion struct {
	*layout
	frequencies      autodiff.Value // from z to the phase of each wave
	term, wave, a, b []int          // of each part
	sums             autodiff.Value // from the parts to the rows of (M | f), and then to the rates of the other driven signals
	rates            autodiff.Value // from the driven signals' rates and z, to ż
	limits           []float64      // of the driven signals' rates
}

func newMotion(l *layout, terms []term) *motion {
	m, n := &motion{layout: l}, len(l.coupled)
	order := slices.Concat(l.coupled, slices.DeleteFunc(slices.Clone(l.driven), func(i int) bool { return slices.Contains(l.coupled, i) }))
	var waves []wave
	var frequencies, sums [][]float64
	for k, t := range terms {
		for _, p := range t.parts {
			if !slices.Contains(waves, p.wave) {
				waves, frequencies = append(waves, p.wave), append(frequencies, l.phase(p.wave))
			}
			m.term, m.wave, m.a, m.b = append(m.term, k), append(m.wave, slices.Index(waves, p.wave)), append(m.a, p.a), append(m.b, p.b)
			column := make([]float64, n*n+len(order))
			switch row := slices.Index(order, p.row); {
			case row >= n:
				column[n*n+row] = p.scale
			case p.col == force:
				column[row*(n+1)+n] = p.scale
			default:
				column[row*(n+1)+slices.Index(order, p.col)] = p.scale
			}
			sums = append(sums, column)
		}
	}
	m.frequencies, m.sums = autodiff.FromRows(frequencies), autodiff.FromMatrix(autodiff.FromRows(sums).Dense().T())

	m.rates = autodiff.Zeros(l.one+1, len(order)+l.one+1)
	for k, i := range order {
		m.rates.Dense().Set(i, k, 1)
		m.limits = append(m.limits, mostPace*l.pace[i])
	}
	for v, q := range l.position {
		if q >= 0 {
			m.rates.Dense().Set(q, len(order)+v, l.size[v]/l.size[q])
		}
	}
	return m
}

// phase returns the row whose product with z has the wave as its cosine.
func (l *layout) phase(w wave) []float64 {
	row := make([]float64, l.one+1)
	for n, angle := range w.angles {
		row[angle] += float64(w.k[n])
	}
	if w.sine {
		row[l.one] = -math.Pi / 2
	}
	return row
}

// change returns how the signals change over one time step from each row of x, by the classical Runge-Kutta method.
// The weights have one row for all points, or one for each.
func (m *motion) change(x, weights autodiff.Expr) autodiff.Expr {
	g, signals, h := x.Graph(), len(m.position), m.spec.TimeStep/float64(m.substeps)
	weights = weights.T().Take(autodiff.Rows, m.term...)
	x = x.Sub(g.Row(m.center...)).Div(g.Row(m.size...)).T()
	start := autodiff.Concat(autodiff.Rows, x, g.Fill(autodiff.Shape{Batch: 1, Rows: 1, Cols: x.Cols()}, 1))
	z := start
	for range m.substeps {
		k1 := m.rate(z, weights, h/2)
		k2 := m.rate(z.Add(k1), weights, h/2)
		k3 := m.rate(z.Add(k2), weights, h)
		k4 := m.rate(z.Add(k3), weights, h/2)
		z = z.Add(autodiff.Total(k1, k2, k2, k3, k4).Scale(1.0 / 3))
	}
	return z.Sub(start).Slice(autodiff.Rows, 0, signals).T().Mul(g.Row(m.size[:signals]...))
}

// rate returns h·ż.
func (m *motion) rate(z, weights autodiff.Expr, h float64) autodiff.Expr {
	g, n := z.Graph(), len(m.coupled)
	parts := z.Take(autodiff.Rows, m.a...).Mul(z.Take(autodiff.Rows, m.b...)).Mul(weights)
	if m.frequencies.Rows > 1 || slices.Max(m.frequencies.Data) != 0 {
		parts = parts.Mul(g.Const(m.frequencies).MatMul(z).Cos().Take(autodiff.Rows, m.wave...))
	}
	driven := g.Const(m.sums).MatMul(parts)
	if n > 0 {
		system := driven.Slice(autodiff.Rows, 0, n*(n+1)).Reshape(autodiff.Shape{Batch: n, Rows: n + 1, Cols: z.Cols()})
		var others autodiff.Expr
		if len(m.driven) > n {
			others = driven.Slice(autodiff.Rows, n*(n+1), driven.Rows())
		}
		driven = autodiff.Concat(autodiff.Rows, solve(system), others)
	}
	limits := g.Row(m.limits...).T()
	return g.Const(m.rates).Scale(h).MatMul(autodiff.Concat(autodiff.Rows, driven.Min(limits).Max(limits.Neg()), z))
}

// solve returns M⁻¹f for each point, by Gauss-Jordan elimination. The batch holds the rows of (M | f).
func solve(system autodiff.Expr) autodiff.Expr {
	g, n := system.Graph(), system.Shape().Batch
	for k := range n {
		column, rest := system.Slice(autodiff.Rows, 0, 1), system.Slice(autodiff.Rows, 1, system.Rows())
		row := rest.Slice(autodiff.Batch, k, k+1).Div(column.Slice(autodiff.Batch, k, k+1).Max(g.Row(leastPivot)))
		unit := g.Eye(n).Col(k).Unstack()
		system = rest.Sub(column.Sub(unit).Mul(row))
	}
	return system.Stack()
}
