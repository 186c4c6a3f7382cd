package autodiff_test

import (
	"slices"
	"testing"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
)

// Whichever assignments can be made in place, the result is that of evaluating them all first.
func TestUpdateAssignsFromOldValues(t *testing.T) {
	for name, next := range map[string]func(a, b expr) []expr{
		"in place":        func(a, b expr) []expr { return []expr{a.Scale(2).Sin(), b.Replace([]int{1}, b.Sum())} },
		"swap":            func(a, b expr) []expr { return []expr{b, a} },
		"unchanged":       func(a, _ expr) []expr { return []expr{a, a} },
		"read later":      func(a, b expr) []expr { return []expr{a.Exp(), b.Add(a)} },
		"view read later": func(a, b expr) []expr { return []expr{a.Exp(), b.Mul(a.Col(1))} },
		"step read later": func(a, b expr) []expr { return []expr{a.Exp().Sin(), b.Add(a.Exp())} },
		"own part":        func(a, b expr) []expr { return []expr{a.Replace([]int{1, 2}, a.Slice(ad.Cols, 0, 2)), b} },
		"an output": func(a, b expr) []expr {
			return []expr{a.Cos(), b.AddOuter(a.Slice(ad.Cols, 0, 2), a.Slice(ad.Cols, 0, 2))}
		},
		"shared": func(a, _ expr) []expr { return []expr{a.Exp(), a.Exp()} },
	} {
		t.Run(name, func(t *testing.T) {
			v := randomVariables(1, []ad.Shape{shape(1, 1, 3), shape(1, 1, 3)})
			formulas := func(g *ad.Graph) []expr { return append(next(g.Var(v[0]), g.Var(v[1])), g.Var(v[0]).Cos()) }
			u, err := ad.CompileUpdate(func(g *ad.Graph) ([]expr, []ad.Assignment) {
				y := formulas(g)
				return y[2:], []ad.Assignment{{To: v[0], Value: y[0]}, {To: v[1], Value: y[1]}}
			})
			if err != nil {
				t.Fatal(err)
			}
			for range 2 {
				want, _ := ad.Evaluate(formulas)
				before, after := slices.Concat(v[0].Data, v[1].Data), slices.Concat(want[0].Data, want[1].Data)
				u.Run()
				reference.Near(t, "variables before the commit", slices.Concat(v[0].Data, v[1].Data), before, 0)
				u.Commit()
				reference.Near(t, "variables", slices.Concat(v[0].Data, v[1].Data), after, 0)
				reference.Near(t, "output", u.Outputs[0].Data, want[2].Data, 0)
			}
		})
	}
}

// The larger size is shared among the cores.
func TestPackedOperationsEqualDenseOnes(t *testing.T) {
	for _, n := range []int{1, 2, 7, 18, 515} {
		v := randomVariables(1, []ad.Shape{shape(1, n, n), shape(1, 2, n)})
		got, err := ad.Evaluate(func(g *ad.Graph) []expr {
			p, x := g.Var(v[0]).Symmetric(), g.Var(v[1])
			lower, column := p.Add(g.Eye(n).Scale(float64(n))).Cholesky(), x.Slice(ad.Rows, 0, 1).T()
			return []expr{
				x.MulPacked(p.Pack()), x.MatMul(p),
				p.Pack().AddOuter(x.Neg(), x).Unpack(), p.Sub(x.T().MatMul(x)),
				lower.MulLower(column), lower.MatMul(column),
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		for i, what := range []string{"MulPacked", "AddOuter", "MulLower"} {
			reference.Near(t, what, got[2*i].Data, got[2*i+1].Data, 1e-13)
		}
	}
}
