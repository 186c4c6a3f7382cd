package cost_test

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

type (
	expr  = autodiff.Expr
	graph = *autodiff.Graph
)

// signals reads a list such as "x theta°", in which a degree sign marks an angle.
func signals(list string) (all []cost.Signal) {
	for word := range strings.FieldsSeq(list) {
		name, angle := strings.CutSuffix(word, "°")
		all = append(all, cost.Signal{Name: name, Angle: angle})
	}
	return all
}

func of(formulas ...string) []string { return formulas }
func v(entries ...float64) []float64 { return entries }

func symmetric(rows ...[]float64) mat.Symmetric {
	return mat.NewSymDense(len(rows), reference.Flat(rows))
}

func newCost(t *testing.T, list string, terms ...cost.Term) gauss.Map {
	t.Helper()
	c, err := cost.New(signals(list), terms...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func evaluate(t *testing.T, build func(g graph) []expr) []autodiff.Value {
	t.Helper()
	values, err := autodiff.Evaluate(build)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func at(t *testing.T, c gauss.Map, points ...[]float64) []float64 {
	t.Helper()
	return evaluate(t, func(g graph) []expr {
		y, _ := c.At(g.Const(autodiff.FromRows(points)))
		return []expr{y}
	})[0].Data
}

// belief is a Gaussian whose moments are variables.
type belief struct{ mean, cov *autodiff.Variable }

func newBelief(mean []float64, cov ...[]float64) belief {
	return belief{autodiff.NewVariable("mean", autodiff.Row(mean...)), autodiff.NewVariable("cov", autodiff.FromRows(cov))}
}

func (b belief) in(g graph) gauss.Gaussian {
	return gauss.Gaussian{Mean: g.Var(b.mean), Cov: g.Var(b.cov).Symmetric()}
}

// grid integrates a map by the midpoint rule, with that many nodes on each axis, out to 8 standard deviations.
type grid int

func (n grid) Integrate(f gauss.Map, x gauss.Gaussian) gauss.Moments {
	const reach = 8
	nodes := [][]float64{nil}
	for range x.Dim() {
		var longer [][]float64
		for _, node := range nodes {
			for i := range n {
				longer = append(longer, append([]float64{reach * (float64(2*i+1)/float64(n) - 1)}, node...))
			}
		}
		nodes = longer
	}
	z, root := x.Graph().Const(autodiff.FromRows(nodes)), x.Cov.Root()
	weights := z.Square().Sum(autodiff.Cols).Scale(-0.5).Exp()
	weights = weights.Div(weights.Sum())
	y, _ := f.At(z.MatMul(root.T()).Add(x.Mean))
	mean := weights.T().MatMul(y)
	weighted := y.Sub(mean).Mul(weights)
	return gauss.Moments{
		Gaussian: gauss.Gaussian{Mean: mean, Cov: y.Sub(mean).T().MatMul(weighted)},
		Slope:    root.SolveLowerT(z.T().MatMul(weighted)),
	}
}

// flat returns the mean, the variance and the slope in one row.
func flat(y gauss.Moments) expr { return autodiff.Concat(autodiff.Cols, y.Mean, y.Cov, y.Slope.Flat()) }

func momentsOf(t *testing.T, by gauss.Integrator, c gauss.Map, x belief) []float64 {
	t.Helper()
	return evaluate(t, func(g graph) []expr { return []expr{flat(by.Integrate(c, x.in(g)))} })[0].Data
}
