package mechanics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/vec"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Fit returns the equations that best predict some steps. Each row of inputs holds the signals and the actions,
// and the same row of changes what each signal gained in the time step that followed.
//
// It starts with all the common terms. Then it fits their weights and chooses the terms, in turn, until they stay.
func Fit(ctx context.Context, spec envs.Spec, inputs, changes mat.Matrix) (*Model, error) {
	const rounds = 6
	l := newLayout(spec)
	if err := l.check(inputs, changes); err != nil {
		return nil, err
	}
	l.scaleTo(inputs, changes)
	f := &fit{layout: l}
	f.setData(inputs, changes)
	for _, i := range l.driven {
		f.noise = append(f.noise, f.usualChange(i))
	}
	all, err := f.problem(l.candidates())
	if err != nil {
		return nil, err
	}
	weights, kept := make([]float64, len(all.terms)), make([]bool, len(all.terms))
	for k, t := range all.terms {
		weights[k], kept[k] = t.mean, t.rank <= commonRank
	}
	var sound *Model
	for round := 1; ; round++ {
		model, err := f.settle(ctx, only(kept, all.terms), only(kept, weights))
		if err != nil {
			return nil, err
		}
		if sound == nil || !model.farWorseThan(sound) {
			sound = model
		}
		if round == rounds {
			return sound, nil
		}
		for k, fitted := 0, model.weights.Data; k < len(weights); k++ {
			if kept[k] {
				weights[k], fitted = fitted[0], fitted[1:]
			}
		}
		before := slices.Clone(kept)
		if weights = all.choose(all.at(weights), kept); slices.Equal(kept, before) {
			return sound, nil
		}
	}
}

// farWorseThan reports whether some signal's errors are over ten times those of another model. Terms are chosen on
// a linearisation, to which both terms of a fast lag look needless, since only their ratio shows.
func (m *Model) farWorseThan(other *Model) bool {
	return !slices.EqualFunc(m.noise, other.noise, func(own, others float64) bool { return own <= 10*others })
}

func only[T any](kept []bool, all []T) (some []T) {
	for k, x := range all {
		if kept[k] {
			some = append(some, x)
		}
	}
	return some
}

func (l *layout) check(inputs, changes mat.Matrix) error {
	if err := l.spec.Validate(); err != nil {
		return fmt.Errorf("mechanics: %w", err)
	}
	if !Suits(l.spec) {
		return errors.New("mechanics: the plant declares no rate, or has too many signals")
	}
	if inputs == nil || changes == nil {
		return errors.New("mechanics: there are no data")
	}
	rows, cols := inputs.Dims()
	if targets, outputs := changes.Dims(); rows == 0 || targets != rows || cols != l.one || outputs != len(l.position) {
		return fmt.Errorf("mechanics: the inputs are %d×%d and the changes %d×%d; they need the same rows, and %d and %d columns",
			rows, cols, targets, outputs, l.one, len(l.position))
	}
	if sum := mat.Sum(inputs) + mat.Sum(changes); math.IsNaN(sum - sum) {
		return errors.New("mechanics: the data are not all finite")
	}
	return nil
}

// fit holds the data, and the scales of their errors.
type fit struct {
	*layout
	inputs, changes mat.Matrix
	noise           []float64 // of each driven signal, at rest
	haste           []float64 // the factor on that in each step, since inertial forces grow with the square of the speed
	work            vec.Work
}

func (f *fit) setData(inputs, changes mat.Matrix) {
	f.inputs, f.changes, f.haste = inputs, changes, f.turns(changes)
	for t, turn := range f.haste {
		f.haste[t] = 1 + (turn/longestTurn)*(turn/longestTurn)
	}
}

func (f *fit) usualChange(signal int) float64 {
	return f.pace[signal] * f.size[signal] * f.spec.TimeStep
}

// settle moves some terms' weights, and the noise, to the most probable by Gauss-Newton steps.
// The inverse of the last Hessian is the weights' covariance (Laplace's approximation).
func (f *fit) settle(ctx context.Context, terms []term, weights []float64) (*Model, error) {
	const iterations, halvings = 40, 6
	p, err := f.problem(terms)
	if err != nil {
		return nil, err
	}
	n, at := len(terms), p.at(weights)
	step, root, cov := make([]float64, n), autodiff.Zeros(n, n), make([]float64, n*n)
	for range iterations {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		hessian, descent := p.normal(at)
		f.work.Cholesky(root.Data, hessian, n, false)
		f.work.InvertCholesky(cov, root.Data, n)
		f.work.MatMul(step, cov, descent, n, n, 1, false, false)
		if sum := floats.Sum(step); math.IsNaN(sum - sum) {
			return nil, errors.New("mechanics: the equations have no finite slopes at the data")
		}
		before := p.loss(at)
		for k := range halvings {
			if next := p.at(floats.AddScaledTo(make([]float64, n), at.weights, math.Ldexp(1, -k), step)); p.loss(next) < before {
				at = next
				break
			}
		}
		if gain := before - p.loss(at); p.renoise(at, cov) < 0.03 && gain < 0.2 {
			break
		}
	}
	f.work.Cholesky(root.Data, cov, n, true)
	return &Model{
		p.motion, terms, slices.Clone(f.noise),
		autodiff.NewVariable("term_weights", autodiff.Row(at.weights...)), autodiff.NewVariable("term_root", autodiff.FromMatrix(root.Dense().T())),
	}, nil
}
