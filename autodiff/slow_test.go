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
