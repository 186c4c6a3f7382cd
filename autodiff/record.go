package autodiff

import (
	"math/bits"
	"slices"
)

// toRecord returns what a scan must record at each step for the needed nodes to be known again.
// The rest of them are cheaper to redo than to store.
func toRecord(parameters, needed []Expr) []Expr {
	order := sorted(needed, parameters)
	varies, light := setOf(parameters), map[Expr]bool{}
	for _, x := range order {
		varies[x] = slices.ContainsFunc(x.args, func(arg Expr) bool { return varies[arg] })
		light[x] = x.isLarge() && x.isQuick() &&
			!slices.ContainsFunc(x.args, func(arg Expr) bool { return varies[arg] && arg.isLarge() && !light[arg] })
	}
	stored := setOf(needed)
	for _, x := range slices.Backward(order) {
		if stored[x] && (light[x] || x.rearranges() && x.args[0].shape.Size() <= x.shape.Size()) {
			stored[x] = false
			for _, arg := range x.args {
				stored[arg] = true
			}
		}
	}
	recorded := slices.DeleteFunc(slices.Concat(parameters, order), func(x Expr) bool {
		for source := x; source.rearranges(); {
			if source = source.args[0]; stored[source] {
				return true
			}
		}
		return !stored[x] || !varies[x]
	})
	// With the roundest sizes first, parts that are whole vectors lie on the bounds of vectors.
	roundness := func(x Expr) int { return min(bits.TrailingZeros(uint(x.shape.Size())), 3) }
	slices.SortStableFunc(recorded, func(a, b Expr) int { return roundness(b) - roundness(a) })
	return recorded
}

// isLarge reports whether a record of x over many steps would overflow the caches.
func (x *Node) isLarge() bool { return x.shape.Size() >= 1<<14 }

// isQuick reports whether an entry of x takes no longer to compute than to fetch from memory.
func (x *Node) isQuick() bool {
	const shallow = 24
	if x.rule == matMulRule {
		return transposedIf(x.attr[0] != 0, x.args[0].shape).Cols <= shallow
	}
	return slices.Contains([]*rule{scaleRule, expRule, sqrtRule, positiveRule}, x.rule) || x.rule != nil && (x.moves || x.onRuns != nil)
}

// rearranges reports whether x only moves the entries of one node, in a way that other kernels may follow for free.
func (x *Node) rearranges() bool {
	return x.rule != nil && x.moves && len(x.args) == 1 && x.rule != transposeRule
}
