package experiments

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/internal/suggest"
	"github.com/gopilco/pilco/rollout"
)

func kernels() table[Model, kernel.Kernel] {
	template := just[Model, kernel.Kernel]
	return table[Model, kernel.Kernel]{
		"se":         {"the squared exponential, with a lengthscale for each input; alone, it has exact moments", nil, template(kernel.SE{})},
		"matern32":   {"Matérn 3/2, for functions with one derivative", nil, template(kernel.Matern32{})},
		"matern52":   {"Matérn 5/2, for functions with two derivatives", nil, template(kernel.Matern52{})},
		"periodic":   {"for repeating functions; periodic(2.5, x) starts the period in x at 2.5", nil, template(kernel.Periodic{})},
		"linear":     {"for planes", nil, template(kernel.Linear{})},
		"polynomial": {"for polynomials of degree 2, or of the degree given, as in polynomial(3)", nil, template(kernel.Polynomial{})},
	}
}

const kernelSyntax = "write kernels joined by + and *, each with the signals that it reads if not all, such as matern52 + linear(force)"

// kernel reads model.kernel, such as "se(x, theta) * linear(force) + polynomial(3)". With no state, which is before
// the plant's signals are known, it checks all else.
func (e *Experiment) kernel(s *rollout.State) (kernel.Kernel, error) {
	r, text := kernelReader{kernels().with(e.registry.Kernels), s}, e.Model.Kernel
	if k, ok := r.kinds[text]; ok { // a registered name need not be a word
		return k.build(nil)
	}
	const longest = 1000
	if len(text) > longest {
		return nil, faultf("model.kernel", "is %d bytes long; shorten it to at most %d", len(text), longest)
	}
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, faultf("model.kernel", "cannot read %q; %s", text, kernelSyntax)
	}
	k, err := r.read(tree.Node)
	return k, under("model.kernel", err)
}

type kernelReader struct {
	kinds table[Model, kernel.Kernel]
	state *rollout.State
}

func (r kernelReader) read(node ast.Node) (kernel.Kernel, error) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return r.term(n.Value, nil)
	case *ast.CallNode:
		return r.term(n.Callee.String(), n.Arguments)
	case *ast.BinaryNode:
		left, err := r.read(n.Left)
		right, err2 := r.read(n.Right)
		if k, ok := map[string]kernel.Kernel{"+": kernel.Sum{left, right}, "*": kernel.Product{left, right}}[n.Operator]; ok {
			return k, errors.Join(err, err2)
		}
	}
	return nil, fmt.Errorf("%s is not a kernel; %s", node, kernelSyntax)
}

// term makes one kernel. Its arguments are signals and, for a polynomial or a periodic one, a degree or a period.
func (r kernelReader) term(name string, args []ast.Node) (k kernel.Kernel, err error) {
	kind, ok := r.kinds[name]
	if !ok {
		return nil, suggest.Unknown("kernel", name, slices.Sorted(maps.Keys(r.kinds)))
	}
	if k, err = kind.build(nil); err != nil {
		return nil, err
	}
	var signals []string
	var numbers []float64
	for _, arg := range args {
		switch a := arg.(type) {
		case *ast.IdentifierNode:
			signals = append(signals, a.Value)
		case *ast.StringNode:
			signals = append(signals, a.Value)
		case *ast.IntegerNode:
			numbers = append(numbers, float64(a.Value))
		case *ast.FloatNode:
			numbers = append(numbers, a.Value)
		default:
			return nil, fmt.Errorf("%s is neither a signal nor a positive number; %s", arg, kernelSyntax)
		}
	}
	inputs, err := r.inputs(signals)
	if err == nil && numbers != nil {
		k, err = withNumber(name, k, numbers, len(inputs))
	}
	if signals != nil {
		k = kernel.Subset{Inputs: inputs, Kernel: k}
	}
	return k, err
}

func withNumber(name string, k kernel.Kernel, numbers []float64, inputs int) (kernel.Kernel, error) {
	x := numbers[0]
	switch k := k.(type) {
	case kernel.Polynomial:
		if len(numbers) > 1 || x < 1 || x > kernel.MaxDegree || x != float64(int(x)) {
			return nil, fmt.Errorf("%s takes one degree, a whole number from 1 to %d", name, kernel.MaxDegree)
		}
		k.Degree = int(x)
		return k, nil
	case kernel.Periodic:
		if len(numbers) > 1 || x <= 0 {
			return nil, fmt.Errorf("%s takes one period, above 0; for several, multiply periodic kernels", name)
		}
		k.LogPeriods = kernel.Logs("log_periods", slices.Repeat([]float64{x}, inputs)...)
		return k, nil
	}
	return nil, fmt.Errorf("%s takes no number, only the signals that it reads", name)
}

// inputs returns the model's inputs that come from the given signals and actions, or all if none is given.
// An angle brings its sine and its cosine, and any signal its history.
func (r kernelReader) inputs(signals []string) (positions []int, err error) {
	if r.state == nil {
		return nil, nil
	}
	known := slices.Concat(r.state.Spec.SignalNames(), r.state.Spec.ActionNames())
	for _, signal := range signals {
		if !slices.Contains(known, signal) {
			return nil, suggest.Unknown("signal", signal, known)
		}
	}
	for i, input := range r.state.Names(r.state.ModelInputs()) {
		if !slices.Contains(known, input) {
			input = derivedInput.ReplaceAllString(input, "$1$2")
		}
		if signals == nil || slices.Contains(signals, input) {
			positions = append(positions, i)
		}
	}
	return positions, nil
}

// derivedInput matches the names that [rollout.State.Names] makes from that of a signal or an action.
var derivedInput = regexp.MustCompile(`^(?:sin|cos)\((.*)\)$|^(?:change of )?(.*)\[-\d+\]$`)
