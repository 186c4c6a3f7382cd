package learn

import (
	"math"
	"slices"
)

// novelty tells the steps of a log that move on from those that dwell. A rig's log is mostly rest, and hundreds of
// copies of one step would persuade the model that there is no noise anywhere.
type novelty struct{ lowest, highest, last []float64 }

// leastMove is the share of its range so far by which some input must have moved since the last step that counted.
const leastMove = 0.02

// moved reports whether the step with this input counts.
func (n *novelty) moved(input []float64) (moved bool) {
	if n.last == nil {
		*n = novelty{slices.Clone(input), slices.Clone(input), input}
		return true
	}
	for i, x := range input {
		n.lowest[i], n.highest[i] = min(n.lowest[i], x), max(n.highest[i], x)
		moved = moved || math.Abs(x-n.last[i]) > leastMove*(n.highest[i]-n.lowest[i])
	}
	if moved {
		n.last = input
	}
	return moved
}
