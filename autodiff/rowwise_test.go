package autodiff_test

import (
	"fmt"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
)

func TestRowJacobiansAreThoseOfEachRowAlone(t *testing.T) {
	points := [][]float64{{0.3, -1, 0.5}, {1.2, 0.4, -0.7}, {-0.6, 0.1, 0.9}, {0, 2, 1}}
	for _, c := range []struct{ rows, outputs int }{{1, 1}, {1, 2}, {4, 1}, {4, 2}, {3, 3}, {2, 5}} {
		t.Run(fmt.Sprintf("%d rows, %d outputs", c.rows, c.outputs), func(t *testing.T) {
			x := ad.NewVariable("x", ad.FromRows(points[:c.rows]))
			f := func(x ad.Expr) ad.Expr {
				return ad.Concat(ad.Cols, x.Sin().Mul(x.Square().Sum(ad.Cols)), x.Tanh().Mul(x.Col(2))).Slice(ad.Cols, 0, c.outputs)
			}
			got, err := ad.Evaluate(func(g *ad.Graph) []ad.Expr {
				var each []ad.Expr
				for _, point := range points[:c.rows] {
					_, jacobian := ad.Jacobian(f, g.Row(point...))
					each = append(each, jacobian)
				}
				value, jacobians := ad.RowJacobians(f, g.Var(x), c.outputs)
				return []ad.Expr{value, f(g.Var(x)), jacobians, ad.Concat(ad.Batch, each...)}
			})
			if err != nil {
				t.Fatal(err)
			}
			for i, name := range []string{"value", "Jacobians"} {
				if got[2*i].Shape != got[2*i+1].Shape {
					t.Errorf("%s: the shape is %v, want %v", name, got[2*i].Shape, got[2*i+1].Shape)
				}
				reference.Near(t, name, got[2*i].Data, got[2*i+1].Data, 1e-14)
			}
			gradcheck.Test(t, func(g *ad.Graph) ad.Expr {
				value, jacobians := ad.RowJacobians(f, g.Var(x), c.outputs)
				return ad.Concat(ad.Cols, value.Flat(), jacobians.Flat())
			}, x)
		})
	}
}
