package gauss_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

func TestAMissingMapIsAnError(t *testing.T) {
	x, same := gauss.Normal{Mean: []float64{1}, Cov: mat.NewSymDense(1, []float64{1})}, gauss.Select{0}
	for _, missing := range []gauss.Map{nil, gauss.Func(func(autodiff.Expr) autodiff.Expr { return nil })} {
		for _, f := range []gauss.Map{
			gauss.Chain{missing, same}, gauss.Chain{same, missing}, gauss.Stack{same, missing}, gauss.Apart{same, missing}, gauss.Sum{same, missing},
			gauss.Append{Map: missing}, gauss.Named{Map: missing, Outputs: 1}, gauss.Lazy(func(*autodiff.Graph) gauss.Map { return missing }),
		} {
			for _, rule := range []gauss.Integrator{gauss.Exact{}, gauss.Unscented{}, gauss.Taylor{}} {
				if _, err := x.Through(f, rule); err == nil {
					t.Errorf("%#v passed under %T", f, rule)
				}
			}
		}
	}
}
