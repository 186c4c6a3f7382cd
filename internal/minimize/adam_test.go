package minimize

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
)

func TestAdamSettlesDespiteNoiseOutliersAndHoles(t *testing.T) {
	for _, unit := range []float64{1e-12, 1, 1e12} {
		random, calls := rand.New(rand.NewPCG(1, 2)), 0
		bowl := func(x, gradient []float64) (value float64) {
			calls++
			for i := range x {
				value += unit * (x[i] - 1) * (x[i] - 1)
				gradient[i] = unit * (2*(x[i]-1) + 0.3*random.NormFloat64())
			}
			switch calls % 50 {
			case 10:
				gradient[0] = unit * 1e30
			case 30:
				gradient[1] = math.NaN()
			}
			return value
		}
		r, err := Adam(t.Context(), bowl, []float64{-2, 4}, 400, 0.05)
		if err != nil || math.Hypot(r.X[0]-1, r.X[1]-1) > 0.1 || r.Value > 0.01*unit {
			t.Errorf("in units of %v it ended at %v, with the value %v and the error %v", unit, r.X, r.Value, err)
		}
		if r.Evaluations != 400 || r.Rejected != 8 || math.Abs(r.Initial/unit-18) > 1e-12 {
			t.Errorf("the account is %+v", r)
		}
	}
}

func TestAdamStaysWhereTheObjectiveIsFinite(t *testing.T) {
	r, err := Adam(t.Context(), func(x, gradient []float64) float64 {
		gradient[0] = 1
		return x[0] + 0*math.Sqrt(x[0])
	}, []float64{1}, 100, 0.3)
	if err != nil || r.X[0] < 0 || r.X[0] > 0.01 {
		t.Errorf("it ended at %v, with the error %v", r.X, err)
	}
}

func TestAdamFails(t *testing.T) {
	nowhere := func(_, _ []float64) float64 { return math.NaN() }
	if _, err := Adam(t.Context(), nowhere, []float64{0}, 10, 1); !errors.Is(err, ErrNotFinite) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Adam(ctx, rosenbrock, []float64{0, 0}, 10, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
