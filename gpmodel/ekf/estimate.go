package ekf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/vec"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Estimate is what a filter believed at one moment. It never changes.
type Estimate struct {
	filter    *Filter
	mean, cov []float64 // as the filter holds them
	steps     float64
}

// Estimate returns a copy of what the filter believes now.
func (f *Filter) Estimate() Estimate { return f.current().clone() }

// current shares the filter's memory.
func (f *Filter) current() Estimate {
	return Estimate{f, f.now.mean.Data, f.now.cov.Data, f.now.steps.Data[0]}
}

func (e Estimate) clone() Estimate {
	return Estimate{e.filter, slices.Clone(e.mean), slices.Clone(e.cov), e.steps}
}

func (v variables) load(e Estimate) {
	copy(v.mean.Data, e.mean)
	copy(v.cov.Data, e.cov)
	v.steps.Data[0] = e.steps
}

// Steps returns the number of time steps taken.
func (f *Filter) Steps() int { return f.current().Steps() }

// State is [Estimate.State] for the present estimate.
func (f *Filter) State(name string) ([]float64, error) { return f.current().State(name) }

// Covariance is [Estimate.Covariance] for the present estimate.
func (f *Filter) Covariance(name string) (*mat.SymDense, error) { return f.current().Covariance(name) }

// Predict is [Estimate.Predict] for the present estimate.
func (f *Filter) Predict(input []float64) (Prediction, error) { return f.current().Predict(input) }

// Steps returns the number of time steps that the filter had taken.
func (e Estimate) Steps() int { return int(e.steps) }

// State returns the mean of a component.
func (e Estimate) State(name string) ([]float64, error) {
	values, err := e.ask(query{"state", name}, func(s *system, x belief) []expr {
		return []expr{s.state(x, nil).Value(name)}
	})
	if err != nil {
		return nil, err
	}
	return values[0].Data, nil
}

// Covariance returns the covariance of a component.
func (e Estimate) Covariance(name string) (*mat.SymDense, error) {
	values, err := e.ask(query{"covariance", name}, func(s *system, x belief) []expr {
		b := s.block(name)
		return []expr{bothSides(b.color, b.marginal(x).Cov)}
	})
	if err != nil {
		return nil, err
	}
	return symmetric(values[0]), nil
}

// Held returns the mean and the covariance of a component as the filter holds it: whitened, if its prior says so.
func (e Estimate) Held(name string) (mean []float64, cov *mat.SymDense, err error) {
	values, err := e.ask(query{"held", name}, func(s *system, x belief) []expr {
		z := s.block(name).marginal(x)
		return []expr{z.Mean, z.Cov}
	})
	if err != nil {
		return nil, nil, err
	}
	return values[0].Data, symmetric(values[1]), nil
}

// Kind returns the Kind of a component, with which to interpret what [Estimate.Held] returns.
// It fails if the model's variables have changed since [New], as the two then no longer belong together.
func (e Estimate) Kind(name string) (kind Kind, err error) {
	if e.filter == nil {
		return nil, errNoFilter
	}
	if changed := e.filter.constants.Changed(); changed != nil {
		return nil, fmt.Errorf("ekf: %s changed after the filter was made; make another filter", strings.Join(changed, ", "))
	}
	err = autodiff.Try(func() { kind = e.filter.model.in(autodiff.NewGraph()).block(name).kind })
	return kind, err
}

// Prediction is the distribution of a measurement, its noise included.
type Prediction struct {
	Mean     []float64     // h
	Cov      *mat.SymDense // S = CPCᵀ + R
	Jacobian *mat.Dense    // C = ∂h/∂x
	Gain     *mat.Dense    // K = PCᵀS⁻¹, by which a correction would move the state
}

// Predict returns what would be measured at an input, with no time step.
func (e Estimate) Predict(input []float64) (Prediction, error) {
	if e.filter == nil {
		return Prediction{}, errNoFilter
	}
	if err := fill(e.filter.input, input); err != nil {
		return Prediction{}, err
	}
	values, err := e.ask(query{what: "prediction"}, func(s *system, x belief) []expr {
		f, all := s.forecast(x, e.filter.inputIn(s.graph)), s.block(All)
		return []expr{f.mean, f.cov, all.root.SolveLowerT(f.slope.T()).T(), all.color(divide(f.cov, f.cross).T())}
	})
	if err != nil {
		return Prediction{}, err
	}
	return Prediction{values[0].Data, symmetric(values[1]), values[2].Dense(), values[3].Dense()}, nil
}

// divide returns cov⁻¹b, leaving out the directions in which the covariance is singular.
func divide(cov, b expr) expr { return cov.Root().SolveLowerT(cov.Root().SolveLower(b)) }

func (b block) marginal(x belief) gauss.Gaussian {
	return gauss.Gaussian{Mean: b.of(x.mean), Cov: b.of(x.cov.Unpack().Slice(autodiff.Rows, b.from, b.to))}
}

func symmetric(v autodiff.Value) *mat.SymDense { return mat.NewSymDense(v.Rows, v.Data) }

// query names a formula of an estimate, so that it is compiled once.
type query struct{ what, component string }

var errNoFilter = errors.New("ekf: the estimate is empty; take one from a Filter")

// ask returns copies of the values of some formulas of the estimate.
func (e Estimate) ask(q query, formulas func(s *system, x belief) []expr) (values []autodiff.Value, err error) {
	f := e.filter
	if f == nil {
		return nil, errNoFilter
	}
	if f.queries[q] == nil {
		if f.queries[q], err = f.program(formulas); err != nil {
			return nil, err
		}
	}
	return e.run(f.queries[q], q.what)
}

// program compiles formulas of an estimate, the input and some more variables.
func (f *Filter) program(formulas func(s *system, x belief) []expr, more ...*autodiff.Variable) (*autodiff.Program, error) {
	return autodiff.Compile(func(g *autodiff.Graph) []expr {
		return f.constants.Fix(formulas(f.model.in(g), f.asked.in(g)), append(more, f.asked.mean, f.asked.cov, f.asked.steps, f.input)...)
	})
}

func (e Estimate) run(p *autodiff.Program, what string) (values []autodiff.Value, err error) {
	e.filter.asked.load(e)
	p.Run()
	for _, v := range p.Outputs {
		if !finite(vec.Sum(v.Data)) {
			return nil, errors.Join(fmt.Errorf("ekf: the %s is not finite", what), p.Trace())
		}
		values = append(values, autodiff.Value{Shape: v.Shape, Data: slices.Clone(v.Data)})
	}
	return values, nil
}
