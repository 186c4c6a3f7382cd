package autodiff_test

import (
	"math"
	"slices"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
)

func TestTheSumOfBumpsAloneNeverReadsTheRoot(t *testing.T) {
	v := randomVariables(1, []ad.Shape{shape(1, 4, 3), shape(1, 5, 3), shape(2, 1, 3), shape(2, 1, 1), shape(2, 1, 5)})
	sum := func(g *ad.Graph, root expr) expr {
		x := inputs(g, v)
		sum, _ := ad.Bumps(x[0], x[1], x[2].Exp(), x[3], x[4], root)
		return sum
	}
	spoiled := ad.NewVariable("root", ad.Value{Shape: shape(2, 5, 5), Data: slices.Repeat([]float64{math.NaN()}, 50)})
	withRoot := func(g *ad.Graph) expr { return sum(g, g.Var(spoiled)) }
	want := evaluate(t, func(g *ad.Graph) expr { return sum(g, nil) })
	reference.Near(t, "the sum", evaluate(t, withRoot), want, 1e-14)
	gradcheck.Test(t, withRoot, v...)

	program, err := ad.Compile(func(g *ad.Graph) []expr { return []expr{withRoot(g)} })
	if err != nil {
		t.Fatal(err)
	}
	if err := program.Trace(); err != nil {
		t.Error(err)
	}
}
