package ekf_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference/gaussian"
	"github.com/gopilco/pilco/rollout/gauss"
)

type expr = autodiff.Expr

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func entries(m mat.Matrix) []float64 { return autodiff.FromMatrix(m).Data }

func column(xs []float64) *mat.Dense { return mat.NewDense(len(xs), 1, xs) }

func dense(rows [][]float64) *mat.Dense { return autodiff.FromRows(rows).Dense() }

type gpCase struct {
	Kernel gaussian.Kernel
	Mean   struct {
		Constant float64
		Slope    []float64
	}
	Basis, R1 [][]float64
	Jitter    float64
}

// build returns the process, and the variables of each term of its kernel.
func (c gpCase) build(t *testing.T) (gpmodel.RecursiveGP, []kernel.SE) {
	k, terms := c.Kernel.Build(t)
	p := gpmodel.RecursiveGP{
		Kernel: k,
		Mean:   gauss.Sum{gauss.Linear(autodiff.FromMatrix(column(c.Mean.Slope))), gauss.Constant{Mean: []float64{c.Mean.Constant}}},
		Basis:  autodiff.FromRows(c.Basis), Jitter: c.Jitter, ProcessNoise: autodiff.FromRows(c.R1),
	}
	if c.Jitter == 0 {
		p.Jitter = gpmodel.NoJitter
	}
	return p, terms
}

type systemCase struct {
	Components []struct {
		ID      string
		RGP     *gpCase
		Mean    []float64
		Cov, R1 [][]float64
	}
	Parameters struct {
		SigmaN   float64 `json:"sigma_n"`
		SigmaQ   float64 `json:"sigma_q"`
		Dt, Mass float64
	}
}

// build tells which system a case holds by its components.
func (c systemCase) build(t *testing.T) (m ekf.Model) {
	var ids []string
	for _, part := range c.Components {
		var kind ekf.Kind = ekf.PriorFunc(func(g *autodiff.Graph) ekf.Prior {
			return ekf.Prior{Mean: g.Row(part.Mean...), Cov: g.Const(autodiff.FromRows(part.Cov)), ProcessNoise: g.Const(autodiff.FromRows(part.R1))}
		})
		if part.RGP != nil {
			kind, _ = part.RGP.build(t)
		}
		m.Components, ids = append(m.Components, ekf.Component{Name: part.ID, Kind: kind}), append(ids, part.ID)
	}
	p := c.Parameters
	weighted := func(s ekf.State, at, weight expr) (mean, noise expr) {
		a, ra := s.At("a", at)
		b, rb := s.At("b", at)
		return a.Add(weight.Mul(b)), ra.Add(weight.Square().Mul(rb)).Shift(p.SigmaN * p.SigmaN)
	}
	switch slices.Sort(ids); strings.Join(ids, " ") {
	case "a b":
		m.Inputs, m.Measurement = 2, func(s ekf.State) (mean, noise expr) { return weighted(s, s.Input().Col(0), s.Input().Col(1)) }
	case "a b theta":
		m.Inputs, m.Measurement = 3, func(s ekf.State) (mean, noise expr) {
			u, terms := s.Input(), s.Value("theta").Mul(s.Input().Col(2))
			mean, noise = weighted(s, u.Col(0), u.Col(1).Mul(terms.Col(0).Exp()))
			return mean.Add(terms.Col(1)), noise
		}
	case "a b q":
		m.Inputs, m.Measurement = 1, func(s ekf.State) (mean, noise expr) {
			mean, noise = weighted(s, s.Value("q"), s.Input())
			return autodiff.Concat(autodiff.Cols, mean, s.Value("q")), autodiff.Concat(autodiff.Cols, noise, s.Graph().Row(p.SigmaQ*p.SigmaQ))
		}
		m.Dynamics = func(s ekf.State) ekf.ByName { return ekf.ByName{"q": s.Value("q").Add(s.Input().Scale(p.Dt))} }
	case "friction v":
		return withFriction(m.Components, p.SigmaN, p.Dt/p.Mass)
	default:
		t.Fatalf("no system has the components %q", ids)
	}
	return m
}

// withFriction measures v, and steps dv/dt = u − friction(v).
func withFriction(components []ekf.Component, noiseStd, dt float64) ekf.Model {
	return ekf.Model{
		Components: components, Inputs: 1,
		Measurement: func(s ekf.State) (mean, noise expr) { return s.Value("v"), s.Graph().Row(noiseStd * noiseStd) },
		Dynamics: func(s ekf.State) ekf.ByName {
			return ekf.ByName{"v": rungeKutta(s.Value("v"), dt, func(v expr) expr {
				friction, _ := s.At("friction", v)
				return s.Input().Sub(friction)
			})}
		},
	}
}

func rungeKutta(v expr, dt float64, slope func(v expr) expr) expr {
	k1 := slope(v)
	k2 := slope(v.Add(k1.Scale(dt / 2)))
	k3 := slope(v.Add(k2.Scale(dt / 2)))
	k4 := slope(v.Add(k3.Scale(dt)))
	return v.Add(autodiff.Total(k1, k2.Add(k3).Scale(2), k4).Scale(dt / 6))
}

// The friction experiment is sampled every millisecond.

func force(step int) float64 {
	t := float64(step) / 1000
	if t >= 3 && t < 4 {
		return 0
	}
	return 120*math.Sin(2*math.Pi*t/0.6) + 60*math.Sin(2*math.Pi*t/0.23+0.3*math.Pi)
}

func trueFriction(v expr) expr {
	return v.Mul(v.Square().Neg().Exp()).Scale(20 * math.Sqrt(2*math.E)).Add(v.Scale(1 / math.Sqrt(200)).Tanh().Scale(80))
}
