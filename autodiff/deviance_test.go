package autodiff_test

import (
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
)

func TestADevianceEqualsItsFormulaAtEverySize(t *testing.T) {
	for _, n := range []int{1, 2, 203} {
		variables := randomVariables(1, []ad.Shape{shape(1, n, 2), shape(1, n, 1)})
		values, err := ad.Evaluate(func(g *ad.Graph) []expr {
			a, b := g.Var(variables[0]), g.Var(variables[1])
			formula := b.T().MatMul(definite(a).Solve(b)).Add(definite(a).LogDet())
			return []expr{
				withGradient(func(*ad.Graph) expr { return deviance(a, b) }, variables)(g),
				withGradient(func(*ad.Graph) expr { return formula }, variables)(g),
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		reference.Near(t, "value and gradient", values[0].Data, values[1].Data, 1e-11)
	}
}
