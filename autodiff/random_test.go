package autodiff_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
)

var randomGraphs = flag.Uint64("graphs", 45, "the number of random graphs to check")

// grower builds a random smooth formula. Each new node draws on all the earlier ones, so many are shared.
type grower struct {
	*rand.Rand
	nodes []expr
	depth int  // of the scans and derivatives around the nodes
	plain bool // scans are written out step by step
}

func (r *grower) shape() ad.Shape { return shape(1+r.IntN(2), 1+r.IntN(3), 1+r.IntN(3)) }

func (r *grower) any() expr { return r.nodes[max(r.IntN(len(r.nodes)), r.IntN(len(r.nodes)))] }

// shaped returns a node in the given shape: an earlier one, a transpose, or a view or a selection of one.
func (r *grower) shaped(s ad.Shape) expr {
	x := r.any()
	switch spare := x.Shape().Size() - s.Size(); {
	case x.Shape() == s:
		return x
	case r.IntN(3) == 0:
		return r.shaped(shape(s.Batch, s.Cols, s.Rows)).T()
	case spare >= 0:
		from := r.IntN(spare + 1)
		return x.Flat().Slice(ad.Cols, from, from+s.Size()).Reshape(s)
	}
	positions := make([]int, s.Size())
	for i := range positions {
		positions[i] = r.IntN(x.Shape().Size())
	}
	return x.Flat().Take(ad.Cols, positions...).Reshape(s)
}

// stretching returns a node that can be broadcast to the shape of x.
func (r *grower) stretching(x expr) expr {
	length := func(full int) int { return []int{1, full, full}[r.IntN(3)] }
	return r.shaped(shape(length(x.Shape().Batch), length(x.Rows()), length(x.Cols())))
}

// inner returns a grower for the body of a function, which sees its arguments and all that is outside.
func (r *grower) inner(seed uint64, args ...expr) *grower {
	body := &grower{rand.New(rand.NewPCG(seed, 1)), slices.Concat(r.nodes, args), r.depth + 1, r.plain}
	body.grow(3)
	return body
}

func (r *grower) grow(count int) {
	for range count {
		r.nodes = append(r.nodes, r.operation(r.any()))
	}
}

func (r *grower) operation(x expr) expr {
	s, axis := x.Shape(), ad.Axis(r.IntN(3))
	if s.Size() > 18 {
		return r.shaped(r.shape())
	}
	matrix := func() expr { return definite(r.shaped(shape(1, s.Rows, 2)).Sin()) }
	function := func(x expr) expr {
		body := r.inner(r.Uint64(), x)
		return body.shaped(shape(1, 1, 2)).Mul(x.Mean()).Sin()
	}
	operations := []func() expr{
		x.Sin, x.Tanh, x.T, x.Flat,
		func() expr { return x.Add(r.stretching(x)) },
		func() expr { return r.stretching(x).Sub(x) },
		func() expr { return x.Cos().Mul(r.stretching(x)) },
		func() expr { return x.Div(r.stretching(x).Square().Shift(1)) },
		func() expr { return x.Sin().Shift(2).Pow(r.stretching(x).Tanh()) },
		func() expr { return x.Mean(axis) },
		func() expr { return ad.Concat(axis, x, r.shaped(s)) },
		func() expr { return x.Col(r.IntN(s.Cols)) },
		func() expr { return x.Replace([]int{r.IntN(s.Size())}, r.shaped(shape(1, 1, 1))) },
		func() expr { return x.Tanh().MatMul(r.shaped(shape(1, s.Cols, 1+r.IntN(3)))) },
		func() expr { return matrix().Solve(x) },
		func() expr { return matrix().Cholesky().MulLower(x).Sin() },
		func() expr { return matrix().LogDet() },
		func() expr {
			square := shape(1, 2, 2)
			return ad.Waves(r.shaped(square), r.shaped(square), r.shaped(square), r.shaped(square)).Sin()
		},
	}
	if r.depth < 2 {
		scan := func() expr { return r.scan(x) }
		operations = append(operations, scan, scan,
			func() expr { _, gradient := ad.Pullback(function, x, r.shaped(shape(1, 1, 2))); return gradient.Sin() },
			func() expr { _, jacobian := ad.Jacobian(function, x); return jacobian.Sin() })
	}
	return operations[r.IntN(len(operations))]()
}

func (r *grower) scan(x expr) expr {
	steps, seed, start := 1+r.IntN(3), r.Uint64(), []expr{x, r.shaped(r.shape())}
	dealt := r.shaped(shape(steps, 1, 2))
	step := func(state, input []expr) (next, emit []expr) {
		body := r.inner(seed, slices.Concat(input, state)...)
		return []expr{body.shaped(state[0].Shape()), body.shaped(state[1].Shape())}, []expr{body.shaped(shape(1, 2, 1))}
	}
	join := func(final []expr, emitted expr) expr {
		return ad.Concat(ad.Cols, final[0].Flat(), final[1].Flat(), emitted.Flat())
	}
	if !r.plain {
		final, emitted := ad.Scan(steps, start, []expr{dealt}, step)
		return join(final, emitted[0])
	}
	var emit, emitted []expr
	for t := range steps {
		start, emit = step(start, []expr{dealt.Slice(ad.Batch, t, t+1)})
		emitted = append(emitted, emit...)
	}
	return join(start, ad.Concat(ad.Batch, emitted...))
}

// randomFormula returns a formula of three variables, of which the last is slow.
func randomFormula(seed uint64, variables []*ad.Variable, plain bool) func(g *ad.Graph) expr {
	return func(g *ad.Graph) expr {
		r := &grower{Rand: rand.New(rand.NewPCG(seed, 0)), nodes: inputs(g, variables), plain: plain}
		r.grow(8)
		var parts []expr
		for _, x := range r.nodes[len(r.nodes)-4:] {
			parts = append(parts, x.Flat())
		}
		return ad.Concat(ad.Cols, parts...)
	}
}

func TestRandomGraphs(t *testing.T) {
	for seed := range *randomGraphs {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := grower{Rand: rand.New(rand.NewPCG(seed, 2))}
			variables := randomVariables(seed, []ad.Shape{r.shape(), r.shape(), r.shape()})
			fast, slow := variables[:2], variables[2]
			slow.Slow = true
			formula := randomFormula(seed, variables, false)
			gradcheck.Test(t, formula, fast...)

			program, err := ad.Compile(func(g *ad.Graph) []expr { return []expr{withGradient(formula, fast)(g)} })
			if err != nil {
				t.Fatal(err)
			}
			program.Run() // a second run must not see what the first left in the buffers
			for _, v := range variables {
				v.Data[0] -= 0.25
			}
			program.Refresh()
			program.Run()

			// The tape machine has a buffer for each node, and this formula has no scan.
			tape, err := ad.Interpret(func(g *ad.Graph) []expr {
				return []expr{withGradient(randomFormula(seed, variables, true), fast)(g)}
			})
			if err != nil {
				t.Fatal(err)
			}
			reference.Near(t, "value and gradient", program.Outputs[0].Data, tape[0].Data, 1e-9)
		})
	}
}
