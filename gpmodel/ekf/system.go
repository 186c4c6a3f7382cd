package ekf

import (
	"cmp"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

type expr = autodiff.Expr

// system is a model laid out in one graph.
type system struct {
	Model
	graph  *autodiff.Graph
	blocks []block
	size   int
}

// block is a stretch of the state. The filter holds z for it, and the user sees x = origin + z·rootᵀ.
type block struct {
	name         string
	kind         Kind
	prior        Prior
	from, to     int
	origin, root expr // nil if x = z
}

func (m Model) in(g *autodiff.Graph) *system {
	m.SampleTime, m.ForgettingFactor = cmp.Or(m.SampleTime, 1), cmp.Or(m.ForgettingFactor, 1)
	require(len(m.Components) > 0 && m.Measurement != nil, "a model needs Components and a Measurement")
	require(m.Inputs >= 0, "Inputs is %d, and cannot be negative", m.Inputs)
	require(m.SampleTime > 0 && m.SampleTime < math.Inf(1), "SampleTime is %v, and must be positive", m.SampleTime)
	require(m.ForgettingFactor >= 1 && m.ForgettingFactor < math.Inf(1), "ForgettingFactor is %v, and must be at least 1", m.ForgettingFactor)
	s := &system{Model: m, graph: g}
	for i, c := range m.Components {
		require(c.Name != All && c.Kind != nil, "component %d needs a Name and a Kind", i)
		require(!slices.Contains(s.names(), c.Name), "two components are named %q", c.Name)
		s.add(c)
	}
	return s
}

func (s *system) add(c Component) {
	var p Prior
	err := autodiff.Try(func() { p = c.Kind.Prior(s.graph) })
	require(err == nil, "component %q: %w", c.Name, err)
	require(p.Mean != nil && p.Cov != nil, "the prior of %q needs a Mean and a Cov", c.Name)
	require(p.Relaxation >= 0 && p.Relaxation <= 1, "the Relaxation of %q is %v, and must be from 0 to 1", c.Name, p.Relaxation)
	n := p.Mean.Cols()
	requireShape(p.Mean, 1, n, "the prior mean of "+c.Name)
	requireShape(p.Cov, n, n, "the prior covariance of "+c.Name)
	if p.ProcessNoise != nil {
		requireShape(p.ProcessNoise, n, n, "the process noise of "+c.Name)
	}
	b := block{name: c.Name, kind: c.Kind, prior: p, from: s.size, to: s.size + n}
	if p.Whiten {
		b.origin, b.root = p.Mean, p.Cov.Cholesky()
	}
	s.blocks, s.size = append(s.blocks, b), b.to
}

func (s *system) names() (names []string) {
	for _, b := range s.blocks {
		names = append(names, b.name)
	}
	return names
}

// block returns a component's stretch of the state, or for All the whole of it.
func (s *system) block(name string) block {
	if name != All {
		i := slices.Index(s.names(), name)
		require(i >= 0, "there is no component %q; the model has %q", name, s.names())
		return s.blocks[i]
	}
	return block{
		to:     s.size,
		origin: s.joined(func(b block) expr { return cmp.Or(b.origin, s.zeros(1, b.size())) }),
		root:   s.diagonal(func(b block) expr { return cmp.Or(b.root, s.graph.Eye(b.size())) }),
	}
}

// joined sets the blocks' parts side by side.
func (s *system) joined(part func(b block) expr) expr { return s.concat(autodiff.Cols, part) }

// diagonal sets the blocks' parts on the diagonal of a matrix.
func (s *system) diagonal(part func(b block) expr) expr {
	return s.concat(autodiff.Rows, func(b block) expr { return s.widen(b, part(b)) })
}

// widen sets a block's columns among zeros for the rest of the state.
func (s *system) widen(b block, x expr) expr {
	return autodiff.Concat(autodiff.Cols, s.zeros(x.Rows(), b.from), x, s.zeros(x.Rows(), s.size-b.to))
}

func (s *system) concat(axis autodiff.Axis, part func(b block) expr) expr {
	var parts []expr
	for _, b := range s.blocks {
		parts = append(parts, part(b))
	}
	return autodiff.Concat(axis, parts...)
}

// zeros returns nil for an empty matrix.
func (s *system) zeros(rows, cols int) expr {
	if cols == 0 {
		return nil
	}
	return s.graph.Fill(matrix(rows, cols), 0)
}

func matrix(rows, cols int) autodiff.Shape { return autodiff.Shape{Batch: 1, Rows: rows, Cols: cols} }

func (b block) size() int { return b.to - b.from }

// of returns the block's columns.
func (b block) of(x expr) expr { return x.Slice(autodiff.Cols, b.from, b.to) }

// start returns the prior of z.
func (b block) start() gauss.Gaussian {
	if g := b.prior.Mean.Graph(); b.root != nil {
		return gauss.Gaussian{Mean: g.Fill(b.origin.Shape(), 0), Cov: g.Eye(b.size())}
	}
	return gauss.Gaussian{Mean: b.prior.Mean, Cov: b.prior.Cov}
}

// plain turns z into x.
func (b block) plain(z expr) expr { return autodiff.Total(b.color(z.T()).T(), b.origin) }

// held turns x into z.
func (b block) held(x expr) expr {
	if b.root == nil {
		return x
	}
	return b.whiten(x.Sub(b.origin).T()).T()
}

// color turns columns of changes in z into changes in x.
func (b block) color(dz expr) expr {
	if b.root == nil {
		return dz
	}
	return b.root.MulLower(dz)
}

// whiten undoes color.
func (b block) whiten(dx expr) expr {
	if b.root == nil {
		return dx
	}
	return b.root.SolveLower(dx)
}

// bothSides applies a linear map of columns, such as color, to a covariance.
func bothSides(f func(expr) expr, cov expr) expr { return f(f(cov).T()).Symmetric() }

func require(ok bool, format string, args ...any) {
	if !ok {
		autodiff.Failf("ekf: "+format, args...)
	}
}

func requireShape(x expr, rows, cols int, what string) {
	require(x != nil, "%s is nil", what)
	require(x.Shape() == matrix(rows, cols), "%s is %v, and must be %d×%d", what, x.Shape(), rows, cols)
}
