package bench

import (
	"math"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/stat"
)

// The function samples of Gradient/samples must be the posterior's, from amid the data to far beyond them.
// Twenty draws of 400 put the test's own error near 1% of a standard deviation.
func TestBenchmarkedSamplesMatchThePosterior(t *testing.T) {
	const redraws, outputs, pointsAtEach = 20, 4, 3
	task := newTask(particleData, outputs)
	posterior := task.posterior(t)
	_, spreads, _ := gpmodel.Spreads(task.data.X)
	distances := []float64{0, 0.3, 1, 2, 4, 16} // in the data's spreads, along each input
	points := task.near(len(distances)*pointsAtEach, 0)
	for i := range points.Data {
		points.Data[i] += distances[i/points.Cols/pointsAtEach] * spreads[i%points.Cols] * task.random.NormFloat64()
	}

	var draws *gauss.Draws
	program := must(autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		draws = gauss.NewDraws(g, 0)
		f := posterior.Sample(draws, particleCount)
		var values []autodiff.Expr
		for p := range points.Rows {
			point := g.Const(points).Slice(autodiff.Rows, p, p+1)
			value, _ := f.At(point.Broadcast(autodiff.Zeros(particleCount, points.Cols).Shape))
			values = append(values, value)
		}
		mean, variance := posterior.At(g.Const(points))
		return []autodiff.Expr{autodiff.Concat(autodiff.Cols, values...).T(), mean, variance.Sqrt()}
	}))(t)
	samples := make([][]float64, points.Rows*outputs)
	for seed := range uint64(redraws) {
		draws.Redraw(seed)
		program.Run()
		for k := range samples {
			samples[k] = append(samples[k], program.Outputs[0].Dense().RawRowView(k)...)
		}
	}

	worstMean, worstStd := make([]float64, len(distances)), make([]float64, len(distances))
	for k, values := range samples {
		mean, std := stat.MeanStdDev(values, nil)
		wantMean, wantStd, at := program.Outputs[1].Data[k], program.Outputs[2].Data[k], k/outputs/pointsAtEach
		worstMean[at] = max(worstMean[at], math.Abs(mean-wantMean)/wantStd)
		worstStd[at] = max(worstStd[at], math.Abs(std/wantStd-1))
	}
	for at, distance := range distances {
		report := t.Logf
		if !(max(worstMean[at], worstStd[at]) < 0.1) {
			report = t.Errorf
		}
		report("%v spreads away, the mean is off by %.3f standard deviations, and the deviation by %.3f", distance, worstMean[at], worstStd[at])
	}
}
