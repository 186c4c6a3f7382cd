package ekf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
)

// Record is a pass of a filter over some data, with an entry for each step.
type Record struct {
	// Predicted holds the estimates before each measurement, and Filtered those after it.
	Predicted, Filtered []Estimate
	LogLikelihood       float64

	inputs [][]float64
}

// maxRecord bounds the numbers in the covariances that a pass keeps, at 1 GiB.
const maxRecord = 1 << 27

// checkRecord refuses a pass that would keep two covariances for too many steps.
func checkRecord(size, steps int) error {
	if most := maxRecord / (2 * autodiff.PackedIndex(size, 0)); steps > most {
		return fmt.Errorf("ekf: a record of %d steps of %d states would pass 1 GiB; use at most %d steps at a time", steps, size, most)
	}
	return nil
}

// countSteps returns the number of rows in the data. The inputs are nil for a model that has none.
func countSteps(inputs, measured mat.Matrix) (int, error) {
	if measured == nil {
		return 0, errors.New("ekf: there are no measurements")
	}
	steps, _ := measured.Dims()
	if rows, _ := cmp.Or(inputs, measured).Dims(); rows != steps || steps == 0 {
		return 0, fmt.Errorf("ekf: there are %d rows of inputs and %d of measurements", rows, steps)
	}
	return steps, nil
}

// Run updates the filter with each row of the data, and keeps every estimate, up to 1 GiB of them.
// The inputs are nil for a model that has none.
func (f *Filter) Run(inputs, measured mat.Matrix) (*Record, error) {
	steps, err := countSteps(inputs, measured)
	if err := cmp.Or(err, checkRecord(f.now.mean.Cols, steps)); err != nil {
		return nil, err
	}
	r := &Record{inputs: make([][]float64, steps)}
	for k := range steps {
		if inputs != nil {
			r.inputs[k] = mat.Row(nil, k, inputs)
		}
		r.Predicted = append(r.Predicted, f.Estimate())
		innovation, err := f.Correct(r.inputs[k], mat.Row(nil, k, measured))
		if err == nil {
			r.Filtered, r.LogLikelihood = append(r.Filtered, f.Estimate()), r.LogLikelihood+innovation.LogLikelihood
			err = f.Step(r.inputs[k])
		}
		if err != nil {
			f.now.load(r.Predicted[0])
			return nil, fmt.Errorf("row %d: %w", k, err)
		}
	}
	return r, nil
}

// Smooth returns the estimate for each step given all the measurements, in O(N³) time for each.
func (r *Record) Smooth() ([]Estimate, error) {
	if len(r.inputs) == 0 || len(r.Filtered) != len(r.inputs) {
		return nil, errors.New("ekf: only a whole record from Filter.Run can be smoothed")
	}
	f := r.Filtered[0].filter
	later := newVariables(f.now.mean.Cols)
	p, err := f.program(func(s *system, x belief) []expr {
		x = s.smooth(x, later.in(s.graph), f.inputIn(s.graph))
		return []expr{x.mean, x.cov}
	}, later.mean, later.cov)
	if err != nil {
		return nil, err
	}
	smoothed := slices.Clone(r.Filtered)
	for k := len(smoothed) - 2; k >= 0; k-- {
		later.load(smoothed[k+1])
		copy(f.input.Data, r.inputs[k])
		values, err := r.Filtered[k].run(p, "smoothed estimate")
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", k, err)
		}
		smoothed[k].mean, smoothed[k].cov = values[0].Data, values[1].Data
	}
	return smoothed, nil
}

// smooth is one step back of the Rauch-Tung-Striebel smoother. With (z′, P′) the time step's result and G = PAᵀP′⁻¹:
//
//	z ← z + (z_later − z′)Gᵀ    P ← P + G(P_later − P′)Gᵀ
func (s *system) smooth(x, later belief, input expr) belief {
	m := s.motion(x, input)
	next, moved := s.step(x, m), x.cov.Unpack()
	if m.positions != nil {
		moved = moved.Replace(m.rows(s.size), m.slope.MulPacked(x.cov))
	}
	gain := divide(next.cov.Unpack(), moved.Mul(s.kept().T())) // Gᵀ
	return belief{
		mean: x.mean.Add(later.mean.Sub(next.mean).MatMul(gain)),
		cov:  x.cov.Add(later.cov.Sub(next.cov).Unpack().Sandwich(gain).Pack()),
	}
}

// rows returns the positions of the changing rows in a matrix of n columns.
func (m motion) rows(n int) (positions []int) {
	for _, i := range m.positions {
		positions = append(positions, block{from: i * n, to: (i + 1) * n}.positions()...)
	}
	return positions
}
