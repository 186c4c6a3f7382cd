package ekf

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/vec"
)

// ErrSingular says that a measurement has no uncertainty left, so that it cannot be weighed against the estimate.
var ErrSingular = errors.New("ekf: the innovation covariance is singular to rounding; give the measurement more noise, or lower any forgetting factor")

// Filter is a running extended Kalman filter. After an error it is as it was.
type Filter struct {
	model           Model
	constants       autodiff.Constants
	now             variables // the estimate, changed in place
	asked           variables // the estimate that a query is about
	input, measured *autodiff.Variable
	updates         [correcting | stepping + 1]*autodiff.Update // by stages, compiled on first use
	queries         map[query]*autodiff.Program
}

// variables hold a belief.
type variables struct{ mean, cov, steps *autodiff.Variable }

func newVariables(size int) variables {
	return variables{newRow("state", size), newRow("covariance", autodiff.PackedIndex(size, 0)), newRow("steps", 1)}
}

func newRow(name string, length int) *autodiff.Variable {
	return autodiff.NewVariable(name, autodiff.Zeros(1, length))
}

func (v variables) in(g *autodiff.Graph) belief {
	return belief{g.Var(v.mean), g.Var(v.cov), g.Var(v.steps)}
}

// New returns a filter at the model's prior. It keeps the values that the model's variables have now:
// after tuning them, make another.
func New(m Model) (*Filter, error) {
	m.Components = slices.Clone(m.Components)
	f := &Filter{model: m, queries: map[query]*autodiff.Program{}}
	if err := autodiff.Try(func() {
		s := m.in(autodiff.NewGraph())
		f.now, f.asked, f.input = newVariables(s.size), newVariables(s.size), newRow("input", m.Inputs)
		f.measured = newRow("measurement", s.forecast(f.now.in(s.graph), f.inputIn(s.graph)).mean.Cols())
	}); err != nil {
		return nil, err
	}
	if err := f.checkPriors(); err != nil {
		return nil, err
	}
	if err := f.Reset(All); err != nil {
		return nil, err
	}
	if err := f.compile(correcting | stepping); err != nil {
		return nil, err
	}
	f.updates[correcting|stepping].Run() // a program's first run allocates its scratch space
	return f, nil
}

func (f *Filter) inputIn(g *autodiff.Graph) expr {
	if f.model.Inputs == 0 {
		return nil
	}
	return g.Var(f.input)
}

// Innovation compares a measurement with its prediction. The filter's next call overwrites its slices.
type Innovation struct {
	Error         []float64 // e = y − h
	Cov           []float64 // S = CPCᵀ + R, by rows
	LogLikelihood float64   // ln N(e; 0, S)
}

// Update corrects with a measurement, and then takes a time step with the same input.
func (f *Filter) Update(input, measured []float64) (Innovation, error) {
	return f.advance(correcting|stepping, input, measured)
}

// Correct takes in a measurement without moving on in time.
func (f *Filter) Correct(input, measured []float64) (Innovation, error) {
	return f.advance(correcting, input, measured)
}

// Step moves on in time without a measurement.
func (f *Filter) Step(input []float64) error {
	_, err := f.advance(stepping, input, nil)
	return err
}

type stages int

const (
	correcting stages = 1 << iota
	stepping
)

// The outputs of an update's program. Those from errorOutput on exist if it corrects.
const (
	finiteOutput = iota // finite if the next estimate is
	errorOutput
	covOutput
	likelihoodOutput
	noiseOutput  // the diagonal of R
	marginOutput // positive unless S is singular
)

func (f *Filter) advance(do stages, input, measured []float64) (in Innovation, err error) {
	if err := fill(f.input, input); err != nil {
		return in, err
	}
	if do&correcting != 0 {
		if err := fill(f.measured, measured); err != nil {
			return in, err
		}
	}
	if err := f.compile(do); err != nil {
		return in, err
	}
	u := f.updates[do]
	u.Run()
	if err := f.inspect(u); err != nil {
		return in, err
	}
	if out := u.Outputs; do&correcting != 0 {
		in = Innovation{out[errorOutput].Data, out[covOutput].Data, out[likelihoodOutput].Data[0]}
	}
	u.Commit()
	return in, nil
}

// inspect returns the reason not to commit an update, if there is one.
func (f *Filter) inspect(u *autodiff.Update) error {
	out := u.Outputs
	if len(out) > errorOutput && finite(vec.Sum(out[covOutput].Data)) {
		if least := slices.Min(out[noiseOutput].Data); least < 0 {
			return fmt.Errorf("ekf: the measurement's noise has the negative variance %v", least)
		}
		if !(slices.Min(out[marginOutput].Data) > 0) {
			return ErrSingular
		}
	}
	if finite(out[finiteOutput].Data[0]) {
		return nil
	}
	cause := u.Trace()
	if cause == nil {
		cause = errors.New("it overflows")
	}
	return fmt.Errorf("ekf: after %d steps the next estimate is not finite: %w", f.Steps(), cause)
}

func (f *Filter) compile(do stages) (err error) {
	if f.updates[do] != nil {
		return nil
	}
	f.updates[do], err = autodiff.CompileUpdate(func(g *autodiff.Graph) ([]expr, []autodiff.Assignment) {
		s, x := f.model.in(g), f.now.in(g)
		before, outputs := x, []expr{nil}
		var watched []expr
		if do&correcting != 0 {
			c := s.correct(x, f.inputIn(g), g.Var(f.measured))
			x, watched = c.belief, append(watched, c.logLikelihood)
			outputs = append(outputs, c.innovation, c.forecast.cov, c.logLikelihood, c.forecast.noise.Diag(), s.margin(before, c.forecast))
		}
		if do&stepping != 0 {
			m := s.motion(x, f.inputIn(g))
			x, watched = s.step(x, m), append(watched, s.growth(before, m))
		}
		outputs[finiteOutput] = autodiff.Total(append(watched, x.mean.Sum())...)
		all := f.constants.Fix(append(outputs, x.mean, x.cov, x.steps), f.now.mean, f.now.cov, f.now.steps, f.input, f.measured)
		next := all[len(outputs):]
		return all[:len(outputs)], []autodiff.Assignment{
			{To: f.now.mean, Value: next[0]}, {To: f.now.cov, Value: next[1]}, {To: f.now.steps, Value: next[2]},
		}
	})
	return err
}

// margin returns how far each pivot of S stands above its rounding error. P comes from the prior by subtraction,
// so that error is in proportion to the prior's variances, or to the present ones if forgetting inflates them.
func (s *system) margin(x belief, f forecast) expr {
	const rounding = 1e-14
	variances := s.joined(func(b block) expr { return b.start().Cov.Diag() })
	if s.ForgettingFactor > 1 {
		variances = variances.Max(x.variances().Scale(10 * resolution / rounding)) // refuse before P stops shrinking
	}
	scale := variances.MatMul(f.slope.Square().T()).Add(f.cov.Diag())
	return f.cov.Cholesky().Diag().Square().Sub(scale.Scale(rounding))
}

// growth returns a bound on the covariance after a time step, or nil if the step multiplies it by nothing above 1.
// It shows an overflow before the covariance is overwritten.
func (s *system) growth(x belief, m motion) expr {
	if m.slope == nil && s.ForgettingFactor == 1 {
		return nil
	}
	bound := x.variances().Sum().Scale(4 * s.ForgettingFactor)
	if m.slope == nil {
		return bound
	}
	return bound.Mul(m.slope.Square().Sum().Shift(1))
}

// fill checks numbers and copies them into a variable.
func fill(v *autodiff.Variable, numbers []float64) error {
	if len(numbers) != len(v.Data) {
		return fmt.Errorf("ekf: the %s has %d entries, and the model needs %d", v.Name, len(numbers), len(v.Data))
	}
	for i, x := range numbers {
		if !finite(x) {
			return fmt.Errorf("ekf: entry %d of the %s is %v", i, v.Name, x)
		}
	}
	copy(v.Data, numbers)
	return nil
}

func finite(x float64) bool { return !math.IsNaN(x - x) }
