package gauss_test

import (
	"math"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/reference/toolbox"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

func TestReferenceSines(t *testing.T) {
	type trigCase struct {
		toolbox.MomentsCase
		Kind    string
		Indices gauss.Select
		Scales  []float64
	}
	scaled := func(f gauss.Map, scales []float64) gauss.Map {
		return gauss.Chain{f, gauss.Linear(autodiff.FromMatrix(mat.NewDiagDense(len(scales), scales)))}
	}
	reference.Each(t, "toolbox/trig.json", func(t *testing.T, c trigCase) {
		var twice []float64
		for _, scale := range c.Scales {
			twice = append(twice, scale, scale)
		}
		c.Check(t, reference.Pick(t, c.Kind, map[string]gauss.Map{
			"sin_cos": scaled(gauss.SinCos(c.Indices...), twice),
			"sin":     scaled(gauss.Chain{c.Indices, gauss.Sine{}}, c.Scales),
			"squash":  gauss.Chain{c.Indices, toolbox.Squash(c.Scales)},
		}), 1e-12)
	})
}

func TestSineOfAVeryWideInput(t *testing.T) {
	c := toolbox.MomentsCase{InputMean: []float64{1}, InputCovariance: [][]float64{{1e6}}}
	c.Expected.Mean, c.Expected.Covariance, c.Expected.Cross = []float64{0, 0}, [][]float64{{0.5, 0}, {0, 0.5}}, [][]float64{{0, 0}}
	c.Check(t, gauss.SinCos(0), 1e-12)
}

// Through their slopes alone, the two sines would hardly covary.
func TestASumOfTwoSinesHasTheirWholeCovariance(t *testing.T) {
	c := toolbox.MomentsCase{InputMean: []float64{0}, InputCovariance: [][]float64{{2}}}
	c.Expected.Mean, c.Expected.Covariance, c.Expected.Cross = []float64{0}, [][]float64{{2 * (1 - math.Exp(-4))}}, [][]float64{{4 * math.Exp(-1)}}
	c.Check(t, gauss.Sum{gauss.Sine{}, gauss.Sine{}}, 1e-6)
}
