package autodiff_test

import (
	"runtime"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
)

func TestAScanRedoesLargeQuickValuesAndDoesNotStoreThem(t *testing.T) {
	const n = 150
	v := randomVariables(1, []ad.Shape{shape(1, n, 1), shape(1, 1, n)})
	build := func(steps int) func(g *ad.Graph) []expr {
		return func(g *ad.Graph) []expr {
			return []expr{withGradient(func(g *ad.Graph) expr {
				final, _ := ad.Scan(steps, []expr{g.Var(v[0])}, nil, func(state, _ []expr) (next, emit []expr) {
					distances := state[0].Sin().Sub(g.Var(v[1])).Square()
					return []expr{distances.Neg().Exp().Mul(distances.Shift(1).Sqrt()).Mean(ad.Cols)}, nil
				})
				return final[0]
			}, v)(g)}
		}
	}
	got, err := ad.Evaluate(build(3))
	if err != nil {
		t.Fatal(err)
	}
	want, err := ad.Interpret(build(3))
	if err != nil {
		t.Fatal(err)
	}
	reference.Near(t, "value and gradient", got[0].Data, want[0].Data, 1e-11)

	const steps = 1000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := ad.Compile(build(steps)); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if perStep := (after.TotalAlloc - before.TotalAlloc) / steps; perStep > 8*n*n/2 {
		t.Errorf("each step takes %d bytes, and one %d×%d matrix has %d", perStep, n, n, 8*n*n)
	}
}
