package autodiff

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"
)

// Shape describes Batch matrices of Rows×Cols entries.
type Shape struct{ Batch, Rows, Cols int }

// Axis names one direction of a Shape.
type Axis int

// The axes, from the slowest in memory to the fastest.
const (
	Batch Axis = iota
	Rows
	Cols
)

var scalar = Shape{1, 1, 1}

// Size returns the number of entries.
func (s Shape) Size() int { return s.Batch * s.Rows * s.Cols }

func (s Shape) String() string {
	if s.Batch == 1 {
		return fmt.Sprintf("%d×%d", s.Rows, s.Cols)
	}
	return fmt.Sprintf("%d×%d×%d", s.Batch, s.Rows, s.Cols)
}

func (s Shape) dims() []int { return []int{s.Batch, s.Rows, s.Cols} }

func shapeOf(dims []int) Shape { return Shape{dims[0], dims[1], dims[2]} }

func (s Shape) length(axis Axis) int { return s.dims()[axis] }

// with returns s with the given length along an axis.
func (s Shape) with(axis Axis, length int) Shape {
	require(axis >= Batch && axis <= Cols, "there is no axis %d; use Batch, Rows or Cols", axis)
	dims := s.dims()
	dims[axis] = length
	return shapeOf(dims)
}

// around returns the number of entries outside an axis, along it, and inside it.
func (s Shape) around(axis Axis) (outer, length, inner int) {
	switch axis {
	case Batch:
		return 1, s.Batch, s.Rows * s.Cols
	case Rows:
		return s.Batch, s.Rows, s.Cols
	}
	return s.Batch * s.Rows, s.Cols, 1
}

// Value holds numbers in a shape.
type Value struct {
	Shape
	Data []float64
}

// Zeros returns a rows×cols matrix of zeros.
func Zeros(rows, cols int) Value { return zeros(Shape{1, rows, cols}) }

func zeros(s Shape) Value { return Value{s, make([]float64, s.Size())} }

// Row returns a copy of the entries as a row vector.
func Row(entries ...float64) Value { return Value{Shape{1, 1, len(entries)}, slices.Clone(entries)} }

// FromRows returns the matrix with the given rows.
func FromRows(rows [][]float64) Value {
	if len(rows) == 0 {
		return Zeros(0, 0)
	}
	for i, row := range rows {
		require(len(row) == len(rows[0]), "row %d has %d entries, but row 0 has %d", i, len(row), len(rows[0]))
	}
	return Value{Shape{1, len(rows), len(rows[0])}, slices.Concat(rows...)}
}

// FromMatrix returns a copy of a gonum matrix.
func FromMatrix(m mat.Matrix) Value {
	v := Zeros(m.Dims())
	if v.Size() > 0 {
		v.Dense().Copy(m)
	}
	return v
}

// Dense returns the matrices of the batch one above the other, sharing v's numbers.
func (v Value) Dense() *mat.Dense { return mat.NewDense(v.Batch*v.Rows, v.Cols, v.Data) }

// Tensor returns a tensor that shares v's numbers.
func (v Value) Tensor() *tensor.Dense {
	return tensor.New(tensor.WithShape(v.dims()...), tensor.WithBacking(v.Data))
}

// Variable is a named input of graphs: a parameter, a datum or a random draw.
// A Program reads Data afresh on every run, so change its entries and never the slice.
type Variable struct {
	Name string
	Value
	// Slow marks data that seldom change, such as a model's weights. What depends only on them and on
	// constants is computed by Compile and [Program.Refresh], and not on every run.
	Slow bool
}

// NewVariable returns a variable that holds v.
func NewVariable(name string, v Value) *Variable { return &Variable{Name: name, Value: v} }
