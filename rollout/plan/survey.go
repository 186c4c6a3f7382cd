package plan

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// survey expands a loop along its nominal path. States are in spreads, and actions in half their ranges.
type survey struct {
	*autodiff.Program
	plan *rollout.Plan

	// Each has an entry for each step.
	features, outputs, actions autodiff.Value
	jacobians                  autodiff.Value // of the next state and the action, for the state and the outputs
	hessians                   autodiff.Value // of the objective, for the next state and the action
	efforts                    autodiff.Value // the effort's second derivatives
	slopes                     autodiff.Value // of the state for the features
	strides                    autodiff.Value // the distance that the state moves
	curvatures                 []mat.Cholesky // of the cost to go, for the outputs
}

func newSurvey(l rollout.Loop, settings Settings) (*survey, error) {
	s, dim, sizes := l.State, l.State.Dim(), slices.Clone(settings.Spreads)
	for _, a := range s.Spec.Actions {
		sizes = append(sizes, (a.Upper-a.Lower)/2)
	}
	width := len(sizes)
	p, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		spreads, scale := g.Row(settings.Spreads...), g.Row(sizes...)
		states, features, outputs := l.Along(rollout.Nominal{}.Rollout(g, l))
		after, jacobians := autodiff.RowJacobians(func(x autodiff.Expr) autodiff.Expr {
			action, _ := l.Policy.At(x.Slice(autodiff.Cols, dim, width))
			next := l.Transition.Next(s.Extend(x.Slice(autodiff.Cols, 0, dim).Mul(spreads), action))
			return autodiff.Concat(autodiff.Cols, next, action).Div(scale)
		}, autodiff.Concat(autodiff.Cols, states.Div(spreads), outputs), width)

		charged := append(gauss.Span(0, len(s.Spec.Signals)), gauss.Span(dim, width)...)
		_, hessians := autodiff.RowJacobians(gradient(func(x autodiff.Expr) autodiff.Expr {
			return gauss.Expected(gauss.Chain{charged, l.Cost})(x.Mul(scale))
		}), after, width)
		// The stillness counts with the parabola that touches it from above.
		stillness := settings.stillness(g).Scale(2).Div(after.Slice(autodiff.Cols, 0, dim).Square().Shift(1))
		stillness = autodiff.Concat(autodiff.Cols, stillness, g.Const(autodiff.Zeros(l.Horizon, width-dim)))
		hessians = hessians.Mul(g.Row(settings.Weights...).T().Unstack()).Add(stillness.Unstack().Diagonal())

		// The features' Jacobian has orthonormal columns, so its transpose takes a change of them back to the state.
		_, slopes := autodiff.RowJacobians(gauss.MeanOf(s.Features()), states, l.Plan.Gains.Rows)
		actions, _ := l.Policy.At(outputs)
		strides := after.Slice(autodiff.Cols, 0, dim).Sub(states.Div(spreads)).Square().Sum(autodiff.Cols).Sqrt()
		return []autodiff.Expr{features, outputs, actions, jacobians, hessians, gradient(gradient(settings.effort))(outputs), slopes.Div(spreads), strides}
	})
	if err != nil {
		return nil, err
	}
	o := p.Outputs
	return &survey{p, l.Plan, o[0], o[1], o[2], o[3], o[4], o[5], o[6], o[7], make([]mat.Cholesky, l.Horizon)}, nil
}

// gradient returns the gradient of the sum of a function's entries.
func gradient(f gauss.Func) gauss.Func {
	return func(x autodiff.Expr) autodiff.Expr {
		_, gradient := autodiff.Pullback(f, x, x.Graph().Row(1))
		return gradient
	}
}

// matrix returns one matrix of a batch.
func matrix(v autodiff.Value, t int) *mat.Dense {
	return mat.NewDense(v.Rows, v.Cols, v.Data[t*v.Rows*v.Cols:][:v.Rows*v.Cols])
}

// regain gives the plan the gains of the Riccati recursion, and the offsets that keep its nominal path as it is.
// With G a step's Jacobian, C the convex part of its Hessian, and R the effort's Hessian:
//
//	Q = Gᵀ(C + S + holdₜ·damping·I)G + R + damping·I    K = −Qᵤᵤ⁻¹Qᵤₓ    S ← Qₓₓ + QₓᵤK
//
// The last step is taken as many times as there are holds left for it.
func (s *survey) regain(damping float64, holds func() []float64) error {
	s.Run()
	if sum := floats.Sum(s.jacobians.Data) + floats.Sum(s.hessians.Data); math.IsNaN(sum - sum) {
		return ErrNotFinite
	}
	// A mode that is unstable and out of the actions' reach would make S grow until rounding drowned the others.
	steepest := 1e6 * max(damping, floats.Norm(s.hessians.Data, math.Inf(1)))
	dim, width, steps := s.slopes.Cols, s.jacobians.Cols, s.jacobians.Batch
	toGo, q, uu := mat.NewDense(width, width, nil), mat.NewDense(width, width, nil), mat.NewSymDense(width-dim, nil)
	xx, xu := toGo.Slice(0, dim, 0, dim).(*mat.Dense), q.Slice(0, dim, dim, width)
	var weight, product, gains mat.Dense
	for k, hold := range slices.Backward(holds()) {
		t := min(k, steps-1)
		weight.Add(within(matrix(s.hessians, t), steepest), toGo)
		for i := range dim {
			weight.Set(i, i, weight.At(i, i)+hold*damping)
		}
		product.Mul(&weight, matrix(s.jacobians, t))
		q.Mul(matrix(s.jacobians, t).T(), &product)
		for i := range width - dim {
			for j := range i {
				uu.SetSym(i, j, q.At(dim+i, dim+j))
			}
			uu.SetSym(i, i, q.At(dim+i, dim+i)+s.efforts.Dense().At(t, i)+damping)
		}
		if !s.curvatures[t].Factorize(uu) || s.curvatures[t].SolveTo(&gains, xu.T()) != nil {
			return ErrNotFinite
		}
		gains.Scale(-1, &gains)
		xx.Mul(xu, &gains)
		xx.Add(xx, q.Slice(0, dim, 0, dim))
		weight.Add(toGo, toGo.T())
		if toGo.Scale(0.5, &weight); toGo.Trace() > steepest {
			toGo.Copy(within(toGo, steepest))
		}

		law, offset := matrix(s.plan.Gains.Value, t), matrix(s.plan.Offsets.Value, t)
		law.Mul(matrix(s.slopes, t), gains.T())
		offset.Mul(s.features.Dense().RowView(t).T(), law)
		offset.Sub(s.outputs.Dense().RowView(t).T(), offset)
	}
	return nil
}

// evenly returns the holds under which the damping is that of Levenberg and Marquardt.
func (s *survey) evenly() []float64 { return slices.Repeat([]float64{1}, s.jacobians.Batch) }

// lasting returns the holds for gains that will act on a plant. They are loose on the way, where firm gains would
// drive the actions to their limits, and firm where little of the way is left. They go on past the end, as if
// the last step did, so that its gains hold the plant for good.
func (s *survey) lasting() []float64 {
	const settling, loose, firm = 20, 0.02, 0.1
	holds, left := make([]float64, s.strides.Rows+settling), 0.0
	for t := range slices.Backward(holds) {
		if t < s.strides.Rows*4/5 { // a plan lets go of its goal near its end, which is not part of the way
			left += s.strides.Data[t]
		}
		holds[t] = loose + firm*math.Exp(-left)
	}
	return holds
}

// within returns a symmetric matrix with its eigenvalues kept between 0 and a bound.
func within(m *mat.Dense, bound float64) *mat.Dense {
	n, _ := m.Dims()
	part := mat.NewDense(n, n, nil)
	var eigen mat.EigenSym
	if eigen.Factorize(mat.NewSymDense(n, m.RawMatrix().Data), true) {
		for i, value := range eigen.RawValues() {
			if vector := eigen.RawQ().(*mat.Dense).ColView(i); value > 0 {
				part.RankOne(part, min(value, bound), vector, vector)
			}
		}
	}
	return part
}

// newton returns the step −Qᵤᵤ⁻¹g for the offsets, given their gradient.
func (s *survey) newton(gradient autodiff.Value) []float64 {
	step, actions := make([]float64, len(gradient.Data)), gradient.Cols
	for t := range s.curvatures {
		_ = s.curvatures[t].SolveVecTo(mat.NewVecDense(actions, step[t*actions:][:actions]), gradient.Dense().RowView(t)) // regain has solved with it
	}
	floats.Scale(-1, step)
	return step
}
