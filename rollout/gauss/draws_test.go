package gauss_test

import (
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

// marked is a Sampler that shows which of its faces was used: it multiplies by 1, or by 2 as its mean function.
type marked struct{ gauss.Chain }

func (m marked) Sample(*gauss.Draws, int) gauss.Map { return m }
func (marked) Expected() gauss.Map                  { return gauss.Linear(autodiff.Row(2)) }

func TestExpectedFindsTheSamplersInEveryComposition(t *testing.T) {
	var s marked
	for name, c := range map[string]struct {
		f    gauss.Map
		want []float64
	}{
		"alone":  {s, []float64{6}},
		"chain":  {gauss.Chain{s, s}, []float64{12}},
		"stack":  {gauss.Stack{s, gauss.Select{0}}, []float64{6, 3}},
		"apart":  {gauss.Apart{gauss.Select{0}, s}, []float64{3, 6}},
		"sum":    {gauss.Sum{s, gauss.Constant{Mean: []float64{1}, Variance: []float64{4}}}, []float64{7}},
		"nested": {gauss.Append{Map: gauss.Named{Name: "model", Map: gauss.Lazy(func(*autodiff.Graph) gauss.Map { return s })}}, []float64{3, 6}},
	} {
		got, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr { return []autodiff.Expr{gauss.Expected(c.f)(g.Row(3))} })
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		reference.Near(t, name, got[0].Data, c.want, 0)
	}
}
