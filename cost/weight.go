package cost

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// inverseWidths returns diag(1/width).
func inverseWidths(width []float64, n int) (*mat.Dense, *Error) {
	for i, w := range width {
		if !(w > 0) || !isFinite(w) || !isFinite(1/(w*w)) {
			return nil, invalid("width", i, "is %v; give a positive, finite distance, in the formula's units", w)
		}
	}
	if len(width) == 1 {
		width = slices.Repeat(width, n)
	}
	width, err := vector("width", width, n, 1)
	if err != nil {
		return nil, err
	}
	mix := mat.NewDense(n, n, nil)
	for i, w := range width {
		mix.Set(i, i, 1/w)
	}
	return mix, nil
}

// root returns an R with RRᵀ = weight. It works on the matrix scaled to a unit diagonal, so that units do not matter.
func root(weight mat.Symmetric, n int) (*mat.Dense, *Error) {
	if size := weight.SymmetricDim(); size != n {
		return nil, invalid("matrix", whole, "is %d×%d; give a row and a column for each formula, %d in all", size, size, n)
	}
	scale, scaled := make([]float64, n), mat.NewSymDense(n, nil)
	for i := range n {
		scale[i] = math.Sqrt(math.Abs(weight.At(i, i)))
		for j := range i + 1 {
			if w := weight.At(i, j); !isFinite(w) {
				return nil, invalid("matrix", i, "holds %v; give finite numbers", w)
			} else if w != 0 {
				scaled.SetSym(i, j, w/scale[i]/scale[j])
			}
		}
	}
	const rounding = 1e-9
	var eigen mat.EigenSym
	if !isFinite(mat.Sum(scaled)) || !eigen.Factorize(scaled, true) || eigen.Values(nil)[0] < -rounding {
		return nil, invalid("matrix", whole, "has a negative eigenvalue; give a positive semidefinite matrix")
	}
	var r mat.Dense
	eigen.VectorsTo(&r)
	values := eigen.Values(nil)
	r.Apply(func(i, j int, v float64) float64 { return scale[i] * v * math.Sqrt(max(values[j], 0)) }, &r)
	return &r, nil
}
