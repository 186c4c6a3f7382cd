package learn

import (
	"math"
	"testing"

	"github.com/gopilco/pilco/envs"
)

func TestObservedStart(t *testing.T) {
	for name, c := range map[string]struct {
		firsts []float64
		angle  bool
		want   envs.Start
	}{
		"plain":               {[]float64{-3, 0, 3}, false, envs.Start{Std: 3}},
		"across the seam":     {[]float64{3.04, 3.14, 3.24 - 2*math.Pi}, true, envs.Start{Mean: 3.14, Std: 0.1}},
		"anywhere":            {[]float64{-2, 0.3, 2.5}, true, anywhere},
		"wide, but one-sided": {[]float64{0, 1, 2, 0, 1, 2, 0, 1, 2}, true, envs.Start{Mean: 1, Std: 0.87}},
	} {
		var episodes []*Episode
		for _, x := range c.firsts {
			episodes = append(episodes, &Episode{Readings: [][]float64{{x}}})
		}
		got := observedStart(episodes, 0, c.angle)
		if got.Uniform != c.want.Uniform || math.Abs(got.Mean-c.want.Mean)+math.Abs(got.Std-c.want.Std) > 0.02 {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
