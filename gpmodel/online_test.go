package gpmodel_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"gonum.org/v1/gonum/mat"
)

func newOnline(kind gpmodel.Recursive) gpmodel.Online { return newRipplesModel(kind).(gpmodel.Online) }

func TestOnlineLearnsAtEveryObservationWhatTheBatchDoes(t *testing.T) {
	m, all := newOnline(gpmodel.Recursive{}), ripples(1, 300, 0.05)
	if _, err := m.Posterior(); err == nil {
		t.Error("there is a posterior before the first Update")
	}
	rows := func(from, to int) gpmodel.Data {
		return gpmodel.Data{X: all.X.(*mat.Dense).Slice(from, to, 0, 2), Y: all.Y.(*mat.Dense).Slice(from, to, 0, 2)}
	}
	first := afterTrials(t, m, rows(0, 60))
	observeAll(t, m, rows(60, 300))
	means, variances, rms := onRipples(surely(m.Posterior()))
	wantMeans, wantVariances, _ := onRipples(surely(gpmodel.FITC{Prior: first.Prior, Basis: first.Basis}.Condition(t.Context(), all)))
	reference.Near(t, "means", means, wantMeans, 1e-8)
	reference.Near(t, "variances", variances, wantVariances, 1e-8)
	if _, _, before := onRipples(first); rms > 0.7*before {
		t.Errorf("the error went from %v to %v", before, rms)
	}
}

// changedRipples is ripples of another plant, whose outputs are a third smaller and bent.
func changedRipples(seed uint64) gpmodel.Data {
	d := ripples(seed, 60, 0.02)
	d.Y.(*mat.Dense).Apply(func(i, _ int, y float64) float64 { return 0.67*y + 0.3*math.Sin(d.X.At(i, 1)) }, d.Y)
	return d
}

func TestForgettingFollowsAChange(t *testing.T) {
	errorOf := func(forgetting bool, trials ...gpmodel.Data) float64 {
		_, _, rms := onRipples(afterTrials(t, newOnline(gpmodel.Recursive{Forgetting: forgetting, Subset: 120, Memory: 150, Basis: 60}), trials...))
		return rms
	}
	now := []gpmodel.Data{ripples(4, 60, 0.02), ripples(5, 60, 0.02)}
	all := append([]gpmodel.Data{changedRipples(1), changedRipples(2), changedRipples(3)}, now...)
	with, without, fresh := errorOf(true, all...), errorOf(false, all...), errorOf(false, now...)
	if with > 1.2*fresh || with > without/4 {
		t.Errorf("the error is %v with forgetting, %v without, and %v on the new data alone", with, without, fresh)
	}
	if steady := errorOf(true, now...); steady > 1.1*fresh {
		t.Errorf("on a plant that does not change, the error is %v with forgetting and %v without", steady, fresh)
	}
}

// Rows from one corner push out the old ones, yet the rest of the function stays known.
func TestOnlineMemoryIsBoundedAndKeepsItsCover(t *testing.T) {
	const memory, trial = 80, 50
	var sizes []int
	m := gpmodel.Recursive{Basis: 60, Subset: 70, Memory: memory}.New([]string{"a", "b"}, []string{"f"}, gpmodel.Settings{Kernel: gramWatch{kernel.SE{}, &sizes}})
	wide := ripples(1, 100, 0.02)
	wide.Y = wide.Y.(*mat.Dense).ColView(0)
	afterTrials(t, m, wide)
	var p *gpmodel.Posterior
	for k := range 12 {
		x, y := mat.NewDense(trial, 2, nil), mat.NewDense(trial, 1, nil)
		x.Scale(0.05, ripples(uint64(k), trial, 0).X)
		y.Apply(func(i, _ int, _ float64) float64 {
			return math.Sin(2*x.At(i, 0))*math.Cos(x.At(i, 1)) + 0.02*math.Sin(float64(i*i+k))
		}, y)
		sizes = nil
		if p = afterTrials(t, m, gpmodel.Data{X: x, Y: y}); slices.Max(sizes) != memory+trial {
			t.Fatalf("trial %d worked on %d rows", k+2, slices.Max(sizes))
		}
	}
	reference.Near(t, "the first rows", predictRows(p, wide.X), mat.Col(nil, 0, wide.Y), 0.15)
}

func TestOnlineIsAsItWasAfterAnError(t *testing.T) {
	kind := gpmodel.Recursive{Basis: 20, Memory: 30, Forgetting: true}
	troubled, calm := newOnline(kind), newOnline(kind)
	for _, m := range []gpmodel.Online{troubled, calm} {
		afterTrials(t, m, changedRipples(1), ripples(2, 60, 0.02))
		observeAll(t, m, ripples(3, 5, 0.02))
	}
	for _, y := range []float64{math.NaN(), 1e300} {
		if err := troubled.Observe([]float64{0, 0}, []float64{0, y}); err == nil || !strings.Contains(err.Error(), `output "g"`) {
			t.Errorf("got %v for %v", err, y)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := troubled.Update(ctx); err == nil {
		t.Error("a cancelled Update succeeded")
	}
	if !slices.Equal(surely(troubled.Posterior()).Weights.Data, surely(calm.Posterior()).Weights.Data) ||
		!slices.Equal(surely(troubled.Update(t.Context())).Weights.Data, surely(calm.Update(t.Context())).Weights.Data) {
		t.Error("the errors changed the model")
	}
}

func ExampleRecursive() {
	model := gpmodel.Recursive{Forgetting: true}.New([]string{"x"}, []string{"y"}, gpmodel.Settings{})
	for _, gain := range []float64{1, 1, 2} { // the plant changes before the third trial
		for i := range 30 {
			x := float64(i) / 5
			if err := model.Observe([]float64{x}, []float64{gain * math.Sin(x)}); err != nil {
				panic(err)
			}
		}
		posterior, err := model.Update(context.Background())
		if err != nil {
			panic(err)
		}
		fmt.Printf("%.2f\n", predictRows(posterior, mat.NewDense(1, 1, []float64{math.Pi / 2}))[0])
	}
	// Output:
	// 1.00
	// 1.00
	// 2.00
}
