package gpmodel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

// Online is a Model that learns from each observation as it comes.
type Online interface {
	Model
	// Posterior returns all that is known now, with the basis and the hyperparameters of the last Update.
	Posterior() (*Posterior, error)
}

// Recursive is the Kind whose model is [Online]: a [RecursiveFilter] for each output takes in every observation.
// Update fits the hyperparameters and chooses the basis as [Auto] does, and then runs new filters through a bounded
// memory of observations. So its cost does not grow, however long it runs.
type Recursive struct {
	// Basis and Subset are as in Auto.
	Basis, Subset int
	// Memory is the most rows that one Update hands on to the next: its basis points, and then the newest.
	// Zero means DefaultMemory.
	Memory int
	// Forgetting lets the function change between one Update and the next observation. Each Update finds how much
	// it did, by likelihood, and gives up that share of what was known.
	Forgetting bool
}

// Check reports a setting that is out of range.
func (k Recursive) Check() error {
	if err := cmp.Or(Auto{k.Basis, k.Subset}.Check(), checkCount("memory", k.Memory, 1_000_000)); err != nil {
		return err
	}
	if basis, memory := cmp.Or(k.Basis, DefaultBasis), cmp.Or(k.Memory, DefaultMemory); memory < basis {
		return fmt.Errorf("gpmodel: memory is %d, and must be at least the %d of the basis", memory, basis)
	}
	return nil
}

// New implements Kind. The model is an [Online].
func (k Recursive) New(inputNames, outputNames []string, s Settings) Model {
	return &online{kind: k, settings: s, rows: observations{inputNames: inputNames, outputNames: outputNames}}
}

type online struct {
	kind     Recursive
	settings Settings
	rows     observations // oldest first

	// What the last Update found. The prior is nil before the first.
	prior   *GP
	fitted  int      // the number of rows that there were
	basis   []int    // positions among the rows
	changes []change // oldest first
	filters []*RecursiveFilter
}

func (m *online) Observe(x, y []float64) error {
	before := m.rows
	if err := m.rows.Observe(x, y); err != nil {
		return err
	}
	for a, filter := range m.filters {
		if err := filter.Observe(x, y[a]); err != nil {
			m.rows = before // the filters of earlier outputs have taken the row in, so they start again
			return errors.Join(fmt.Errorf("gpmodel: %s: %w", m.rows.data().outputName(a), err), m.replay(context.Background()))
		}
	}
	return nil
}

func (m *online) Update(ctx context.Context) (*Posterior, error) {
	if err := cmp.Or(m.kind.Check(), m.rows.checkAny()); err != nil {
		return nil, err
	}
	next := *m
	next.trim()
	if err := next.refit(ctx); err != nil {
		return nil, err
	}
	if err := next.replay(ctx); err != nil {
		return nil, err
	}
	posterior, err := next.Posterior()
	if err == nil {
		*m = next
	}
	return posterior, err
}

// trim drops the oldest rows that are not basis points, until those of the last Update fit the memory.
func (m *online) trim() {
	d := m.rows.data()
	n, _ := d.X.Dims()
	dropped := m.fitted - min(m.fitted, cmp.Or(m.kind.Memory, DefaultMemory))
	kept := including(m.basis, backward(n), n-dropped)
	m.rows.x, m.rows.y, m.fitted = pick(d.X, kept).Data, pick(d.Y, kept).Data, m.fitted-dropped
	m.changes = slices.Clone(m.changes)
	for i, c := range m.changes {
		m.changes[i].row, _ = slices.BinarySearch(kept, c.row)
	}
}

// refit fits the hyperparameters and the changes, and chooses the basis.
func (m *online) refit(ctx context.Context) (err error) {
	d := m.rows.data()
	n, _ := d.X.Dims()
	order, suspects := shuffled(n), []int(nil)
	if m.kind.Forgetting && m.prior != nil {
		order, suspects = backward(n), suspectedChanges(m.changes, m.fitted, n)
	}
	rows, err := rowsToFit(ctx, d, cmp.Or(m.kind.Subset, DefaultSubset), order, m.prior, m.settings)
	if err != nil {
		return err
	}
	if m.prior, m.changes, err = fitChanges(ctx, d, rows, suspects, m.settings); err != nil {
		return err
	}
	m.fitted = n
	m.basis, err = m.prior.ChooseBasis(ctx, d.X, cmp.Or(m.kind.Basis, DefaultBasis))
	return err
}

// replay makes new filters, and runs them through the rows.
func (m *online) replay(ctx context.Context) error {
	d := m.rows.data()
	basis := pick(d.X, m.basis)
	m.filters = make([]*RecursiveFilter, len(m.prior.Outputs))
	return eachOutput(len(m.filters), func(a int) (err error) {
		if m.filters[a], err = m.prior.newFilter(a, basis); err != nil {
			return fmt.Errorf("gpmodel: %s: %w", d.outputName(a), err)
		}
		for i, y := range mat.Col(nil, a, d.Y) {
			for _, c := range m.changes {
				if c.row == i && err == nil {
					err = m.filters[a].fade(c.sizes[a])
				}
			}
			if err = cmp.Or(err, ctx.Err(), m.filters[a].Observe(m.rows.x[i*basis.Cols:(i+1)*basis.Cols], y)); err != nil {
				return fmt.Errorf("gpmodel: %s: %w", d.outputName(a), err)
			}
		}
		return nil
	})
}

// newFilter returns the filter of output a, with the jitter of [FITC], whose posterior it then shares.
func (p *GP) newFilter(a int, basis autodiff.Value) (*RecursiveFilter, error) {
	o := p.Outputs[a]
	jitter, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr { return []autodiff.Expr{o.jitter(g.Const(basis))} })
	if err != nil {
		return nil, err
	}
	mean := gauss.Func(func(x autodiff.Expr) autodiff.Expr {
		all, _ := p.Mean.At(x)
		return all.Col(a)
	})
	return NewRecursiveFilter(RecursiveGP{Kernel: o.Kernel, Mean: mean, Basis: basis, Jitter: jitter[0].Data[0]}, o.NoiseVariance())
}

func (m *online) Posterior() (*Posterior, error) {
	if m.prior == nil {
		return nil, errors.New("gpmodel: a recursive model has no hyperparameters until its first Update")
	}
	posterior := NewPosterior(m.prior, pick(m.rows.data().X, m.basis))
	return posterior, eachOutput(len(m.filters), func(a int) error {
		one, err := m.filters[a].Posterior()
		if err == nil {
			posterior.set(a, one.Weights.Value, one.Root.Value)
		}
		return err
	})
}
