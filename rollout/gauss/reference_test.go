package gauss_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/rollout/gauss"
)

// referenceRule is an integrator as the reference cases name it.
type referenceRule struct {
	Type, Root         string
	Order              int
	CorrectVariance    *bool `json:"correct_variance"`
	Alpha, Beta, Kappa float64
}

func (r referenceRule) integrator(t *testing.T) gauss.Integrator {
	return reference.Pick(t, r.Type, map[string]gauss.Integrator{
		"taylor":        gauss.Taylor{Order: r.Order, MeanOnly: r.CorrectVariance != nil && !*r.CorrectVariance},
		"unscented":     gauss.Unscented{Alpha: r.Alpha, Beta: r.Beta, Kappa: &r.Kappa},
		"cubature":      gauss.Cubature{},
		"cubature5":     gauss.Cubature{Degree: 5},
		"gauss_hermite": gauss.GaussHermite{Order: r.Order},
	})
}

// applies reports whether the case holds for the Cholesky root.
func (r referenceRule) applies(dim int) bool {
	return r.Type == "taylor" || r.Root == "cholesky" || dim == 1
}

// plain reports whether the rule weighs means and covariances alike, so that the Ψ form is sound.
func (r referenceRule) plain() bool {
	return r.Type != "taylor" && (r.Type != "unscented" || 1-r.Alpha*r.Alpha+r.Beta == 0)
}

func (r referenceRule) tolerance() float64 {
	if r.Type == "unscented" && r.Alpha < 0.5 {
		return 1e-6 // large weights cancel
	}
	return 1e-9
}

func (r referenceRule) String() string {
	return fmt.Sprint(r.Type, r.Order, " α=", r.Alpha, " β=", r.Beta)
}

type referenceInput struct {
	InputMean []float64   `json:"input_mean"`
	InputCov  [][]float64 `json:"input_cov"`
}

func (c referenceInput) normal() gauss.Normal {
	return gauss.Normal{Mean: c.InputMean, Cov: mat.NewSymDense(len(c.InputMean), reference.Flat(c.InputCov))}
}

func (c referenceInput) in(g *autodiff.Graph) gauss.Gaussian {
	return gauss.Gaussian{Mean: g.Row(c.InputMean...), Cov: g.Const(autodiff.FromRows(c.InputCov))}
}

type referenceFunction struct {
	Type       string
	A, Centres [][]float64
	B          []float64
	Q          [][][]float64
	Width      float64
}

func (f referenceFunction) affine() gauss.Map {
	return gauss.Lazy(func(g *autodiff.Graph) gauss.Map {
		return gauss.Affine{A: g.Const(autodiff.FromRows(f.A)).T(), B: g.Row(f.B...)}
	})
}

// build returns the function, and an integrator that is exact for it in any dimension.
func (f referenceFunction) build(t *testing.T) (gauss.Map, gauss.Integrator) {
	switch f.Type {
	case "bump":
		return bumps(f.Centres, 1, []float64{f.Width}), gauss.Exact{}
	case "quadratic":
		return gauss.Sum{f.affine(), gauss.Func(func(x autodiff.Expr) (forms autodiff.Expr) {
			for _, q := range f.Q {
				forms = autodiff.Concat(autodiff.Cols, forms, x.MatMul(x.Graph().Const(autodiff.FromRows(q))).Mul(x).Sum(autodiff.Cols))
			}
			return forms
		})}, gauss.Taylor{Order: 2}
	}
	return gauss.Chain{f.affine(), reference.Pick(t, f.Type, map[string]gauss.Map{
		"affine": gauss.Chain{}, "sin": gauss.Sine{}, "exp": gauss.Func(autodiff.Expr.Exp), "cubic": gauss.Func(cubic),
	})}, gauss.Exact{Fallback: pairwise{}}
}

// bumps returns the map to a squared-exponential kernel's value at each centre.
func bumps(centers [][]float64, variance float64, lengthscales []float64) gauss.Map {
	return gauss.Lazy(func(g *autodiff.Graph) gauss.Map {
		n := len(centers)
		return gauss.Expansion{
			Centers: g.Const(autodiff.FromRows(centers)), Weights: g.Eye(n).Unstack(),
			Lengthscales: g.Row(lengthscales...).Broadcast(autodiff.Shape{Batch: n, Rows: 1, Cols: len(centers[0])}),
			LogVariance:  g.Fill(autodiff.Shape{Batch: n, Rows: 1, Cols: 1}, math.Log(variance)),
		}
	})
}

// pairwise integrates an elementwise function by high-order Gauss-Hermite, on one or two coordinates at a time.
type pairwise struct{}

func (pairwise) Integrate(f gauss.Map, x gauss.Gaussian) (y gauss.Moments) {
	on := func(coordinates ...int) gauss.Moments {
		return gauss.GaussHermite{Order: 60}.Integrate(f, gauss.Select(coordinates).Moments(x, nil).Gaussian)
	}
	var means, slopes, covs []autodiff.Expr
	for i := range x.Dim() {
		means, slopes = append(means, on(i).Mean), append(slopes, on(i).Slope)
		for j := range x.Dim() {
			covs = append(covs, on(i, j).Cov.Flat().Col(1))
		}
	}
	y.Mean, y.Slope = autodiff.Concat(autodiff.Cols, means...), autodiff.Concat(autodiff.Cols, slopes...).Diagonal()
	y.Cov = autodiff.Concat(autodiff.Cols, covs...).Reshape(x.Cov.Shape())
	return y
}

func TestReferenceIntegrators(t *testing.T) {
	type result struct {
		Mean     []float64
		Cov      [][]float64
		CrossCov [][]float64 `json:"cross_cov"`
	}
	type integratorCase struct {
		referenceInput
		Function referenceFunction
		Exact    result
		Rules    []struct {
			Rule referenceRule
			Peer result
		}
	}
	reference.Each(t, "gaussian/integrators.json", func(t *testing.T, c integratorCase) {
		f, exact := c.Function.build(t)
		compare := func(name string, in gauss.Integrator, want result, tolerance float64) {
			got := noError(autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
				y := in.Integrate(f, c.in(g))
				return []autodiff.Expr{y.Mean, y.Cov, c.in(g).Cov.MatMul(y.Slope)}
			}))(t)
			reference.Near(t, name+": mean", got[0].Data, want.Mean, tolerance)
			if hasNegativeVariance(want.Cov) {
				if !math.IsNaN(got[1].Data[0]) {
					t.Errorf("%s: a negative variance passed in silence: %v", name, got[1].Data)
				}
			} else {
				reference.Near(t, name+": covariance", got[1].Data, reference.Flat(want.Cov), tolerance)
			}
			reference.Near(t, name+": cross-covariance", got[2].Data, reference.Flat(want.CrossCov), tolerance)
		}
		dim := len(c.InputMean)
		for _, r := range c.Rules {
			if r.Rule.applies(dim) || c.Function.Type == "affine" {
				compare(r.Rule.String(), r.Rule.integrator(t), r.Peer, r.Rule.tolerance())
			}
		}
		compare("exact", exact, c.Exact, 1e-9)
	})
}

// hasNegativeVariance reports whether a rule has failed clearly, so that its result must be refused.
func hasNegativeVariance(cov [][]float64) bool {
	for i := range cov {
		if cov[i][i] < -1e-9 {
			return true
		}
	}
	return false
}
