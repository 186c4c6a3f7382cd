package mechanics

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/internal/vec"
	"gonum.org/v1/gonum/floats"
)

// choose changes which terms are kept, one at a time, while that makes the set more probable under the linearised
// posterior. It drops what it can before it adds anything, and returns the new weights.
func (p *problem) choose(at linearization, kept []bool) (weights []float64) {
	hessian, descent := p.normal(at)
	n := len(kept)
	var t tableau
	for k, row := range slices.Collect(slices.Chunk(hessian, n)) {
		t = append(t, append(row, descent[k]+floats.Dot(row, at.weights)))
	}
	for k := range kept {
		if kept[k] {
			t.sweep(k)
		}
	}
	for range 2 * n {
		drop, add, least, most := -1, -1, 0.0, 0.0
		for k, term := range p.terms {
			switch odds := t.evidence(k, kept[k], term.std) - ranks[term.rank].logOdds; {
			case kept[k] && term.mean == 0 && odds < least && len(only(kept, kept)) > 1: // a model needs one term
				drop, least = k, odds
			case !kept[k] && odds > most:
				add, most = k, odds
			}
		}
		if drop < 0 {
			drop = add
		}
		if drop < 0 {
			break
		}
		t.sweep(drop)
		kept[drop] = !kept[drop]
	}
	weights = make([]float64, n)
	for k := range kept {
		if kept[k] {
			weights[k] = t[k][n]
		}
	}
	return weights
}

// tableau holds the rows of the normal equations (H | b), solved for the kept terms. A kept term's row has its
// variance on the diagonal, and ends in its weight. Any other's has the precision that it would have if it were added,
// and ends in that times its weight.
type tableau [][]float64

// sweep adds term k to those solved for, or takes it out again (Goodnight's sweep operator).
func (t tableau) sweep(k int) {
	pivot := t[k][k]
	t[k][k] = 1
	floats.Scale(1/pivot, t[k])
	for i, row := range t {
		if factor := row[k]; i != k {
			row[k] = 0
			vec.AddScaled(row, t[k], -factor)
		}
	}
}

// evidence returns the logarithm of the Bayes factor for term k: the prior density of a zero weight over the posterior's.
func (t tableau) evidence(k int, kept bool, priorStd float64) float64 {
	diagonal, last := t[k][k], t[k][len(t)]
	variance := diagonal
	if !kept {
		variance = 1 / diagonal
	}
	return (last*last/diagonal + math.Log(variance/(priorStd*priorStd))) / 2
}
