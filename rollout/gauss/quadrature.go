package gauss

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/gopilco/pilco/autodiff"
)

// add appends a node of the given weight, at the origin, and returns its coordinates.
func (t *Table) add(dim int, weight float64) []float64 {
	t.Weights, t.Nodes.Data = append(t.Weights, weight), append(t.Nodes.Data, make([]float64, dim)...)
	t.Nodes.Shape = autodiff.Shape{Batch: 1, Rows: len(t.Weights), Cols: dim}
	return t.Nodes.Data[len(t.Nodes.Data)-dim:]
}

// addAxes appends the nodes ±radius·eᵢ.
func (t *Table) addAxes(dim int, radius, weight float64) {
	for i := range dim {
		t.add(dim, weight)[i] = radius
		t.add(dim, weight)[i] = -radius
	}
}

// Unscented is the unscented transform (Julier and Uhlmann). Its 2d + 1 points are the mean and ±√s along each axis,
// with s = α²(d + κ). It is exact to degree 3. The zero value has no negative weights, and for d ≤ 3
// it also matches the fourth moment along each axis.
type Unscented struct {
	// Alpha is 1 if it is left at 0. A tiny α, such as the customary 0.001, sees only derivatives at the mean.
	Alpha float64
	// Beta adds to the weight of the middle point in covariances.
	Beta float64
	// Kappa is max(3 − d, 0) if nil.
	Kappa *float64
}

// Integrate implements Integrator.
func (u Unscented) Integrate(f Map, x Gaussian) Moments { return weigh(u, f, x).Moments }

// Table implements PointRule.
func (u Unscented) Table(dim int) (t Table) {
	d, alpha := float64(dim), cmp.Or(u.Alpha, 1)
	requirePoints("the unscented rule", 2*d+1, dim)
	kappa := *cmp.Or(u.Kappa, new(max(3-d, 0)))
	s := alpha * alpha * (d + kappa)
	if !(s > 0) || math.IsNaN(0*s*u.Beta) {
		autodiff.Failf("gauss: the unscented rule needs finite settings with α²(d + κ) > 0, and has α = %v, β = %v, κ = %v and d = %d",
			alpha, u.Beta, kappa, dim)
	}
	t.add(dim, 1-d/s)
	t.addAxes(dim, math.Sqrt(s), 0.5/s)
	t.CovWeights = append([]float64{t.Weights[0] + (1 - alpha*alpha) + u.Beta}, t.Weights[1:]...)
	return t
}

// Cubature is a symmetric rule that is exact for polynomials up to a degree.
type Cubature struct {
	// Degree is 3, with 2d points, or 5, with 2d² + 1 points and some negative weights if d > 4. Zero means 3.
	Degree int
}

// Integrate implements Integrator.
func (c Cubature) Integrate(f Map, x Gaussian) Moments { return weigh(c, f, x).Moments }

// Table implements PointRule.
func (c Cubature) Table(dim int) (t Table) {
	switch d := float64(dim); c.Degree {
	case 0, 3:
		requirePoints("cubature of degree 3", 2*d, dim)
		t.addAxes(dim, math.Sqrt(d), 0.5/d)
	case 5:
		requirePoints("cubature of degree 5", 2*d*d+1, dim)
		s := d + 2
		t.add(dim, 2/s)
		t.addAxes(dim, math.Sqrt(s), (4-d)/(2*s*s))
		r := math.Sqrt(s / 2)
		for i := range dim {
			for j := range i {
				for _, corner := range [][2]float64{{r, r}, {r, -r}, {-r, r}, {-r, -r}} {
					node := t.add(dim, 1/(s*s))
					node[i], node[j] = corner[0], corner[1]
				}
			}
		}
	default:
		autodiff.Failf("gauss: the degree of cubature is %d, and must be 3 or 5", c.Degree)
	}
	return t
}

// MaxOrder is the highest order of a [GaussHermite] rule.
const MaxOrder = 200

// GaussHermite is the product of p-point rules along every axis. It has pᵈ points, and is exact to degree 2p − 1.
type GaussHermite struct {
	// Order is p, at least 2. Zero means 20.
	Order int
}

// Integrate implements Integrator.
func (h GaussHermite) Integrate(f Map, x Gaussian) Moments { return weigh(h, f, x).Moments }

// Table implements PointRule.
func (h GaussHermite) Table(dim int) (t Table) {
	p := cmp.Or(h.Order, 20)
	if p < 2 || p > MaxOrder {
		autodiff.Failf("gauss: the order of Gauss-Hermite is %d, and must be from 2 to %d", p, MaxOrder)
	}
	points := math.Pow(float64(p), float64(dim))
	requirePoints(fmt.Sprint("Gauss-Hermite of order ", p), points, dim)
	nodes, weights := make([]float64, p), make([]float64, p)
	quad.Hermite{}.FixedLocations(nodes, weights, math.Inf(-1), math.Inf(1)) // for the weight function exp(−x²)
	for k := range int(points) {
		node := t.add(dim, 1)
		for i, digits := 0, k; i < dim; i, digits = i+1, digits/p {
			node[i] = math.Sqrt2 * nodes[digits%p]
			t.Weights[k] *= weights[digits%p] / math.SqrtPi
		}
	}
	return t
}

// Auto chooses a rule by the number of inputs d. None of its choices has a negative weight.
type Auto struct {
	// Points is the budget. Zero means 1024.
	Points int
}

// Choose returns the highest order of Gauss-Hermite, from 3 to 20, that is within the budget. Failing that it
// returns Monte Carlo if there are 8 points for each input, and otherwise the unscented rule.
func (a Auto) Choose(dim int) PointRule {
	points := cmp.Or(a.Points, 1024)
	for p := 20; p >= 3; p-- {
		if math.Pow(float64(p), float64(dim)) <= float64(points) {
			return GaussHermite{p}
		}
	}
	if points >= 8*dim {
		return MonteCarlo{Samples: points}
	}
	return Unscented{}
}

// Integrate implements Integrator.
func (a Auto) Integrate(f Map, x Gaussian) Moments { return weigh(a, f, x).Moments }

// Table implements PointRule.
func (a Auto) Table(dim int) Table { return a.Choose(dim).Table(dim) }
