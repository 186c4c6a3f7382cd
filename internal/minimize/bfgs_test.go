package minimize

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/optimize/functions"
)

func rosenbrock(x, gradient []float64) float64 {
	functions.ExtendedRosenbrock{}.Grad(gradient, x)
	return functions.ExtendedRosenbrock{}.Func(x)
}

func TestBFGSBacksAwayFromPointsThatAreNotFinite(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		r, err := BFGS(t.Context(), func(x, gradient []float64) float64 {
			if gradient[0] = 2 * (x[0] - 0.3); x[0] > 0.4 {
				return bad
			}
			return (x[0] - 0.3) * (x[0] - 0.3)
		}, []float64{0}, Settings{Evaluations: 100, Gain: 1e-12, Patience: 3})
		if err != nil || r.Rejected == 0 || math.Abs(r.X[0]-0.3) > 1e-6 || r.Stop != Converged {
			t.Errorf("with %v: %+v, %v", bad, r, err)
		}
	}
}

func TestBFGSSaysWhyItStopped(t *testing.T) {
	uphill := func(x, gradient []float64) float64 { gradient[0], gradient[1] = -1, 0; return x[0] }
	for want, c := range map[Stop]struct {
		f           Func
		evaluations int
	}{Converged: {rosenbrock, 500}, Budget: {rosenbrock, 10}, Stalled: {uphill, 500}} {
		r, err := BFGS(t.Context(), c.f, []float64{-1.2, 1}, Settings{Evaluations: c.evaluations, Gain: 1e-10, Patience: 5})
		if err != nil || r.Stop != want || r.Evaluations > c.evaluations || r.Value > r.Initial || want == Converged && r.Value > 1e-10 {
			t.Errorf("want %s: %+v, %v", want, r, err)
		}
	}
}

func TestBFGSFails(t *testing.T) {
	settings := Settings{Evaluations: 10}
	if _, err := BFGS(t.Context(), func(_, _ []float64) float64 { return math.NaN() }, []float64{0}, settings); !errors.Is(err, ErrNotFinite) {
		t.Errorf("at a NaN start: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := BFGS(ctx, rosenbrock, []float64{0, 0}, settings); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
}

// A dense inverse Hessian would take 80 GB.
func TestBFGSTakesAHundredThousandVariables(t *testing.T) {
	bowl := func(x, gradient []float64) (value float64) {
		for i := range x {
			weight := float64(1 + i%5)
			gradient[i], value = 2*weight*(x[i]-1), value+weight*(x[i]-1)*(x[i]-1)
		}
		return value
	}
	if r, err := BFGS(t.Context(), bowl, make([]float64, 100_000), Settings{Evaluations: 30, Patience: 10}); err != nil || r.Value > 1e-6 {
		t.Errorf("got %v, %v", r.Value, err)
	}
}
