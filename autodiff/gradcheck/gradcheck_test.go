package gradcheck_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
)

func TestASlightlyWrongEntryIsFoundAndNamed(t *testing.T) {
	a, b := autodiff.NewVariable("a", autodiff.Row(0.3)), autodiff.NewVariable("b", autodiff.Row(1, 2, 3))
	value := func() float64 { return math.Sin(a.Data[0]) + b.Data[0]*b.Data[1]*b.Data[2] }
	worst, err := gradcheck.Compare(value, []*autodiff.Variable{a, b}, [][]float64{{math.Cos(0.3)}, {6, 3.00006, 2}})
	if err != nil || worst.Variable != "b" || worst.Index != 1 || math.Abs(worst.Absolute-6e-5) > 1e-9 || math.Abs(worst.Relative-1e-5) > 1e-9 {
		t.Errorf("got %v, %v", worst, err)
	}
	if !slices.Equal(b.Data, []float64{1, 2, 3}) {
		t.Errorf("the check left b at %v", b.Data)
	}
}

type recorder struct{ failure string }

func (*recorder) Helper()                             {}
func (r *recorder) Errorf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

func TestTestFails(t *testing.T) {
	x := autodiff.NewVariable("x", autodiff.Row(0.5))
	for want, formula := range map[string]func(g *autodiff.Graph) autodiff.Expr{
		// The value follows x, in steps too fine to see, and the gradient does not.
		"wrong gradient: x[0]": func(g *autodiff.Graph) autodiff.Expr { return g.Var(x).Scale(1e14).Floor().Scale(1e-14) },
		"log gave NaN":         func(g *autodiff.Graph) autodiff.Expr { return g.Var(x).Neg().Log() },
	} {
		var r recorder
		if gradcheck.Test(&r, formula, x); !strings.Contains(r.failure, want) {
			t.Errorf("got %q, want %q", r.failure, want)
		}
	}
}

func ExampleCheck() {
	weights := autodiff.NewVariable("weights", autodiff.Row(0.5, -1))
	worst, err := gradcheck.Check(func(g *autodiff.Graph) autodiff.Expr { return g.Var(weights).Tanh().Square() }, weights)
	fmt.Println(worst.Variable, worst.Relative < gradcheck.Tolerance, err)
	// Output: weights true <nil>
}
