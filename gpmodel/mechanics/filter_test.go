package mechanics_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"github.com/gopilco/pilco/internal/reference"
	"gonum.org/v1/gonum/mat"
)

// teach hands a filter the record's steps, one by one.
func (r record) teach(t *testing.T, f *mechanics.Filter) {
	t.Helper()
	for i := range r.inputs.RawMatrix().Rows {
		if err := f.Observe(r.inputs.RawRowView(i), r.changes.RawRowView(i)); err != nil {
			t.Fatal(err)
		}
	}
}

// The second trial is the longer, so that the deviations must shrink to about a half.
func TestAFilterComesCloseToAFitOnAllTheData(t *testing.T) {
	for name, plant := range map[string]*envs.ODE{"pendulum": builtIn("pendulum", nil), "spring": must(envs.NewODE(cart(0.002), spring))} {
		first, second := randomTrials(t, plant, 1, 1, 40), randomTrials(t, plant, 2, 1, 120)
		both := record{first.spec, &mat.Dense{}, &mat.Dense{}}
		both.inputs.Stack(first.inputs, second.inputs)
		both.changes.Stack(first.changes, second.changes)
		filter := must(first.fit(t).Filter())
		second.teach(t, filter)

		// Each fit has its own scales, so the weights are compared through what they predict.
		test := randomTrials(t, plant, 3, 1, 10)
		means, stds := test.predict(filter)
		wantMeans, wantStds := test.predict(both.fit(t))
		for k, want := range wantStds.Data {
			if !(math.Abs(means.Data[k]-wantMeans.Data[k]) < want && math.Abs(stds.Data[k]-want) < 0.1*want) {
				t.Errorf("%s: the filter predicts %v ± %v, and the fit %v ± %v", name, means.Data[k], stds.Data[k], wantMeans.Data[k], want)
			}
		}
	}
}

func TestAProgramFollowsAFilterAndTheModelStaysAsItWas(t *testing.T) {
	plant := builtIn("pendulum", nil)
	model, second := randomTrials(t, plant, 1, 1, 20).fit(t), randomTrials(t, plant, 2, 1, 20)
	terms, filter := model.Terms(), must(model.Filter())
	if !slices.Equal(filter.Terms(), terms) {
		t.Errorf("the filter starts from %v, and not from %v", filter.Terms(), terms)
	}
	program := must(autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		mean, variance := filter.At(g.Const(autodiff.FromMatrix(second.inputs)))
		return []autodiff.Expr{mean, variance.Sqrt()}
	}))
	program.Run()
	second.teach(t, filter)
	program.Run()

	means, stds := second.predict(filter)
	reference.Near(t, "means", program.Outputs[0].Data, means.Data, 1e-13)
	reference.Near(t, "deviations", program.Outputs[1].Data, stds.Data, 1e-13)
	for k, term := range filter.Terms() {
		if term.Weight == terms[k].Weight || !(term.Std <= terms[k].Std) {
			t.Errorf("the filter went from %v to %v", terms[k], term)
		}
	}
	if !slices.Equal(model.Terms(), terms) {
		t.Errorf("the model went from %v to %v", terms, model.Terms())
	}
}

func TestAGlitchHardlyMovesAFilter(t *testing.T) {
	plant := builtIn("pendulum", nil)
	model, glitch := randomTrials(t, plant, 1, 1, 40).fit(t), randomTrials(t, plant, 2, 1, 1)
	glitch.changes.Set(0, 0, 50)
	filter := must(model.Filter())
	glitch.teach(t, filter)
	for k, was := range model.Terms() {
		if now := filter.Terms()[k]; !(math.Abs(now.Weight-was.Weight) < 0.1*was.Std) {
			t.Errorf("it went from %v to %v", was, now)
		}
	}
}

func TestAFilterRefusesBadRowsAndLearnsNothingFromThem(t *testing.T) {
	model := randomTrials(t, builtIn("pendulum", nil), 1, 1, 20).fit(t)
	filter := must(model.Filter())
	for _, c := range []struct {
		want          string
		input, change []float64
	}{
		{"no data", nil, nil},
		{"the inputs are 1×2", []float64{1, 1}, []float64{1, 1}},
		{"the changes 1×3", []float64{1, 1, 1}, []float64{1, 1, 1}},
		{"not all finite", []float64{1, math.NaN(), 1}, []float64{1, 1}},
		{"not all finite", []float64{1, 1, 1}, []float64{math.Inf(-1), 1}},
	} {
		if err := filter.Observe(c.input, c.change); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v and %v: got %v, want %q", c.input, c.change, err, c.want)
		}
	}
	if !slices.Equal(filter.Terms(), model.Terms()) {
		t.Errorf("it went from %v to %v", model.Terms(), filter.Terms())
	}
}
