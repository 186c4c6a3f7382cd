package gpmodel

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Data holds one observation in each row of X and Y. The names are optional, and serve messages.
type Data struct {
	X, Y                    mat.Matrix
	InputNames, OutputNames []string
}

func (d Data) check() error {
	if isEmpty(d.X) || isEmpty(d.Y) {
		return errors.New("gpmodel: there are no data")
	}
	n, _ := d.X.Dims()
	if targets, _ := d.Y.Dims(); n == 0 || targets != n {
		return fmt.Errorf("gpmodel: there are %d rows of inputs and %d of targets", n, targets)
	}
	return errors.Join(checkFinite(d.X, d.inputName), checkFinite(d.Y, d.outputName))
}

func isEmpty(m mat.Matrix) bool {
	dense, ok := m.(*mat.Dense)
	return m == nil || ok && (dense == nil || dense.IsEmpty())
}

// checkPoints fails unless there are points to predict at, all finite.
func checkPoints(x mat.Matrix) error {
	if isEmpty(x) {
		return errors.New("gpmodel: there are no points to predict at")
	}
	return checkFinite(x, Data{}.inputName)
}

func checkFinite(m mat.Matrix, name func(int) string) error {
	rows, cols := m.Dims()
	for i := range rows {
		for j := range cols {
			if x := m.At(i, j); math.IsNaN(x - x) {
				return fmt.Errorf("gpmodel: %s is %v in row %d", name(j), x, i)
			}
		}
	}
	return nil
}

func (d Data) inputName(j int) string  { return columnName(d.InputNames, "input", j) }
func (d Data) outputName(j int) string { return columnName(d.OutputNames, "output", j) }

func columnName(names []string, kind string, j int) string {
	if j < len(names) {
		return fmt.Sprintf("%s %q", kind, names[j])
	}
	return fmt.Sprintf("%s %d", kind, j)
}

// Spreads returns the mean and the standard deviation of each column, and the positions of those that are constant.
// A constant column has its size, or 1 if that is zero, in place of a spread, so that one can always divide by it.
func Spreads(m mat.Matrix) (means, spreads []float64, constant []int) {
	_, cols := m.Dims()
	for j := range cols {
		mean, spread := stat.PopMeanStdDev(mat.Col(nil, j, m), nil)
		if !(spread > 1e-12*math.Abs(mean)) {
			spread, constant = sizeOrOne(math.Abs(mean)), append(constant, j)
		}
		means, spreads = append(means, mean), append(spreads, spread)
	}
	return means, spreads, constant
}

func rootMeanSquare(xs []float64) float64 { return floats.Norm(xs, 2) / math.Sqrt(float64(len(xs))) }

func sizeOrOne(size float64) float64 {
	if size == 0 {
		return 1
	}
	return size
}
