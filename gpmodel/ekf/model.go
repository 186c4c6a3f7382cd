// Package ekf estimates functions, parameters and physical states together from a stream of measurements,
// with an extended Kalman filter.
//
// A [Model] names its components, and gives their dynamics and measurement as graphs:
//
//	y = h(x, u, t) + N(0, R(x, u, t))    x′ = f(x, u, t) + N(0, Q)
//
// [New] compiles it to a [Filter], whose update takes O(N²) time for N states and allocates nothing.
// The same update is differentiable: see [Model.Scan] and [Model.Tune].
//
// Vectors are rows, and data have one step in each row. Where a method takes a component's name, [All] stands
// for the whole state. A Filter and its estimates belong to one goroutine at a time.
package ekf

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Model describes a system. Only Components and Measurement are required.
type Model struct {
	// Components are joined, in order, to make the state. They start independent.
	Components []Component
	// Inputs is the length of the known input u.
	Inputs int
	// Measurement returns the row h, and the noise R as a covariance or as a row of variances. Nil noise is none.
	Measurement func(s State) (mean, noise autodiff.Expr)
	// Dynamics returns the next value of the components that change. Nil means that none does.
	Dynamics func(s State) ByName

	// MeasurementJacobian, if set, stands in for automatic differentiation. It returns ∂h/∂x, with a row for each
	// entry of h, for the components on which h depends.
	MeasurementJacobian func(s State) ByName
	// DynamicsJacobian does the same for each component that Dynamics returns.
	DynamicsJacobian func(s State) map[string]ByName

	// SampleTime is the time between steps. Zero means 1.
	SampleTime float64
	// ForgettingFactor, at least 1, multiplies the covariance at each time step. Zero means 1. What is never
	// observed then grows without bound, which a component's Relaxation avoids.
	ForgettingFactor float64
}

// All stands for the whole state in place of a component's name.
const All = ""

// ByName holds a formula for each of some components.
type ByName map[string]autodiff.Expr

// Component is a named part of the state.
type Component struct {
	Name string
	Kind Kind
}

// Kind is anything with a Gaussian prior: a [Vector], a recursive GP, or a type of your own.
type Kind interface {
	Prior(g *autodiff.Graph) Prior
}

// Prior says how a component starts and drifts. Its formulas may read variables, which can then be tuned.
type Prior struct {
	// Mean is a row μ, and Cov its covariance Σ, which may be singular.
	Mean, Cov autodiff.Expr
	// ProcessNoise is the covariance Q that each time step adds, or nil.
	ProcessNoise autodiff.Expr
	// Relaxation is the share 1 − λ of what is known that each time step gives up, in [0, 1]:
	//
	//	x ← μ + √λ (x − μ)    P ← λP + (1 − λ)Σ
	Relaxation float64
	// Whiten has the filter hold z in place of x = μ + zLᵀ, where LLᵀ = Σ. That keeps a nearly singular Σ
	// from costing accuracy. Σ must then be positive definite.
	Whiten bool
}

// Function is a Kind that stands for an unknown function, such as a recursive GP.
type Function interface {
	Kind
	// Given returns the function for a known value of the component, as the filter holds it.
	Given(held autodiff.Expr) gauss.Map
}

// Vector is the Kind of a parameter or a physical state whose entries start and drift independently.
// Variance and ProcessVariance have an entry for each of Mean, or are nil for zeros.
type Vector struct{ Mean, Variance, ProcessVariance []float64 }

// Prior implements Kind.
func (v Vector) Prior(g *autodiff.Graph) Prior {
	p := Prior{Mean: g.Row(v.Mean...), Cov: g.Eye(len(v.Mean)).Scale(0)}
	if v.Variance != nil {
		p.Cov = g.Row(v.Variance...).Diagonal()
	}
	if v.ProcessVariance != nil {
		p.ProcessNoise = g.Row(v.ProcessVariance...).Diagonal()
	}
	return p
}

// PriorFunc is the Kind given by its Prior method.
type PriorFunc func(g *autodiff.Graph) Prior

// Prior implements Kind.
func (f PriorFunc) Prior(g *autodiff.Graph) Prior { return f(g) }

// State is what a model's functions see: the components, the input and the time.
type State struct {
	system             *system
	held, input, steps autodiff.Expr
}

// Input returns the row u.
func (s State) Input() autodiff.Expr {
	require(s.input != nil, "a function of the model reads the input, and there is none; raise Inputs")
	return s.input
}

// Time returns the number of steps taken, times SampleTime.
func (s State) Time() autodiff.Expr { return s.steps.Scale(s.system.SampleTime) }

// Graph returns the graph in which to build constants and read variables.
func (s State) Graph() *autodiff.Graph { return s.held.Graph() }

// Value returns a component as a row.
func (s State) Value(name string) autodiff.Expr {
	b := s.system.block(name)
	return b.plain(b.of(s.held))
}

// At returns the value of a component that is a [Function] at the rows of x, and the residual variance:
// what stays unknown there even if the component is known. The filter does not add that to the noise by itself.
func (s State) At(name string, x autodiff.Expr) (mean, residual autodiff.Expr) {
	b := s.system.block(name)
	f, ok := b.kind.(Function)
	if !ok {
		autodiff.Failf("ekf: component %q is not a function; read it with Value", name)
	}
	return f.Given(b.of(s.held)).At(x)
}
