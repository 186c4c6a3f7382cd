package cost

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/formula"
	"github.com/gopilco/pilco/rollout/gauss"
)

// features returns the map from the signals to the formulas of all terms, and the columns that each term reads.
// There is a stage with exact moments and one without. A term's formulas stay together, to keep their covariances.
func features(terms [][]*formula.Formula) (all gauss.Map, columns []gauss.Select) {
	var exact, other []*formula.Formula
	var later []int
	columns = make([]gauss.Select, len(terms))
	for i, formulas := range terms {
		if slices.ContainsFunc(formulas, func(f *formula.Formula) bool { return f.Series() == nil }) {
			later = append(later, i)
			continue
		}
		columns[i] = gauss.Span(len(exact), len(exact)+len(formulas))
		exact = append(exact, formulas...)
	}
	for _, i := range later {
		from := len(exact) + len(other)
		columns[i] = gauss.Span(from, from+len(terms[i]))
		other = append(other, terms[i]...)
	}

	var stages gauss.Apart
	if exact != nil {
		stages = append(stages, sinusoids(exact))
	}
	if other != nil {
		stages = append(stages, gauss.Named{Name: "cost formulas", Map: pointwise(other)})
	}
	return stages, columns
}

func pointwise(formulas []*formula.Formula) gauss.Func {
	return func(x autodiff.Expr) autodiff.Expr {
		columns := make([]autodiff.Expr, len(formulas))
		for i, f := range formulas {
			columns[i] = f.Build(x)
		}
		return autodiff.Concat(autodiff.Cols, columns...)
	}
}

// sinusoids returns formulas that have a series as an affine map of the signals and of the sines that they share.
func sinusoids(formulas []*formula.Formula) gauss.Map {
	var sines sineBasis
	signals := len(formulas[0].Series().Slope)
	weights, constants := mat.NewDense(signals, len(formulas), nil), mat.NewDense(1, len(formulas), nil)
	for j, f := range formulas {
		series := f.Series()
		constants.Set(0, j, series.Constant)
		weights.SetCol(j, append(slices.Clone(series.Slope), make([]float64, len(sines.phases))...))
		add := func(frequency []float64, phase, weight float64) {
			if weight != 0 {
				row := signals + sines.index(frequency, phase)
				weights = weights.Grow(signals+len(sines.phases)-weights.RawMatrix().Rows, 0).(*mat.Dense)
				weights.Set(row, j, weight)
			}
		}
		for _, w := range series.Waves {
			add(w.Frequency, 0, -imag(w.Amplitude))
			add(w.Frequency, math.Pi/2, real(w.Amplitude))
		}
	}
	if sines.phases == nil {
		return affine(weights, constants)
	}
	angles := gauss.Linear(autodiff.FromMatrix(autodiff.FromRows(sines.frequencies).Dense().T()))
	return gauss.Chain{gauss.Append{Map: gauss.Chain{angles, gauss.Sine{Phase: sines.phases}}}, affine(weights, constants)}
}

// sineBasis lists distinct functions sin(frequency·x + phase).
type sineBasis struct {
	frequencies [][]float64
	phases      []float64
}

// index returns the position of a sine, which it adds if it is new.
func (b *sineBasis) index(frequency []float64, phase float64) int {
	for i := range b.phases {
		if b.phases[i] == phase && slices.Equal(b.frequencies[i], frequency) {
			return i
		}
	}
	b.frequencies, b.phases = append(b.frequencies, frequency), append(b.phases, phase)
	return len(b.phases) - 1
}
