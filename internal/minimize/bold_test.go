package minimize_test

import (
	"math"
	"testing"

	"github.com/gopilco/pilco/internal/minimize"
)

func TestBoldFindsTheFloorOfACurvedValley(t *testing.T) {
	rosenbrock := func(x, gradient []float64) float64 {
		wall, along := x[1]-x[0]*x[0], 1-x[0]
		gradient[0], gradient[1] = -400*wall*x[0]-2*along, 200*wall
		return 100*wall*wall + along*along
	}
	r, err := minimize.BFGS(t.Context(), rosenbrock, []float64{-1.2, 1}, minimize.Settings{Evaluations: 80, Gain: 1e-14, Patience: 5, Bold: true})
	if err != nil || math.Hypot(r.X[0]-1, r.X[1]-1) > 1e-5 {
		t.Errorf("ended at %v after %d evaluations, with error %v", r.X, r.Evaluations, err)
	}
}
