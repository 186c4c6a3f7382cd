// Package mechanics learns the equations of motion of a plant that declares which signals are rates of others.
//
// It assumes the form that all machines of rigid bodies have, and nothing of any one of them:
//
//	M(θ) v̇ = ½ ∂(vᵀMv)/∂θ − Ṁv − ∂V/∂θ + f(θ, x, v, u)
//
// The inertia M and the potential V are sums of low harmonics of the angles, and the force f is a quadratic. Each term
// has a weight with a Gaussian prior, so the three are Gaussian processes of finite rank. [Fit] keeps the terms for
// which the data give evidence. Because the form holds everywhere, a few seconds near the bottom tell how a pendulum
// moves at the top. What the form cannot express is left for a kernel GP to learn.
package mechanics

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

// Model maps the signals and the actions to the change of each signal over one time step.
// Its doubt is about the weights, which are w + εR for a standard normal row ε.
type Model struct {
	motion        *motion
	terms         []term
	noise         []float64
	weights, root *autodiff.Variable
}

// Suits reports whether a plant declares a rate, and is small enough for its commonest terms to be fitted.
func Suits(spec envs.Spec) bool {
	l := newLayout(spec)
	paired := slices.ContainsFunc(l.driven, func(i int) bool { return l.position[i] >= 0 })
	return paired && len(l.driven)*(l.one+4) <= MaxTerms
}

// At implements gauss.Map. The variance is to first order in the weights.
func (m *Model) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	g, outputs := x.Graph(), len(m.motion.position)
	weights := g.Var(m.weights).Broadcast(autodiff.Shape{Batch: 1, Rows: x.Rows(), Cols: len(m.terms)})
	mean, slopes := autodiff.RowJacobians(func(w autodiff.Expr) autodiff.Expr { return m.motion.change(x.Repeated(outputs), w) }, weights, outputs)
	return mean, slopes.Stack().MatMul(g.Var(m.root).T()).Square().Sum(autodiff.Cols).Reshape(mean.Shape())
}

// Sensed returns the expected changes from some readings, and the variance of their errors that the sensors' declared
// noise causes: in the reading that they start from, to first order, and in the next.
func (m *Model) Sensed(x autodiff.Expr) (changes, variances autodiff.Expr) {
	g, signals := x.Graph(), len(m.motion.position)
	var noise []float64
	for _, s := range m.motion.spec.Signals {
		noise = append(noise, s.NoiseStd*s.NoiseStd)
	}
	changes, slopes := autodiff.RowJacobians(gauss.MeanOf(m.Expected()), x, signals)
	slopes = slopes.Slice(autodiff.Cols, 0, signals).Add(g.Eye(signals))
	return changes, slopes.Stack().Square().MatMul(g.Row(noise...).T()).Reshape(changes.Shape()).Add(g.Row(noise...))
}

// Expected implements gauss.Sampler.
func (m *Model) Expected() gauss.Map {
	return gauss.Func(func(x autodiff.Expr) autodiff.Expr { return m.motion.change(x, x.Graph().Var(m.weights)) })
}

// Sample implements gauss.Sampler. Each row has weights of its own.
func (m *Model) Sample(d *gauss.Draws, rows int) gauss.Map {
	g := d.Graph()
	weights := d.Normal(1, rows, len(m.terms)).MatMul(g.Var(m.root)).Add(g.Var(m.weights))
	return gauss.Func(func(x autodiff.Expr) autodiff.Expr { return m.motion.change(x, weights) })
}

// Term is one term of the equations. Its weight is in the model's own scale, where the usual size of each signal is 1.
type Term struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
	Std    float64 `json:"std"`
}

// Terms returns the terms that were kept.
func (m *Model) Terms() (terms []Term) {
	for k, t := range m.terms {
		column := m.root.Dense().ColView(k)
		terms = append(terms, Term{t.name, m.weights.Data[k], math.Sqrt(mat.Dot(column, column))})
	}
	return terms
}
