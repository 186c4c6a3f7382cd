package autodiff_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
)

// index is a position along each axis.
type index [3]int

func (i index) with(axis ad.Axis, position int) index { i[axis] = position; return i }

func (i index) shape() ad.Shape { return shape(i[0], i[1], i[2]) }

// entry reads a value, stretching its axes of length 1.
func entry(v ad.Value, i index) float64 {
	return v.Data[(i[0]%v.Batch*v.Rows+i[1]%v.Rows)*v.Cols+i[2]%v.Cols]
}

func sumOver(n int, term func(k int) float64) (sum float64) {
	for k := range n {
		sum += term(k)
	}
	return sum
}

// The kernels choose their loops by size, and the tape machine runs the same kernels. So they meet their definitions here.
func TestKernelsMatchTheirDefinitionsAtEverySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(lengths ...int) int { return lengths[random.IntN(len(lengths))] }
	for seed := range uint64(40) {
		size, axis := index{pick(1, 1, 2, 7), pick(1, 3, 7, 33, 400), pick(1, 2, 6, 7, 19)}, ad.Axis(random.IntN(3))
		n := size[axis]
		from, positions := random.IntN(n), []int{random.IntN(n), n - 1, 0, n - 1}
		v := randomVariables(seed, []ad.Shape{
			size.shape(), shape(pick(1, size[0]), pick(1, size[1]), pick(1, size[2])),
			size.with(axis, len(positions)).shape(), shape(pick(1, size[0]), size[2], 17),
		})
		x, small, taken, right := v[0].Value, v[1].Value, v[2].Value, v[3].Value
		take := func(x expr) expr { return x.Take(axis, positions...) }
		for name, c := range map[string]struct {
			formula func(x []expr) expr
			want    func(i index) float64
		}{
			"transpose": {func(x []expr) expr { return x[0].T() }, func(i index) float64 { return entry(x, index{i[0], i[2], i[1]}) }},
			"broadcast": {func(x []expr) expr { return x[0].Scale(2).Mul(x[1]) }, func(i index) float64 { return 2 * entry(x, i) * entry(small, i) }},
			"slice":     {func(x []expr) expr { return x[0].Slice(axis, from, n) }, func(i index) float64 { return entry(x, i.with(axis, from+i[axis])) }},
			"take":      {func(x []expr) expr { return take(x[0]) }, func(i index) float64 { return entry(x, i.with(axis, positions[i[axis]])) }},
			"sum": {func(x []expr) expr { return x[0].Sum(axis) }, func(i index) float64 {
				return sumOver(n, func(k int) float64 { return entry(x, i.with(axis, k)) })
			}},
			"matmul": {func(x []expr) expr { return x[0].MatMul(x[3]) }, func(i index) float64 {
				return sumOver(x.Cols, func(k int) float64 { return entry(x, i.with(ad.Cols, k)) * entry(right, i.with(ad.Rows, k)) })
			}},
			"concat": {func(x []expr) expr { return ad.Concat(axis, x[0], x[2]) }, func(i index) float64 {
				if i[axis] < n {
					return entry(x, i)
				}
				return entry(taken, i.with(axis, i[axis]-n))
			}},
			"put": {func(x []expr) expr { _, gradient := ad.Pullback(take, x[0], x[2]); return gradient }, func(i index) (sum float64) {
				for k, position := range positions {
					if position == i[axis] {
						sum += entry(taken, i.with(axis, k))
					}
				}
				return sum
			}},
		} {
			var s ad.Shape
			got := evaluate(t, func(g *ad.Graph) expr { y := c.formula(inputs(g, v)); s = y.Shape(); return y })
			want := make([]float64, len(got))
			for k := range want {
				want[k] = c.want(index{k / s.Cols / s.Rows, k / s.Cols % s.Rows, k % s.Cols})
			}
			reference.Near(t, fmt.Sprint(name, " of ", x.Shape, " along ", axis), got, want, 1e-13)
		}
	}
}
