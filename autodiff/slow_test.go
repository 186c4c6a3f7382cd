package autodiff_test

import (
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
)

func TestSlowFormulaWaitsForRefresh(t *testing.T) {
	v := ad.NewVariable("v", ad.Row(2))
	program, err := ad.Compile(func(g *ad.Graph) []expr { return []expr{g.Var(v).Square().Slow().Add(g.Var(v))} })
	if err != nil {
		t.Fatal(err)
	}
	v.Data[0] = 3
	for _, want := range []float64{4 + 3, 9 + 3} {
		if program.Run(); program.Outputs[0].Data[0] != want {
			t.Errorf("got %v, want %v", program.Outputs[0].Data[0], want)
		}
		program.Refresh()
	}
}

func TestASlowExponentIsReadOnRefresh(t *testing.T) {
	n := &ad.Variable{Name: "n", Value: ad.Row(2), Slow: true}
	program, err := ad.Compile(func(g *ad.Graph) []expr { return []expr{g.Row(2).Pow(g.Var(n))} })
	if err != nil {
		t.Fatal(err)
	}
	n.Data[0] = 3
	program.Refresh()
	if program.Run(); program.Outputs[0].Data[0] != 8 {
		t.Errorf("got %v, want 8", program.Outputs[0].Data[0])
	}
}

func TestARunIsRightAfterATraceThatStoppedAmongTheSlowValues(t *testing.T) {
	slow, x := &ad.Variable{Name: "slow", Value: ad.Row(0), Slow: true}, ad.NewVariable("x", ad.Row(2))
	program, err := ad.Compile(func(g *ad.Graph) []expr { return []expr{g.Var(slow).Log().Exp().Shift(1).Mul(g.Var(x))} })
	if err != nil {
		t.Fatal(err)
	}
	if program.Trace() == nil {
		t.Error("the logarithm of zero went unnoticed")
	}
	if program.Run(); program.Outputs[0].Data[0] != 2 {
		t.Errorf("got %v, want 2", program.Outputs[0].Data[0])
	}
}
