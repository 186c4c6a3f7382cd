package gpmodel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"gonum.org/v1/gonum/mat"
)

// Model learns a function from a stream of observations. What it gives depends only on the calls made to it.
type Model interface {
	// Observe takes in one observation. After an error the model is as it was.
	Observe(x, y []float64) error
	// Update refits what is too costly to refit at every observation, and returns the posterior.
	Update(ctx context.Context) (*Posterior, error)
}

// Kind is a way to learn, with its settings.
type Kind interface {
	// New returns a model that has seen nothing.
	New(inputNames, outputNames []string, s Settings) Model
}

// Defaults of the kinds whose cost is bounded.
const (
	DefaultBasis       = 300  // the most basis points in the posterior
	DefaultSubset      = 400  // the most rows to which hyperparameters are fitted
	DefaultEvaluations = 50   // the most gradients that Sparse spends on its basis
	DefaultMemory      = 1000 // the most past rows that Recursive keeps
)

// Auto is the default Kind. It conditions on every observation, through a basis of those that matter
// (see [GP.ChooseBasis]). With few data it predicts as the exact GP does, and with many it stays fast.
type Auto struct {
	// Basis is the most basis points. Zero means DefaultBasis.
	Basis int
	// Subset is the most rows to which hyperparameters are fitted. Zero means DefaultSubset.
	Subset int
}

// Check reports a setting that is out of range.
func (k Auto) Check() error {
	return cmp.Or(checkCount("basis", k.Basis, maxBasis), checkCount("subset", k.Subset, maxBasis))
}

func checkCount(name string, count, most int) error {
	if count < 0 || count > most {
		return fmt.Errorf("gpmodel: %s is %d; give a number from 1 to %d, or 0 for the default", name, count, most)
	}
	return nil
}

// New implements Kind.
func (k Auto) New(inputNames, outputNames []string, s Settings) Model {
	return k.model(inputNames, outputNames, s, k.Check(), func(context.Context, FITC, Data) error { return nil })
}

// model returns the model that hands the chosen basis to refine before it conditions, unless its settings are invalid.
func (k Auto) model(inputNames, outputNames []string, s Settings, invalid error, refine func(context.Context, FITC, Data) error) Model {
	var last *GP
	return &batch{observations{inputNames: inputNames, outputNames: outputNames}, func(ctx context.Context, d Data) (*Posterior, error) {
		if invalid != nil {
			return nil, invalid
		}
		f, err := k.choose(ctx, d, last, s)
		if err != nil {
			return nil, err
		}
		if err := refine(ctx, f, d); err != nil {
			return nil, err
		}
		posterior, err := f.Condition(ctx, d)
		if err == nil {
			last = f.Prior
		}
		return posterior, err
	}}
}

// choose fits the hyperparameters, and then chooses the basis.
func (k Auto) choose(ctx context.Context, d Data, last *GP, s Settings) (f FITC, err error) {
	n, _ := d.X.Dims()
	rows, err := rowsToFit(ctx, d, cmp.Or(k.Subset, DefaultSubset), shuffled(n), last, s)
	if err != nil {
		return f, err
	}
	if f.Prior, err = Fit(ctx, d.subset(rows), s); err != nil {
		return f, err
	}
	rows, err = f.Prior.ChooseBasis(ctx, d.X, cmp.Or(k.Basis, DefaultBasis))
	f.Basis = autodiff.NewVariable("basis", pick(d.X, rows))
	return f, err
}

// Sparse is the Kind that starts as [Auto] does and, when the budget of basis points is used up,
// moves them to where they explain the data best. That pays when the budget is small.
type Sparse struct {
	// Basis and Subset are as in Auto.
	Basis, Subset int
	// Evaluations is the most gradients spent on moving the points. Zero means DefaultEvaluations.
	Evaluations int
}

// Check reports a setting that is out of range.
func (k Sparse) Check() error {
	return cmp.Or(Auto{k.Basis, k.Subset}.Check(), checkCount("evaluations", k.Evaluations, 100_000))
}

// New implements Kind.
func (k Sparse) New(inputNames, outputNames []string, s Settings) Model {
	return Auto{k.Basis, k.Subset}.model(inputNames, outputNames, s, k.Check(), func(ctx context.Context, f FITC, d Data) error {
		n, _ := d.X.Dims()
		if f.Basis.Rows < cmp.Or(k.Basis, DefaultBasis) || f.Basis.Rows == n {
			return nil
		}
		return f.Optimize(ctx, d.subset(including(nil, shuffled(n), maxBasis)), cmp.Or(k.Evaluations, DefaultEvaluations))
	})
}

// Exact is the Kind that fits and conditions on every observation, with no approximation, up to MaxExactRows of them.
type Exact struct{}

// New implements Kind.
func (Exact) New(inputNames, outputNames []string, s Settings) Model {
	return &batch{observations{inputNames: inputNames, outputNames: outputNames}, func(ctx context.Context, d Data) (*Posterior, error) {
		prior, err := Fit(ctx, d, s)
		if err != nil {
			return nil, err
		}
		return prior.Condition(d)
	}}
}

// batch is a Model that keeps every observation, and learns only in Update.
type batch struct {
	observations
	learn func(ctx context.Context, d Data) (*Posterior, error)
}

func (b *batch) Update(ctx context.Context) (*Posterior, error) {
	if err := b.checkAny(); err != nil {
		return nil, err
	}
	return b.learn(ctx, b.data())
}

// observations collects rows.
type observations struct {
	inputNames, outputNames []string
	x, y                    []float64
}

func (o *observations) Observe(x, y []float64) error {
	if len(o.inputNames) == 0 || len(o.outputNames) == 0 {
		return errors.New("gpmodel: a model needs the name of at least one input and one output")
	}
	if len(x) != len(o.inputNames) || len(y) != len(o.outputNames) {
		return fmt.Errorf("gpmodel: got %d inputs and %d outputs, and the model has %d and %d", len(x), len(y), len(o.inputNames), len(o.outputNames))
	}
	if err := o.over(x, y).check(); err != nil {
		return err
	}
	o.x, o.y = append(o.x, x...), append(o.y, y...)
	return nil
}

func (o *observations) checkAny() error {
	if len(o.x) == 0 {
		return errors.New("gpmodel: there are no data")
	}
	return nil
}

func (o *observations) data() Data { return o.over(slices.Clip(o.x), slices.Clip(o.y)) }

func (o *observations) over(x, y []float64) Data {
	n := len(x) / len(o.inputNames)
	return Data{mat.NewDense(n, len(o.inputNames), x), mat.NewDense(n, len(o.outputNames), y), o.inputNames, o.outputNames}
}
