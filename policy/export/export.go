// Package export prints a stored policy for use outside Go: as one C99 header, or as an ONNX model.
//
// Both are printed from the policy's own list of operations, so a policy of any kind exports without its code.
// Features, memory and limits are inside, and both compute in float64. docs/export.md describes them.
package export

import (
	"fmt"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/policy"
)

// refused holds the operations that neither format prints. A policy meets them only if it factorises or updates
// a matrix that depends on the reading: all that depends on its parameters alone is a constant by now.
var refused = []string{
	"cholesky", "inverse", "inverselower", "logdet", "solve", "solvelower", "mullower", "mulpacked", "addouter", "replace",
}

// value is the result of an instruction, under the name that it has in the printed text.
type value struct {
	name  string
	shape [3]int
}

func (v value) size() int { return v.shape[0] * v.shape[1] * v.shape[2] }

// lastUses checks a policy, and returns the position of the last instruction that reads each of them.
// That is zero for one that the result does not need.
func lastUses[Printer any](s *policy.Stored, printers map[string]Printer) ([]int, error) {
	if _, err := s.Controller(); err != nil {
		return nil, fmt.Errorf("the policy is not usable: %w", err)
	}
	last := make([]int, len(s.Step))
	last[len(last)-1] = len(last)
	for i, in := range slices.Backward(s.Step) {
		if last[i] == 0 || isLeaf(in) {
			continue
		}
		if _, ok := printers[in.Op]; !ok {
			return nil, fmt.Errorf("the policy uses the operation %q, which cannot be exported; write it without any of %q, or run it in Go with policy.Load", in.Op, refused)
		}
		for _, k := range in.Args {
			last[k] = max(last[k], i)
		}
	}
	return last, nil
}

func isLeaf(in autodiff.Instruction) bool { return in.Op == "input" || in.Op == "constant" }

func arguments(in autodiff.Instruction, values []value) (args []value) {
	for _, k := range in.Args {
		args = append(args, values[k])
	}
	return args
}

// limits returns the bounds of the actions, and the actions given in place of ones that are not finite:
// those nearest to zero.
func limits(spec envs.Spec) (lower, upper, idle []float64) {
	for _, a := range spec.Actions {
		lower, upper, idle = append(lower, a.Lower), append(upper, a.Upper), append(idle, min(max(0, a.Lower), a.Upper))
	}
	return lower, upper, idle
}
