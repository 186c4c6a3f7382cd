package learn_test

import (
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/policy"
)

// counting is a policy that notes the most points that it was given at once.
type counting struct {
	policy.Policy
	most *int
}

func (c counting) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	*c.most = max(*c.most, x.Rows())
	return c.Policy.At(x)
}

func TestTheGradientIsCheckedOnAFewParticles(t *testing.T) {
	c, most := cartTask(0), 0
	c.Policy = func(s policy.Setup) policy.Policy { return counting{policy.NewLinear(s), &most} }
	l, err := learn.New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	if worst, err := l.CheckGradient(t.Context()); err != nil || worst.Relative > 1e-6 || most > 4 {
		t.Errorf("on %d particles the worst entry is %v, and the error %v", most, worst, err)
	}
}

func TestTheGradientIsCheckedWhereTheCostHasASlope(t *testing.T) {
	c := cartTask(0)
	c.Cost[0].Cost = cost.Saturating{Target: []float64{3}, Width: []float64{0.25}}
	l, err := learn.New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	if worst, err := l.CheckGradient(t.Context()); err != nil || worst.Relative > 1e-6 {
		t.Errorf("the worst entry is %v, and the error %v", worst, err)
	}
}
