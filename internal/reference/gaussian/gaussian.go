// Package gaussian builds the product's types from the parts that the cases under testdata/gaussian share.
package gaussian

import (
	"testing"

	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/reference"
)

// Kernel is a stationary kernel, or a sum of them.
type Kernel struct {
	Type         string
	Variance     float64
	Lengthscales []float64
	Terms        []Kernel
}

// Build returns the kernel, and the variables of each of its terms.
func (c Kernel) Build(t testing.TB) (k kernel.Kernel, terms []kernel.SE) {
	t.Helper()
	if c.Type != "sum" {
		se := kernel.NewSE(c.Variance, c.Lengthscales...)
		return reference.Pick(t, c.Type, map[string]kernel.Kernel{
			"se": se, "matern32": kernel.Matern32(se), "matern52": kernel.Matern52(se),
		}), []kernel.SE{se}
	}
	var sum kernel.Sum
	for _, term := range c.Terms {
		k, own := term.Build(t)
		sum, terms = append(sum, k), append(terms, own...)
	}
	return sum, terms
}
