package mechanics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// MaxTerms bounds the candidate terms, since a fit takes time with the cube of their number.
// The least likely ranks are left out whole until the rest fit.
const MaxTerms = 800

// term is one unknown weight, and all that it multiplies in the equations of motion.
type term struct {
	name      string
	rank      int     // 0 for what nearly every plant has, and higher for what is rarer
	mean, std float64 // of the weight's prior. A term whose mean is not 0 is never dropped
	parts     []part
}

// part is scale·wave·z[a]·z[b], which adds to one entry of M or of f.
type part struct {
	scale float64
	wave  wave
	a, b  int
	row   int // the signal whose equation it is in
	col   int // the signal whose acceleration it multiplies, or force
}

// force stands in a part for the right-hand side.
const force = -1

// wave is cos(k₀θ₀ + k₁θ₁), or the sine. Its zero value is 1.
type wave struct {
	angles, k [2]int
	sine      bool
}

// slope returns the derivative for one signal, as a factor and a wave.
func (w wave) slope(signal int) (factor float64, _ wave) {
	for n, angle := range w.angles {
		if angle == signal {
			factor += float64(w.k[n])
		}
	}
	if w.sine = !w.sine; w.sine {
		return -factor, w
	}
	return factor, w
}

// harmonics returns the waves in one angle, and those in twice an angle or in the sum or difference of two.
func harmonics(angles []int) (first, second []wave) {
	for n, a := range angles {
		for _, sine := range []bool{false, true} {
			first = append(first, wave{[2]int{a, a}, [2]int{1, 0}, sine})
			second = append(second, wave{[2]int{a, a}, [2]int{2, 0}, sine})
			for _, b := range angles[:n] {
				second = append(second, wave{[2]int{b, a}, [2]int{1, -1}, sine}, wave{[2]int{b, a}, [2]int{1, 1}, sine})
			}
		}
	}
	return first, second
}

// candidates returns the terms that a plant may have.
func (l *layout) candidates() []term {
	terms := slices.Concat(l.lagrangian(), l.forces())
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.rank, b.rank) })
	if len(terms) > MaxTerms {
		cut := terms[MaxTerms].rank
		terms = slices.DeleteFunc(terms, func(t term) bool { return t.rank >= cut })
	}
	return terms
}

// lagrangian returns the terms of L = ½ vᵀM(θ)v − V(θ). With revolute joints, both are sums of low harmonics.
func (l *layout) lagrangian() (terms []term) {
	var angles []int
	for _, v := range l.coupled {
		if q := l.position[v]; l.spec.Signals[q].Angle {
			angles = append(angles, q)
		}
	}
	first, second := harmonics(angles)
	for n, w := range slices.Concat(first, second) {
		rank := min(n/len(first), 1)
		terms = append(terms, l.potential(w, 2*rank))
	}
	for n, i := range l.coupled {
		diagonal := l.inertia(wave{}, i, i, 0)
		if diagonal.mean, diagonal.std = 1, 0.3; n == 0 {
			diagonal.std = 0.01 // the equations can be scaled at will, and this settles it
		}
		terms = append(terms, diagonal)
		for _, j := range l.coupled[:n+1] {
			if j != i {
				terms = append(terms, l.inertia(wave{}, i, j, 1))
			}
			for _, w := range slices.Concat(first, second) {
				// Two bodies are coupled through the angle between their directions of motion.
				if j != i && w.k[0]+w.k[1] < 2 {
					terms = append(terms, l.inertia(w, i, j, 1))
				} else {
					terms = append(terms, l.inertia(w, i, j, 2))
				}
			}
		}
	}
	return terms
}

// potential returns the term V = w(θ), whose force is −∂V/∂θ.
func (l *layout) potential(w wave, rank int) term {
	size := 0.0
	for _, v := range l.coupled {
		if factor, _ := w.slope(l.position[v]); factor != 0 {
			size = max(size, l.pace[v]/l.size[v])
		}
	}
	t := term{name: "potential " + l.describe(w), rank: rank, std: ranks[rank].std}
	for _, v := range l.coupled {
		factor, slope := w.slope(l.position[v])
		t.add(part{-size * factor * l.size[v], slope, l.one, l.one, v, force})
	}
	return t
}

// inertia returns the term Mᵢⱼ = Mⱼᵢ = w(θ), with the forces that it implies: ½ ∂(vᵀMv)/∂θ − Ṁv.
func (l *layout) inertia(w wave, i, j, rank int) term {
	t := term{name: fmt.Sprintf("inertia %s, %s: %s", l.names[j], l.names[i], l.describe(w)), rank: rank, std: ranks[rank].std / 4}
	for _, entry := range slices.Compact([][2]int{{i, j}, {j, i}}) {
		a, b := entry[0], entry[1]
		t.add(part{1, w, l.one, l.one, a, b})
		for _, v := range l.coupled {
			factor, slope := w.slope(l.position[v])
			t.add(part{factor * l.size[v] / 2, slope, min(a, b), max(a, b), v, force})
			t.add(part{-factor * l.size[v], slope, min(v, b), max(v, b), a, force})
		}
	}
	return t
}

// forces returns, for each driven signal, the terms that need not conserve energy: products of at most two of
// the actions, the signals, and the sines and cosines of those that are angles.
func (l *layout) forces() (terms []term) {
	var angles, factors []int
	for i := range l.one + 1 {
		if i < len(l.spec.Signals) && l.spec.Signals[i].Angle {
			angles = append(angles, i)
		} else {
			factors = append(factors, i)
		}
	}
	waves, _ := harmonics(angles)
	for _, row := range l.driven {
		add := func(rank int, w wave, a, b int) {
			name := fmt.Sprintf("force on %s: %s", l.names[row], l.describe(w, a, b))
			terms = append(terms, term{name, rank, 0, ranks[rank].std, []part{{l.pace[row] / l.usual[a] / l.usual[b], w, a, b, row, force}}})
		}
		for n, a := range factors {
			add(0, wave{}, a, l.one)
			for _, w := range waves {
				add(3, w, a, l.one)
			}
			for _, b := range factors[n : len(factors)-1] {
				add(3, wave{}, a, b)
			}
		}
	}
	return terms
}

// ranks holds the priors: the size of a weight, where all is scaled to the data, and the logarithm of the odds against
// the term being there at all.
var ranks = [...]struct{ std, logOdds float64 }{{2, 1}, {2, 2}, {0.3, 6}, {0.2, 7}}

// commonRank is the highest rank of the terms that a fit starts with.
const commonRank = 1

// add adds a part to a term, where it may cancel another.
func (t *term) add(p part) {
	for n, other := range t.parts {
		if other.scale = p.scale; other == p {
			p.scale += t.parts[n].scale
			t.parts = slices.Delete(t.parts, n, n+1)
			break
		}
	}
	if math.Abs(p.scale) > 0 {
		t.parts = append(t.parts, p)
	}
}

// describe writes a product as a formula.
func (l *layout) describe(w wave, factors ...int) string {
	var words []string
	if w != (wave{}) {
		a, b := l.names[w.angles[0]], l.names[w.angles[1]]
		angle := map[[2]int]string{{1, 0}: a, {2, 0}: "2*" + a, {1, 1}: a + " + " + b, {1, -1}: a + " - " + b}[w.k]
		words = append(words, map[bool]string{false: "cos(", true: "sin("}[w.sine]+angle+")")
	}
	for _, i := range factors {
		if i != l.one {
			words = append(words, l.names[i])
		}
	}
	return cmp.Or(strings.Join(words, "*"), "1")
}
