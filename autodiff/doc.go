// Package autodiff builds float64 formulas as Gorgonia expression graphs, has Gorgonia differentiate them,
// and compiles them to programs that run without allocating.
//
// # Shapes
//
// Every value is a batch of matrices of one [Shape], stored by rows. A plain matrix is a batch of one, a vector
// is a row, and a scalar is 1×1. A set of points has one point in each row. Elementwise operations stretch any
// axis of length 1, and matrix operations stretch a batch of one.
//
// # Errors
//
// Building a formula panics with an [Error] on misuse, so that a formula reads as a formula. [Compile], [Evaluate],
// [NewObjective] and [Try] turn that panic into an error. Running never fails: a factorisation that does not exist
// gives NaN, and [Program.Trace] names the operation that made it.
//
// # Symmetric arguments
//
// Cholesky, Inverse, LogDet and Solve read the lower triangle of a matrix that must be symmetric. Their gradients
// hold for changes that keep it symmetric.
//
// A Graph or a Program belongs to one goroutine at a time. A Program spreads its large operations over the
// cores, and gives the same bits for any number of them.
package autodiff
