package ekf

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// belief is a Gaussian over the state as the filter holds it, with its covariance packed, after some time steps.
type belief struct{ mean, cov, steps expr }

// variances returns the diagonal of the covariance.
func (x belief) variances() expr {
	diagonal := make([]int, x.mean.Cols())
	for i := range diagonal {
		diagonal[i] = autodiff.PackedIndex(i, i)
	}
	return x.cov.Take(autodiff.Cols, diagonal...)
}

func (s *system) start() belief {
	return belief{
		mean:  s.joined(func(b block) expr { return b.start().Mean }),
		cov:   s.diagonal(func(b block) expr { return b.start().Cov }).Pack(),
		steps: s.graph.Row(0),
	}
}

func (s *system) state(x belief, input expr) State {
	return State{s, x.mean, input, x.steps}
}

// linearize returns f and its Jacobian for the held state. If supplied is not nil it gives the latter.
func linearize(at State, f, supplied func(State) expr) (value, jacobian expr) {
	if supplied != nil {
		return f(at), supplied(at)
	}
	return autodiff.Jacobian(func(held expr) expr { at.held = held; return f(at) }, at.held)
}

// assemble joins derivatives for the components' values into a Jacobian for the held state.
func (s *system) assemble(partials ByName, rows int) expr {
	s.requireKnown(partials)
	return s.joined(func(b block) expr {
		partial := partials[b.name]
		if partial == nil {
			return s.zeros(rows, b.size())
		}
		requireShape(partial, rows, b.size(), "the Jacobian for "+b.name)
		if b.root == nil {
			return partial
		}
		return partial.MatMul(b.root)
	})
}

func (s *system) requireKnown(formulas ByName) {
	for _, name := range slices.Sorted(maps.Keys(formulas)) {
		require(s.block(name).kind != nil && formulas[name] != nil, "a function of the model returned no component or no formula for %q", name)
	}
}

// forecast is the distribution of a measurement.
type forecast struct {
	mean, noise, slope expr // h, R, and C = ∂h/∂z
	cross, cov         expr // CP, and S = CPCᵀ + R
}

func (s *system) forecast(x belief, input expr) (f forecast) {
	defer s.graph.Within("the measurement")()
	at := s.state(x, input)
	mean, noise := s.Measurement(at)
	require(mean != nil, "Measurement returned no mean")
	m := mean.Cols()
	requireShape(mean, 1, m, "the mean of the measurement")
	if f.noise = cmp.Or(noise, s.zeros(m, m)); f.noise.Rows() == 1 && m > 1 {
		f.noise = f.noise.Diagonal()
	}
	requireShape(f.noise, m, m, "the noise of the measurement")

	var supplied func(State) expr
	if s.MeasurementJacobian != nil {
		supplied = func(at State) expr { return s.assemble(s.MeasurementJacobian(at), m) }
	}
	f.mean, f.slope = linearize(at, func(at State) expr { h, _ := s.Measurement(at); return h }, supplied)
	f.cross = f.slope.MulPacked(x.cov)
	f.cov = f.cross.MatMul(f.slope.T()).Add(f.noise).Symmetric()
	return f
}

// correction is a belief that has taken in a measurement.
type correction struct {
	belief
	forecast                  forecast
	innovation, logLikelihood expr
}

// correct is the Kalman correction. With LLᵀ = S, V = L⁻¹CP and w = L⁻¹(y − h)ᵀ:
//
//	z ← z + wᵀV    P ← P − VᵀV    ln p(y) = −½ (wᵀw + ln|S| + m ln 2π)
func (s *system) correct(x belief, input, measured expr) correction {
	f := s.forecast(x, input)
	require(measured.Cols() == f.mean.Cols(), "the model measures %d values, and the data have %d", f.mean.Cols(), measured.Cols())
	innovation, root := measured.Sub(f.mean), f.cov.Cholesky()
	v, w := root.SolveLower(f.cross), root.SolveLower(innovation.T())
	gained := v.Mul(f.resolved(x))
	return correction{
		belief:        belief{x.mean.Add(w.T().MatMul(v)), x.cov.AddOuter(gained.Neg(), v), x.steps},
		forecast:      f,
		innovation:    innovation,
		logLikelihood: w.Square().Sum().Add(f.cov.LogDet()).Shift(float64(w.Rows()) * math.Log(2*math.Pi)).Scale(-0.5),
	}
}

// resolution is the least share of its terms that a variance in P can be.
const resolution = 1e-13

// resolved returns a column with 0 for each measurement whose variance cPcᵀ is as small as P can express, given the
// entries that cancel in it, and 1 for the others. Shrinking such a variance further would let rounding take it below
// zero, from where it runs away. So that measurement moves only the mean, and P errs on the large side.
func (f forecast) resolved(x belief) expr {
	least := f.slope.Square().MatMul(x.variances().T()).Scale(resolution)
	return f.cross.MatMul(f.slope.T()).Diag().T().Sub(least).Positive()
}

// motion is what the dynamics do to the held state: the entries that change, their next values, and those
// values' Jacobian J. With no dynamics it is empty.
type motion struct {
	positions   []int
	next, slope expr
}

func (s *system) motion(x belief, input expr) (m motion) {
	if s.Dynamics == nil {
		return m
	}
	defer s.graph.Within("the dynamics")()
	at := s.state(x, input)
	changed := s.Dynamics(at)
	if s.requireKnown(changed); len(changed) == 0 {
		return m
	}
	for _, b := range s.blocks {
		if changed[b.name] != nil {
			requireShape(changed[b.name], 1, b.size(), "the next value of "+b.name)
			m.positions = append(m.positions, b.positions()...)
		}
	}
	each := func(axis autodiff.Axis, part func(b block) expr) expr {
		return s.concat(axis, func(b block) expr {
			if changed[b.name] == nil {
				return nil
			}
			return part(b)
		})
	}
	var supplied func(State) expr
	if s.DynamicsJacobian != nil {
		supplied = func(at State) expr {
			partials := s.DynamicsJacobian(at)
			return each(autodiff.Rows, func(b block) expr {
				require(partials[b.name] != nil, "DynamicsJacobian has nothing for %q, which Dynamics changes", b.name)
				return b.whiten(s.assemble(partials[b.name], b.size()))
			})
		}
	}
	m.next, m.slope = linearize(at, func(at State) expr {
		next := s.Dynamics(at)
		return each(autodiff.Cols, func(b block) expr { return b.held(next[b.name]) })
	}, supplied)
	return m
}

// move returns f(z) and APAᵀ. The Jacobian A differs from I only in the rows J, so P changes only in those rows
// and columns: to JP, and to JPJᵀ where they cross.
func (m motion) move(x belief) belief {
	if m.positions == nil {
		return x
	}
	n, rows := x.mean.Cols(), m.slope.MulPacked(x.cov)
	var crossing, sources, targets []int
	for r, i := range m.positions {
		for _, j := range m.positions {
			crossing = append(crossing, r*n+j)
		}
		for j := range n {
			if _, moves := slices.BinarySearch(m.positions, j); j <= i || !moves {
				sources, targets = append(sources, r*n+j), append(targets, autodiff.PackedIndex(i, j))
			}
		}
	}
	rows = rows.Replace(crossing, rows.MatMul(m.slope.T()).Symmetric())
	return belief{x.mean.Replace(m.positions, m.next), x.cov.Replace(targets, rows.Flat().Take(autodiff.Cols, sources...)), x.steps}
}

// step is the time step: the motion, then forgetting and process noise.
func (s *system) step(x belief, m motion) belief {
	x = m.move(x)
	x.steps, x.cov = x.steps.Shift(1), x.cov.Scale(s.ForgettingFactor)
	relaxes := slices.ContainsFunc(s.blocks, func(b block) bool { return b.prior.Relaxation > 0 })
	if relaxes {
		kept, origin := s.kept(), s.start().mean
		x.mean, x.cov = x.mean.Sub(origin).Mul(kept).Add(origin), x.cov.Mul(kept.T().MatMul(kept).Pack())
	}
	if relaxes || slices.ContainsFunc(s.blocks, func(b block) bool { return b.prior.ProcessNoise != nil }) {
		x.cov = x.cov.Add(s.diagonal(block.drift).Pack())
	}
	return x
}

// kept returns √λ for each entry of the state.
func (s *system) kept() expr {
	return s.joined(func(b block) expr { return s.graph.Fill(matrix(1, b.size()), math.Sqrt(1-b.prior.Relaxation)) })
}

// drift returns the covariance that a time step adds to z.
func (b block) drift() expr {
	q := b.start().Cov.Scale(b.prior.Relaxation)
	if b.prior.ProcessNoise == nil {
		return q
	}
	return q.Add(bothSides(b.whiten, b.prior.ProcessNoise))
}

func (b block) positions() (positions []int) {
	for i := b.from; i < b.to; i++ {
		positions = append(positions, i)
	}
	return positions
}
