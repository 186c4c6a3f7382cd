package minimize

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// bold is BFGS from the identity. gonum's first shrinks that to the curvature along the gradient, which is the steepest
// there is, and then creeps in every other direction.
type bold struct {
	inverse     *mat.SymDense // of the Hessian
	x, gradient []float64
	value       float64
}

func (b *bold) InitDirection(at *optimize.Location, direction []float64) (step float64) {
	n := len(at.X)
	b.inverse, b.x, b.gradient = mat.NewSymDense(n, nil), make([]float64, n), make([]float64, n)
	for i := range n {
		b.inverse.SetSym(i, i, 1)
	}
	b.leave(at, direction)
	return min(1, 1/floats.Norm(direction, 2))
}

// NextDirection makes the update H ← H + (sᵀy + yᵀHy) ssᵀ/(sᵀy)² − (Hysᵀ + syᵀH)/sᵀy. The first step to try is
// the one that would gain as much as the last on a parabola (Nocedal and Wright, 2006, section 3.5). A whole step
// along a poor estimate can leap to another valley.
func (b *bold) NextDirection(at *optimize.Location, direction []float64) (step float64) {
	s, y := mat.NewVecDense(len(b.x), floats.SubTo(b.x, at.X, b.x)), mat.NewVecDense(len(b.x), floats.SubTo(b.gradient, at.Gradient, b.gradient))
	if sy := mat.Dot(s, y); sy > 0 {
		var hy mat.VecDense
		hy.MulVec(b.inverse, y)
		b.inverse.SymRankOne(b.inverse, (sy+mat.Dot(y, &hy))/(sy*sy), s)
		b.inverse.RankTwo(b.inverse, -1/sy, &hy, s)
	}
	gain := b.value - at.F
	b.leave(at, direction)
	if step := -2.02 * gain / floats.Dot(direction, at.Gradient); step > 0 {
		return min(1, step)
	}
	return 1
}

// leave notes a point, and writes the direction −Hg from it.
func (b *bold) leave(at *optimize.Location, direction []float64) {
	b.value = at.F
	copy(b.x, at.X)
	copy(b.gradient, at.Gradient)
	mat.NewVecDense(len(b.x), direction).MulVec(b.inverse, mat.NewVecDense(len(b.x), b.gradient))
	floats.Scale(-1, direction)
}
