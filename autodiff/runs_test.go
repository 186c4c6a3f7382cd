package autodiff_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
)

// rearranged returns a random formula in the shape of its arguments, made of the operations that the compiler fuses.
func rearranged(random *rand.Rand, nodes []expr) expr {
	s := nodes[0].Shape()
	lengths := index{s.Batch, s.Rows, s.Cols}
	moved := func() expr {
		x, axis := nodes[random.IntN(len(nodes))], ad.Axis(random.IntN(3))
		n := lengths[axis]
		from, positions := random.IntN(n), make([]int, n)
		for i := range positions {
			positions[i] = random.IntN(n)
		}
		return []expr{
			x, x.Take(axis, positions...), x.Slice(axis, from, from+1), x.Mean(axis),
			ad.Concat(axis, x, x.Sin()).Slice(axis, from, from+n),
		}[random.IntN(5)]
	}
	for range 6 {
		a, b := moved(), moved()
		nodes = append(nodes, []expr{a.Add(b), a.Sub(b), a.Mul(b), a.Max(b), a.Div(b.Square().Shift(1))}[random.IntN(5)].Broadcast(s))
	}
	return ad.Total(nodes[len(nodes)-3:]...).Tanh()
}

// The tape machine stores every node, and has no scan to record for.
func TestFusedMovesEqualStoredOnes(t *testing.T) {
	shapes := []ad.Shape{shape(1, 5, 4), shape(3, 4, 6), shape(2, 3, 17), shape(4, 6, 1), shape(2, 9, 2)}
	for seed := range uint64(41) {
		s := shapes[int(seed)%len(shapes)]
		if seed == 40 {
			s = shape(2, 90, 190) // enough for the cores to share
		}
		v := randomVariables(seed, []ad.Shape{s, s, s})
		v[2].Slow = true
		build := func(g *ad.Graph) []expr {
			return []expr{withGradient(func(g *ad.Graph) expr {
				random, x := rand.New(rand.NewPCG(seed, 0)), inputs(g, v)
				final, _ := ad.Scan(2, []expr{rearranged(random, x)}, nil, func(state, _ []expr) (next, emit []expr) {
					return []expr{rearranged(random, []expr{state[0], state[0].Cos(), x[1], x[2]})}, nil
				})
				return final[0]
			}, v[:2])(g)}
		}
		program, err := ad.Compile(build)
		if err != nil {
			t.Fatal(err)
		}
		program.Run()
		v[2].Data[0]++
		program.Refresh()
		program.Run()
		program.Run() // a run must leave what Refresh computed as it was
		tape, err := ad.Interpret(build)
		if err != nil {
			t.Fatal(err)
		}
		reference.Near(t, fmt.Sprint("seed ", seed), program.Outputs[0].Data, tape[0].Data, 1e-10)
	}
}
