package experiments

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Cost is one term of the cost.
type Cost struct {
	// Kind is the shape of the term.
	Kind string `yaml:"kind"`
	// Of holds the formulas, in signals and actions, that the term reads.
	Of []string `yaml:"of,flow" max:"100" need:"the formulas that the term reads, such as [x, sin(theta)]"`
	// Weight multiplies the term. It is not 0.
	Weight float64 `yaml:"weight"`
	// Target has an entry for each formula. Left out, it is zeros.
	Target []float64 `yaml:"target,omitempty,flow"`
	// Width is the distance that counts as 1: one for all formulas, or one for each. Left out, it is 1.
	Width []float64 `yaml:"width,omitempty,flow"`
	// Matrix is W in the squared distance d² = (x − target) W (x − target)ᵀ, by rows, in place of a width.
	Matrix [][]float64 `yaml:"matrix,omitempty,flow"`
	// Slope has an entry for each formula. Left out, it is ones.
	Slope []float64 `yaml:"slope,omitempty,flow"`
	// Lower is the bound below which the cost rises. Left out, there is none.
	Lower *float64 `yaml:"lower,omitempty"`
	// Upper is the bound above which the cost rises. Left out, there is none.
	Upper *float64 `yaml:"upper,omitempty"`
}

func costKinds() table[Cost, gauss.Map] {
	return table[Cost, gauss.Map]{
		"saturating": {"1 − exp(−d²/2), for the distance d from the target", []string{"target", "width", "matrix"},
			func(c *Cost) (gauss.Map, error) {
				w, err := symmetric(c.Matrix)
				return cost.Saturating{Target: c.Target, Width: c.Width, Weight: w}, err
			}},
		"quadratic": {"d², for the distance d from the target", []string{"target", "width", "matrix"},
			func(c *Cost) (gauss.Map, error) {
				w, err := symmetric(c.Matrix)
				return cost.Quadratic{Target: c.Target, Width: c.Width, Weight: w}, err
			}},
		"linear": {"slope · (x − target)", []string{"target", "slope"},
			func(c *Cost) (gauss.Map, error) { return cost.Linear{Target: c.Target, Slope: c.Slope}, nil }},
		"formula": {"the sum of the formulas themselves", nil, just[Cost, gauss.Map](cost.Linear{})},
		"hinge": {"how far one formula lies outside its bounds", []string{"lower", "upper"},
			func(c *Cost) (gauss.Map, error) {
				return cost.Hinge{Slope: 1, Lower: *cmp.Or(c.Lower, new(math.Inf(-1))), Upper: *cmp.Or(c.Upper, new(math.Inf(1)))}, nil
			}},
	}
}

func (e *Experiment) costTerms() ([]cost.Term, error) {
	terms, kinds := make([]cost.Term, len(e.Cost)), costKinds().with(e.registry.Costs)
	formulas := 0
	for i := range e.Cost {
		c := &e.Cost[i]
		if formulas += len(c.Of); formulas > maxFormulas {
			return nil, faultf(join("cost", i), "the terms have more than the %d formulas allowed in all; use fewer", maxFormulas)
		}
		c.Kind, c.Weight = cmp.Or(c.Kind, "saturating"), cmp.Or(c.Weight, 1)
		shape, err := kinds.build(e.source, join("cost", i), "kind", c.Kind, c)
		if err != nil {
			return nil, err
		}
		terms[i] = cost.Term{Weight: c.Weight, Of: c.Of, Cost: shape}
	}
	return terms, nil
}

func symmetric(rows [][]float64) (mat.Symmetric, error) {
	if rows == nil {
		return nil, nil
	}
	m := mat.NewSymDense(len(rows), nil)
	for i, row := range rows {
		if len(row) != len(rows) {
			return nil, faultf(join("matrix", i), "row %d has %d entries; give %d, to make the matrix square", i+1, len(row), len(rows))
		}
		for j, x := range row[:i+1] {
			if m.SetSym(i, j, x); x != rows[j][i] {
				return nil, faultf(join("matrix", i), "row %d, column %d is %v, and its mirror image %v; make them equal", i+1, j+1, x, rows[j][i])
			}
		}
	}
	return m, nil
}
