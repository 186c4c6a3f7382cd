package gpmodel

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/vec"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// negligible is the variance, as a share of the noise's, that a basis may leave unexplained at a point.
const negligible = 0.03

// ChooseBasis returns the positions of the rows of x that matter most, best first, and at most budget of them.
// Each is the row where the function is least certain given its values at those before, measured against the noise
// and for the worst output. It stops early once that variance is below 3% of the noise's everywhere.
//
// Rows compete in blocks against the winners so far, so time is linear in their number and memory is bounded.
func (p *GP) ChooseBasis(ctx context.Context, x mat.Matrix, budget int) (chosen []int, err error) {
	if budget < 1 || budget > maxBasis {
		return nil, fmt.Errorf("gpmodel: the budget of basis points is %d, and must be between 1 and %d", budget, maxBasis)
	}
	if err := cmp.Or(Data{X: x, Y: x}.check(), p.checkKernels()); err != nil {
		return nil, err
	}
	n, _ := x.Dims()
	const block = 512
	factors := make([]partialCholesky, len(p.Outputs))
	for from := 0; from < n; from += block {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		pool := chosen
		for i := from; i < min(n, from+block); i++ {
			pool = append(pool, i)
		}
		if chosen, err = p.pivots(pick(x, pool), budget, factors); err != nil {
			return nil, err
		}
		for k, i := range chosen {
			chosen[k] = pool[i]
		}
	}
	return chosen, nil
}

// pivots factorises every output's kernel matrix with the same pivots, and returns them.
func (p *GP) pivots(x autodiff.Value, budget int, factors []partialCholesky) (chosen []int, err error) {
	err = eachOutput(len(factors), func(a int) error {
		values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			o, points := p.Outputs[a], g.Const(x)
			return []autodiff.Expr{o.Kernel.Cov(points, points), o.noise(g), o.jitter(points)}
		})
		if err == nil {
			factors[a].reset(values[0].Dense(), values[1].Data[0], values[2].Data[0])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for len(chosen) < min(budget, x.Rows) {
		next, most := 0, 0.0
		for _, f := range factors {
			// Near ties go to the earlier row and output, so that rounding, and hence the units, do not decide.
			for i, variance := range f.unexplained {
				if variance > most*(1+1e-6)*f.floor {
					next, most = i, variance/f.floor
				}
			}
		}
		if most < negligible && len(chosen) > 0 {
			break
		}
		chosen = append(chosen, next)
		for a := range factors {
			factors[a].eliminate(next)
		}
	}
	return chosen, nil
}

// partialCholesky is the Cholesky factorisation of a matrix K, with jitter on its pivots, one pivot at a time.
type partialCholesky struct {
	k           *mat.Dense
	v           []float64 // a row for each pivot
	unexplained []float64 // diag(K − VᵀV)
	jitter      float64
	floor       float64 // the noise variance and the jitter
}

func (f *partialCholesky) reset(k *mat.Dense, noise, jitter float64) {
	*f = partialCholesky{k, f.v[:0], f.unexplained[:0], jitter, noise + jitter}
	for i := range k.RawMatrix().Rows {
		f.unexplained = append(f.unexplained, k.At(i, i))
	}
}

// eliminate takes i as the next pivot.
func (f *partialCholesky) eliminate(i int) {
	done := len(f.v)
	f.v = append(f.v, f.k.RawRowView(i)...)
	row := f.v[done:]
	for earlier := range slices.Chunk(f.v[:done], len(row)) {
		vec.AddScaled(row, earlier, -earlier[i])
	}
	floats.Scale(1/math.Sqrt(max(f.unexplained[i], 0)+f.jitter), row)
	for j, v := range row {
		f.unexplained[j] -= v * v
	}
	f.unexplained[i] = 0
}

// rowsToFit returns at most size rows for fitting hyperparameters. Half are those that matter most to the last process,
// which cover all that was visited. The rest, which show the noise, are taken in the given order.
// With no last process, a first fit gives one.
func rowsToFit(ctx context.Context, d Data, size int, order []int, last *GP, s Settings) (rows []int, err error) {
	if rows = including(nil, order, size); len(order) <= size {
		return rows, nil
	}
	if last == nil {
		s.Logger = nil
		if last, err = Fit(ctx, d.subset(rows), s); err != nil {
			return nil, err
		}
	}
	covering, err := last.ChooseBasis(ctx, d.X, (size+1)/2)
	return including(covering, order, size), err
}

// including returns, sorted, the given positions and as many of the first others in an order as make up size.
func including(given, order []int, size int) []int {
	rows := slices.Clone(given)
	for _, i := range order {
		if len(rows) < size && !slices.Contains(given, i) {
			rows = append(rows, i)
		}
	}
	slices.Sort(rows)
	return rows
}

// shuffled returns the positions below n in a random order, which is always the same.
func shuffled(n int) []int { return rand.New(rand.NewPCG(0, 0)).Perm(n) }

// backward returns the positions below n, the last first.
func backward(n int) []int {
	order := gauss.Span(0, n)
	slices.Reverse(order)
	return order
}

func (d Data) subset(rows []int) Data {
	d.X, d.Y = pick(d.X, rows).Dense(), pick(d.Y, rows).Dense()
	return d
}

func pick(m mat.Matrix, rows []int) autodiff.Value {
	_, cols := m.Dims()
	picked := autodiff.Zeros(len(rows), cols)
	for k, i := range rows {
		mat.Row(picked.Data[k*cols:(k+1)*cols], i, m)
	}
	return picked
}
