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
