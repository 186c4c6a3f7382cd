package sweep

import (
	"math"
	"slices"
	"testing"

	"github.com/gopilco/pilco/experiments/folder"
)

// The intervals are SciPy's binomtest(k, n).proportion_ci(method="wilson").
func TestIntervalIsWilsons(t *testing.T) {
	for s, want := range map[share][2]float64{
		{0, 3}:    {0, 0.5614970317550454},
		{17, 20}:  {0.6395811352592431, 0.9476312541037835},
		{20, 20}:  {0.8388748419471808, 1},
		{1, 1000}: {0.00017654637062607809, 0.0056425585979579355},
	} {
		if low, high := s.interval(); !(math.Abs(low-want[0])+math.Abs(high-want[1]) < 1e-14) {
			t.Errorf("%v: got [%v, %v], want %v", s, low, high, want)
		}
	}
}

// runOf returns a run whose trials take 4 s each.
func runOf(status Status, trials int) Result {
	r := Result{Status: status}
	for k := 1; k <= trials; k++ {
		r.Trials = append(r.Trials, folder.Trial{Number: k, Interaction: 4 * float64(k), Score: folder.Score{Solved: status == Solved && k == trials}})
	}
	return r
}

func TestFailedRunsCountAndUnfinishedOnesDoNot(t *testing.T) {
	runs := ended([]Result{runOf(Solved, 2), runOf(Solved, 3), runOf(Solved, 3), runOf(Solved, 5), runOf(Unsolved, 6), runOf(Failed, 0), runOf(Unfinished, 1)})
	if got := solvedBy(runs, 3); got != (share{3, 6}) {
		t.Errorf("by trial 3: %v", got)
	}
	if got := medianToSolve(runs, interaction); got != (12+20)/2 {
		t.Errorf("the median time to solve is %v", got)
	}
	if got := medianToSolve(runs[2:], interaction); !math.IsInf(got, 1) {
		t.Errorf("with half of the runs solved, the median time to solve is %v", got)
	}
	if got := medianBy(runs, 4, interaction); got != 12 {
		t.Errorf("the median time by trial 4 is %v", got)
	}
	curve := successCurve(runs[:5], number)
	if !slices.Equal(curve.X, []float64{0, 2, 2, 3, 3, 5, 5, 6.375}) || !slices.Equal(curve.Y, []float64{0, 0, 20, 20, 60, 60, 80, 80}) {
		t.Errorf("the staircase is %v, %v", curve.X, curve.Y)
	}
}
