package gpmodel_test

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func newRipplesModel(kind gpmodel.Kind) gpmodel.Model {
	return kind.New([]string{"a", "b"}, []string{"f", "g"}, gpmodel.Settings{})
}

func observeAll(t *testing.T, m gpmodel.Model, d gpmodel.Data) {
	t.Helper()
	n, _ := d.X.Dims()
	for i := range n {
		if err := m.Observe(mat.Row(nil, i, d.X), mat.Row(nil, i, d.Y)); err != nil {
			t.Fatal(err)
		}
	}
}

// afterTrials returns the posterior after a model has been updated on each of the data in turn.
func afterTrials(t *testing.T, m gpmodel.Model, trials ...gpmodel.Data) (p *gpmodel.Posterior) {
	t.Helper()
	for _, d := range trials {
		observeAll(t, m, d)
		p = surely(m.Update(t.Context()))
	}
	return p
}

var boundedKinds = map[string]gpmodel.Kind{
	"auto":      gpmodel.Auto{Basis: 30, Subset: 60},
	"sparse":    gpmodel.Sparse{Basis: 30, Subset: 60, Evaluations: 5},
	"recursive": gpmodel.Recursive{Basis: 30, Subset: 60, Forgetting: true},
}

func TestBasisFindsRareRowsAndSkipsRepeats(t *testing.T) {
	x := mat.NewDense(3000, 2, nil)
	x.SetRow(700, []float64{2, 0})
	x.SetRow(2999, []float64{0, -2})
	if got := surely(ripplesPrior(0.1).ChooseBasis(t.Context(), x, 50)); !slices.Equal(slices.Sorted(slices.Values(got)), []int{0, 700, 2999}) {
		t.Errorf("chose the rows %v", got)
	}
}

func TestAutoWithFewDataIsExact(t *testing.T) {
	const noise = 0.05
	for _, n := range []int{1, 20, 150} {
		d := ripples(1, n, noise)
		auto := afterTrials(t, newRipplesModel(gpmodel.Auto{}), d)
		means, variances, rms := onRipples(auto)
		wantMeans, wantVariances, wantRMS := onRipples(afterTrials(t, newRipplesModel(gpmodel.Exact{}), d))
		for i, want := range wantVariances {
			if math.Abs(means[i]-wantMeans[i]) > 0.5*math.Sqrt(want) || math.Abs(variances[i]/want-1) > 0.25 {
				t.Fatalf("%d rows: got %v ± √%v, and the exact GP gives %v ± √%v", n, means[i], variances[i], wantMeans[i], want)
			}
		}
		if rms > 1.02*wantRMS || n == 150 && auto.Basis.Rows > n/2 {
			t.Errorf("%d rows: the error is %v on %d basis points, and the exact GP's is %v", n, rms, auto.Basis.Rows, wantRMS)
		}
	}
}

func TestBoundedKindsBeatARandomSubset(t *testing.T) {
	_, _, subset := onRipples(afterTrials(t, newRipplesModel(gpmodel.Exact{}), ripples(1, 30, 0.05)))
	for name, kind := range boundedKinds {
		if _, _, rms := onRipples(afterTrials(t, newRipplesModel(kind), ripples(1, 1500, 0.05))); rms > subset/2 {
			t.Errorf("%s: the error is %v, and that of an exact GP on as many rows as the basis has is %v", name, rms, subset)
		}
	}
}

// gramWatch is a kernel that notes the sizes of the matrices k(x, x) that it is asked for.
type gramWatch struct {
	kernel.Kernel
	sizes *[]int
}

func (k gramWatch) Adapt(s kernel.Scales) (kernel.Kernel, []kernel.Hyperparameter) {
	inner, bounded := k.Kernel.Adapt(s)
	return gramWatch{inner, k.sizes}, bounded
}

func (k gramWatch) Cov(x, z autodiff.Expr) autodiff.Expr {
	if x == z {
		*k.sizes = append(*k.sizes, x.Rows())
	}
	return k.Kernel.Cov(x, z)
}

func TestLongRunStaysBounded(t *testing.T) {
	const basis, subset, block = 30, 60, 512
	var sizes []int
	m := gpmodel.Auto{Basis: basis, Subset: subset}.New([]string{"a", "b"}, []string{"f"}, gpmodel.Settings{Kernel: gramWatch{kernel.SE{}, &sizes}})
	for trial := range 30 {
		d := ripples(uint64(trial), 200, 0.01)
		d.Y, sizes = d.Y.(*mat.Dense).ColView(0), nil
		if p := afterTrials(t, m, d); p.Basis.Rows != basis || !slices.Contains(sizes, subset) || slices.Max(sizes) > basis+block {
			t.Fatalf("trial %d: %d basis points, and kernel matrices of the sizes %v", trial+1, p.Basis.Rows, sizes)
		}
	}
}

func TestBoundedKindsRepeatOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, kind := range boundedKinds {
		var results [][]float64
		for _, cores := range []int{1, 4} {
			runtime.GOMAXPROCS(cores)
			p := afterTrials(t, newRipplesModel(kind), ripples(1, 50, 0.05), ripples(2, 600, 0.05))
			results = append(results, slices.Concat(p.Basis.Data, p.Weights.Data, p.Root.Data))
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("%s: the posteriors differ", name)
		}
	}
}

func TestBoundedKindsIgnoreUnits(t *testing.T) {
	d := ripples(1, 200, 0.05)
	var x, y mat.Dense
	x.Apply(func(_, j int, v float64) float64 { return []float64{1000 * v, v + 101325}[j] }, d.X)
	y.Scale(1e-6, d.Y)
	for name, kind := range boundedKinds {
		want, got := afterTrials(t, newRipplesModel(kind), d), afterTrials(t, newRipplesModel(kind), gpmodel.Data{X: &x, Y: &y})
		means := predictRows(got, &x)
		floats.Scale(1e6, means)
		reference.Near(t, name, means, predictRows(want, d.X), 1e-4)
	}
}

func predictRows(p *gpmodel.Posterior, x mat.Matrix) []float64 {
	return surely(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		mean, _ := p.At(g.Const(autodiff.FromMatrix(x)))
		return []autodiff.Expr{mean}
	}))[0].Data
}

func TestBoundedKindsSurviveDegenerateData(t *testing.T) {
	same, linear := mat.NewDense(100, 2, slices.Repeat([]float64{1, 0}, 100)), ripples(1, 100, 0).X
	for name, kind := range boundedKinds {
		for _, x := range []mat.Matrix{same, linear} {
			p := afterTrials(t, newRipplesModel(kind), gpmodel.Data{X: x, Y: x})
			reference.Near(t, name, predictRows(p, x), x.(*mat.Dense).RawMatrix().Data, 0.01)
			if _, variances, _ := onRipples(p); !(slices.Min(variances) >= 0) {
				t.Errorf("%s: a variance is %v", name, slices.Min(variances))
			}
		}
	}
}

func TestKindsRefuse(t *testing.T) {
	for want, kind := range map[string]gpmodel.Kind{
		"basis is -1":       gpmodel.Auto{Basis: -1},
		"subset is 5000":    gpmodel.Auto{Subset: 5000},
		"basis is 2001":     gpmodel.Sparse{Basis: 2001},
		"evaluations is -2": gpmodel.Sparse{Evaluations: -2},
		"memory is 10":      gpmodel.Recursive{Memory: 10},
		"at most 4000 rows": gpmodel.Exact{},
	} {
		m := newRipplesModel(kind)
		if _, err := m.Update(t.Context()); err == nil {
			t.Errorf("%#v was updated on no data", kind)
		}
		observeAll(t, m, ripples(1, gpmodel.MaxExactRows+1, 0.1))
		if _, err := m.Update(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
