package kernel_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
)

func cauchy(x, z autodiff.Expr) autodiff.Expr {
	return kernel.SquaredDistances(x, z).Shift(1).Reciprocal()
}

func evaluated(t *testing.T, build func(g *autodiff.Graph) autodiff.Expr) []float64 {
	t.Helper()
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr { return []autodiff.Expr{build(g)} })
	if err != nil {
		t.Fatal(err)
	}
	return values[0].Data
}

func TestKernelsByHand(t *testing.T) {
	r := math.Hypot(0.5/2, 3.0/4) // from (1, 2) to (0.5, −1), in lengthscales
	s3, s5, line := math.Sqrt(3)*r, math.Sqrt(5)*r, kernel.NewLinear(2, 3)
	for name, c := range map[string]struct {
		kernel kernel.Kernel
		want   float64
	}{
		"matern32":   {kernel.NewMatern32(3, 2, 4), 3 * (1 + s3) * math.Exp(-s3)},
		"matern52":   {kernel.NewMatern52(3, 2, 4), 3 * (1 + s5 + s5*s5/3) * math.Exp(-s5)},
		"periodic":   {kernel.NewPeriodic(3, []float64{2, 4}, []float64{2, 3}), 3 * math.Exp(-2*0.5/4)},
		"linear":     {line, 4*0.5 - 9*2},
		"polynomial": {kernel.NewPolynomial(3, 2, 2, 1), 2 * -0.875 * -0.875 * -0.875}, // 1 + 0.5/4 − 2
		"centred":    {kernel.Polynomial{LogStd: kernel.Logs("std", 1), LogLengthscales: kernel.Logs("scale", 1), Center: []float64{0, 2}}, 2.25},
		"sum":        {kernel.Sum{line, line}, -32},
		"product":    {kernel.Product{line, line}, 256},
		"subset":     {kernel.Subset{Inputs: []int{1}, Kernel: kernel.NewLinear(3)}, -18},
		"function":   {kernel.Func(cauchy), 1 / 10.25},
	} {
		got := evaluated(t, func(g *autodiff.Graph) autodiff.Expr { return c.kernel.Cov(g.Row(1, 2), g.Row(0.5, -1)) })
		reference.Near(t, name, got, []float64{c.want}, 1e-13)
	}
}

var templates = map[string]kernel.Kernel{
	"matern32":   kernel.Matern32{},
	"matern52":   kernel.Matern52{},
	"periodic":   kernel.Periodic{},
	"linear":     kernel.Linear{},
	"polynomial": kernel.Polynomial{Degree: 3},
	"sum":        kernel.Sum{kernel.Linear{}, kernel.Subset{Inputs: []int{0}, Kernel: kernel.SE{}}},
	"product":    kernel.Product{kernel.Matern52{}, kernel.Subset{Inputs: []int{1}, Kernel: kernel.Polynomial{Degree: 1}}},
	"function":   kernel.Func(cauchy),
}

func TestKernelGradientsAndBatches(t *testing.T) {
	for name, template := range templates {
		t.Run(name, func(t *testing.T) {
			k, bounded := template.Adapt(kernel.Scales{Center: []float64{0.1, 0.2}, Spread: []float64{0.8, 1.5}, Output: 2})
			x := autodiff.NewVariable("x", autodiff.FromRows([][]float64{{0.3, -1}, {1.2, 0.4}, {-0.5, 0.9}}))
			variables := []*autodiff.Variable{x}
			for _, h := range bounded {
				variables = append(variables, h.Variable)
			}
			gram := func(g *autodiff.Graph) autodiff.Expr { return k.Cov(g.Var(x), g.Var(x)) }
			gradcheck.Test(t, gram, variables...)
			reference.Near(t, "variance", evaluated(t, func(g *autodiff.Graph) autodiff.Expr { return kernel.Variance(k, g.Var(x)) }),
				evaluated(t, func(g *autodiff.Graph) autodiff.Expr { return gram(g).Diag() }), 1e-13)
		})
	}
}

func TestMaternDerivativesNearZeroDistance(t *testing.T) {
	for _, r := range []float64{0, 1e-12, 1e-7, 1e-5, 1e-3, 0.5} {
		s3, s5 := math.Sqrt(3)*r, math.Sqrt(5)*r
		e3, e5 := math.Exp(-s3), math.Exp(-s5)
		for k, want := range map[kernel.Kernel][]float64{
			kernel.NewMatern32(1, 1): {(1 + s3) * e3, -3 * r * e3, 3 * (s3 - 1) * e3},
			kernel.NewMatern52(1, 1): {
				(1 + s5 + s5*s5/3) * e5, -5 * r * (1 + s5) * e5 / 3, 5 * (s5*s5 - s5 - 1) * e5 / 3, 25 * r * (3 - s5) * e5 / 3,
			},
		} {
			f := func(x autodiff.Expr) autodiff.Expr { return k.Cov(x.Graph().Row(0), x) }
			for order, tolerance := range []float64{1e-14, 1e-10, 1e-6, 1e-5}[:len(want)] {
				got := evaluated(t, func(g *autodiff.Graph) autodiff.Expr { return f(g.Row(r)) })
				reference.Near(t, fmt.Sprintf("%T, derivative %d at %v", k, order, r), got, want[order:order+1], tolerance)
				lower := f
				f = func(x autodiff.Expr) autodiff.Expr { _, slope := autodiff.Jacobian(lower, x); return slope }
			}
		}
	}
}

// fittedIn fits sin(a) + b/2 in other units, and returns predictions in the first ones, followed by the truth.
func fittedIn(t *testing.T, s gpmodel.Settings, scale, offset float64) (got, truth []float64) {
	const n = 40
	random, x, y := rand.New(rand.NewPCG(1, 2)), mat.NewDense(n+10, 2, nil), mat.NewDense(n+10, 1, nil)
	for i := range n + 10 {
		a, b := 4*random.Float64()-2, 4*random.Float64()-2
		truth = append(truth, math.Sin(a)+b/2)
		x.SetRow(i, []float64{scale * (a + offset), (b - offset) / scale})
		y.Set(i, 0, scale*(truth[i]+0.05*random.NormFloat64()+offset))
	}
	data := gpmodel.Data{X: x.Slice(0, n, 0, 2), Y: y.Slice(0, n, 0, 1)}
	prior, err := gpmodel.Fit(context.Background(), data, s)
	if err != nil {
		t.Fatal(err)
	}
	posterior, err := prior.Condition(data)
	if err != nil {
		t.Fatal(err)
	}
	mean, _, err := posterior.Predict(x.Slice(n, n+10, 0, 2))
	if err != nil {
		t.Fatal(err)
	}
	mean.Apply(func(_, _ int, m float64) float64 { return m/scale - offset }, mean)
	return mean.RawMatrix().Data, truth[n:]
}

func TestEveryKernelFitsInAnyUnits(t *testing.T) {
	settings := map[string]gpmodel.Settings{"trend": {Mean: gpmodel.LinearTrend{}}}
	for name, k := range templates {
		settings[name] = gpmodel.Settings{Kernel: k}
	}
	for name, s := range settings {
		t.Run(name, func(t *testing.T) {
			plain, truth := fittedIn(t, s, 1, 0)
			other, _ := fittedIn(t, s, 1e4, 30)
			reference.Near(t, "in other units", other, plain, 1e-3)
			limit := 0.1 // twice the noise
			if name == "linear" {
				limit = 0.3 // a plane cannot follow the sine
			}
			if rms := floats.Distance(plain, truth, 2) / math.Sqrt(float64(len(truth))); rms > limit {
				t.Errorf("the error on new points is %v", rms)
			}
		})
	}
}

func TestFixedKernelIsNotFitted(t *testing.T) {
	k := kernel.NewSE(2, 3)
	if adapted, bounded := (kernel.Fixed{Kernel: k}).Adapt(kernel.Scales{}); adapted != k || bounded != nil {
		t.Errorf("got %v and %v", adapted, bounded)
	}
}

func TestBadKernelsAreErrors(t *testing.T) {
	for want, k := range map[string]kernel.Kernel{
		"lacks a kernel": kernel.Sum{},
		"from 0 to 1":    kernel.Subset{Inputs: []int{2}, Kernel: kernel.NewSE(1, 1)},
		"has 3 entries":  kernel.NewMatern32(1, 1, 1, 1),
		"from 1 to 10":   kernel.NewPolynomial(11, 1, 1),
		"a value":        kernel.Periodic{},
		"must return":    kernel.Func(func(x, _ autodiff.Expr) autodiff.Expr { return x }),
	} {
		x := autodiff.NewGraph().Row(1, 2)
		if err := autodiff.Try(func() { k.Cov(x, x) }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func ExampleFunc() {
	// The rational quadratic kernel. Given to gpmodel.Fit, it gains a variance and lengthscales.
	k := kernel.Func(func(x, z autodiff.Expr) autodiff.Expr {
		return kernel.SquaredDistances(x, z).Scale(0.5).Shift(1).Reciprocal()
	})
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		return []autodiff.Expr{k.Cov(g.Row(0), g.Row(0, 1, 2).T())}
	})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.3f\n", values[0].Data)
	// Output: [1.000 0.667 0.333]
}
