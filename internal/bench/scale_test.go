package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// cartPoleLog returns n steps of the cart-pole under random forces, in trials of 40, as the learner's model sees them:
// 6 inputs and 4 outputs.
func cartPoleLog(b *testing.B, seed uint64, n int) gpmodel.Data {
	env := must(must(envs.FindPlant("cartpole"))(b).New(nil))(b)
	random := rand.New(rand.NewPCG(seed, 0))
	x, y := mat.NewDense(n, 6, nil), mat.NewDense(n, 4, nil)
	var reading []float64
	for i := range n {
		if i%40 == 0 {
			reading = must(env.Reset(b.Context(), random.Uint64()))(b)
		}
		force := 20*random.Float64() - 10
		next := must(env.Step(b.Context(), []float64{force}))(b).Reading
		x.SetRow(i, []float64{reading[0], reading[1], reading[2], math.Sin(reading[3]), math.Cos(reading[3]), force})
		floats.SubTo(y.RawRowView(i), next, reading)
		reading = next
	}
	return gpmodel.Data{X: x, Y: y}
}

func learnLog(b *testing.B, kind gpmodel.Kind, d gpmodel.Data, s gpmodel.Settings) *gpmodel.Posterior {
	n, inputs := d.X.Dims()
	_, outputs := d.Y.Dims()
	model := kind.New(make([]string, inputs), make([]string, outputs), s)
	for i := range n {
		if err := model.Observe(mat.Row(nil, i, d.X), mat.Row(nil, i, d.Y)); err != nil {
			b.Fatal(err)
		}
	}
	return must(model.Update(b.Context()))(b)
}

// heldOutError returns the root mean square of the errors on a fresh log, each relative to its output's spread.
func heldOutError(b *testing.B, p *gpmodel.Posterior) float64 {
	d := cartPoleLog(b, 2, 2000)
	_, spreads, _ := gpmodel.Spreads(d.Y)
	return must(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		mean, _ := p.At(g.Const(autodiff.FromMatrix(d.X)))
		return []autodiff.Expr{mean.Sub(g.Const(autodiff.FromMatrix(d.Y))).Div(g.Row(spreads...)).Square().Mean().Sqrt()}
	}))(b)[0].Data[0]
}

// watchMemory samples the memory that the process holds from the system, until it is asked for the peak.
func watchMemory() (peakMB func() float64) {
	debug.FreeOSMemory()
	result := make(chan float64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for peak := 0.0; ; {
			metrics.Read(samples)
			peak = max(peak, float64(samples[0].Value.Uint64()-samples[1].Value.Uint64())/1e6)
			select {
			case result <- peak:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return <-result }
}

// BenchmarkLongLog fits and conditions a model from nothing. To compare, subset-error is that of an exact GP on
// as many rows, drawn at random, as the basis may have.
func BenchmarkLongLog(b *testing.B) {
	for _, c := range []struct {
		name string
		kind gpmodel.Kind
		rows int
	}{{"auto", gpmodel.Auto{}, 25_000}, {"auto", gpmodel.Auto{}, 250_000}, {"sparse", gpmodel.Sparse{}, 25_000}} {
		b.Run(fmt.Sprintf("%s/n%d", c.name, c.rows), func(b *testing.B) {
			d := cartPoleLog(b, 1, c.rows)
			var posterior *gpmodel.Posterior
			measure(b, func() { posterior = learnLog(b, c.kind, d, gpmodel.Settings{}) })
			b.ReportMetric(heldOutError(b, posterior), "error")

			x, y := mat.NewDense(gpmodel.DefaultBasis, 6, nil), mat.NewDense(gpmodel.DefaultBasis, 4, nil)
			for k, i := range rand.New(rand.NewPCG(3, 0)).Perm(c.rows)[:gpmodel.DefaultBasis] {
				x.SetRow(k, mat.Row(nil, i, d.X))
				y.SetRow(k, mat.Row(nil, i, d.Y))
			}
			b.ReportMetric(heldOutError(b, learnLog(b, gpmodel.Exact{}, gpmodel.Data{X: x, Y: y}, gpmodel.Settings{})), "subset-error")
		})
	}
}
