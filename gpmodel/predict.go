package gpmodel

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/kernel"
)

// Predict returns the mean and the variance of every output at each row of x. For an uncertain input, see
// [gauss.Normal.Through]. To predict many times, compile a [Predictor] once.
func (p *Posterior) Predict(x mat.Matrix) (mean, variance *mat.Dense, err error) {
	const block = 256 // bounds the memory, however many rows there are
	rows, err := p.checkPoints(x)
	if err != nil {
		return nil, nil, err
	}
	predictor, err := p.Predictor(min(rows, block))
	if err != nil {
		return nil, nil, err
	}
	return predictor.Predict(x)
}

func (p *Posterior) checkPoints(x mat.Matrix) (rows int, err error) {
	if err := checkPoints(x); err != nil {
		return 0, err
	}
	rows, cols := x.Dims()
	if cols != p.Basis.Cols {
		return 0, fmt.Errorf("gpmodel: the model has %d inputs, and the points have %d columns", p.Basis.Cols, cols)
	}
	return rows, nil
}

// Predictor is a posterior compiled for known points. It serves one goroutine at a time.
type Predictor struct {
	posterior      *Posterior
	block          *mat.Dense // the program's input
	program        *autodiff.Program
	mean, variance mat.Dense
}

// Predictor compiles the posterior to work on the given number of points at a time.
func (p *Posterior) Predictor(points int) (*Predictor, error) {
	const most = 1 << 20
	if points < 1 || points > most {
		return nil, fmt.Errorf("gpmodel: a predictor works on 1 to %d points at a time, not %d", most, points)
	}
	x := autodiff.NewVariable("points", autodiff.Zeros(points, p.Basis.Cols))
	program, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		mean, variance := p.At(g.Var(x))
		return []autodiff.Expr{mean, variance}
	})
	if err != nil {
		return nil, err
	}
	return &Predictor{posterior: p, block: x.Dense(), program: program}, nil
}

// Refresh takes in a change to the posterior's variables.
func (p *Predictor) Refresh() { p.program.Refresh() }

// Predict is as [Posterior.Predict], for any number of rows. The next call overwrites its results.
func (p *Predictor) Predict(x mat.Matrix) (mean, variance *mat.Dense, err error) {
	rows, err := p.posterior.checkPoints(x)
	if err != nil {
		return nil, nil, err
	}
	outputs, results := len(p.posterior.Prior.Outputs), []*mat.Dense{&p.mean, &p.variance}
	for _, result := range results {
		result.Reset()
		result.ReuseAs(rows, outputs)
	}
	size, _ := p.block.Dims()
	for from := 0; from < rows; from += size {
		for i := range size {
			mat.Row(p.block.RawRowView(i), min(from+i, rows-1), x)
		}
		p.program.Run()
		for k, result := range results {
			copy(result.RawMatrix().Data[from*outputs:], p.program.Outputs[k].Data)
		}
	}
	if err := p.settle(x); err != nil {
		return nil, nil, err
	}
	return &p.mean, &p.variance, nil
}

// settle sets to zero the variances that are negative by rounding, and reports any other fault in the results.
func (p *Predictor) settle(x mat.Matrix) error {
	outputs, variances := p.posterior.Prior.Outputs, p.variance.RawMatrix().Data
	for k, v := range variances {
		if v >= 0 {
			continue
		}
		row, a := k/len(outputs), k%len(outputs)
		prior, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
			return []autodiff.Expr{kernel.Variance(outputs[a].Kernel, g.Row(mat.Row(nil, row, x)...))}
		})
		if err != nil {
			return err
		}
		if !(v >= -1e-8*prior[0].Data[0]) {
			return fmt.Errorf("gpmodel: the variance of output %d is %v in row %d; check that its kernel is positive definite", a, v, row)
		}
		variances[k] = 0
	}
	return checkFinite(&p.mean, func(a int) string { return fmt.Sprint("the mean of output ", a) })
}
