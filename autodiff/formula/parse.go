package formula

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/suggest"
)

const (
	maxLength = 10_000 // bytes
	maxDepth  = 500    // operations, one inside another

	syntax = "use numbers, signals, + - * / ^, brackets and functions such as sin(x)"
)

// Parse reads a formula in the signals with the given names. A signal named pi hides the constant.
func Parse(text string, names []string) (*Formula, error) {
	if slices.Contains(names, text) {
		return scope(names).signal(text)
	}
	if len(text) > maxLength {
		return nil, fmt.Errorf("the formula is %d bytes long; shorten it to at most %d", len(text), maxLength)
	}
	f, err := scope(names).parse(text)
	if err == nil {
		return f, nil
	}
	bare := quoted.ReplaceAllString(text, " ")
	for _, name := range names {
		if !isWord(name) && name != "" && strings.Contains(bare, name) && !isPartOfWord(name, bare) {
			return nil, fmt.Errorf("the signal %q needs backticks inside a formula, as `%s`: %w", name, name, err)
		}
	}
	return nil, err
}

var quoted = regexp.MustCompile("`[^`]*`|\"[^\"]*\"|'[^']*'")

// isWord reports whether a name can stand in a formula without quotes.
func isWord(name string) bool {
	tree, err := parser.Parse(name)
	if err != nil {
		return false
	}
	word, ok := tree.Node.(*ast.IdentifierNode)
	return ok && word.Value == name
}

// isPartOfWord reports whether name occurs in text only as "in" does in "sin".
func isPartOfWord(name, text string) bool {
	alone, err := regexp.MatchString(`(^|\W)`+regexp.QuoteMeta(name)+`($|\W)`, text)
	return err != nil || !alone
}

// scope holds the signals' names.
type scope []string

func (s scope) parse(text string) (*Formula, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the formula is empty; " + syntax)
	}
	// The parser would take these for comments, and drop what follows.
	if bare := quoted.ReplaceAllString(text, " "); strings.Contains(bare, "//") || strings.Contains(bare, "/*") {
		return nil, errors.New("// and /* are not operators; divide with a single /")
	}
	tree, err := parser.Parse(text)
	if place, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("cannot read %.80q at character %d (%.80s); %s", text, place.From+1, place.Message, syntax)
	} else if err != nil {
		return nil, err
	}
	return s.read(tree.Node, 0)
}

func (s scope) read(node ast.Node, depth int) (*Formula, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("the formula nests more than %d operations; simplify it", maxDepth)
	}
	switch n := node.(type) {
	case *ast.IntegerNode:
		return constant(len(s), float64(n.Value)), nil
	case *ast.FloatNode:
		return constant(len(s), n.Value), nil
	case *ast.StringNode:
		return s.signal(n.Value)
	case *ast.IdentifierNode:
		if n.Value == "pi" && !slices.Contains(s, n.Value) {
			return constant(len(s), math.Pi), nil
		}
		return s.signal(n.Value)
	case *ast.UnaryNode:
		if sign, ok := map[string]float64{"+": 1, "-": -1}[n.Operator]; ok {
			return s.apply(n, depth, func(f ...*Formula) *Formula { return f[0].scale(sign) }, n.Node)
		}
	case *ast.BinaryNode:
		if op, ok := operators[n.Operator]; ok {
			return s.apply(n, depth, func(f ...*Formula) *Formula { return op(f[0], f[1]) }, n.Left, n.Right)
		}
	case *ast.BuiltinNode:
		return s.call(n, depth, n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return s.call(n, depth, callee.Value, n.Arguments)
		}
	}
	// The node is not printed: comparisons and conditions share subtrees, so its text can be exponentially long.
	return nil, fmt.Errorf("the part at character %d is not arithmetic; %s", node.Location().From+1, syntax)
}

func (s scope) signal(name string) (*Formula, error) {
	i := slices.Index(s, name)
	if i < 0 {
		return nil, suggest.Unknown("signal", name, s)
	}
	if slices.Contains(s[i+1:], name) {
		return nil, fmt.Errorf("two signals are named %q; rename one", name)
	}
	return signal(len(s), i), nil
}

func (s scope) call(node ast.Node, depth int, name string, args []ast.Node) (*Formula, error) {
	f, ok := functions[name]
	switch {
	case !ok:
		return nil, suggest.Unknown("function", name, slices.Sorted(maps.Keys(functions)))
	case f.arity == twoOrMore && len(args) < 2:
		return nil, fmt.Errorf("%s takes 2 or more arguments, not %d", name, len(args))
	case f.arity != twoOrMore && len(args) != f.arity:
		return nil, fmt.Errorf("%s takes %s, not %d", name, []string{1: "1 argument", 2: "2 arguments"}[f.arity], len(args))
	}
	return s.apply(node, depth, f.apply, args...)
}

// apply reads the operands of a node and applies op to them. If they are constant, so is the result.
func (s scope) apply(node ast.Node, depth int, op func(...*Formula) *Formula, operands ...ast.Node) (*Formula, error) {
	args := make([]*Formula, len(operands))
	for i, operand := range operands {
		var err error
		if args[i], err = s.read(operand, depth+1); err != nil {
			return nil, err
		}
	}
	if n, ok := node.(*ast.BinaryNode); ok && n.Operator == "/" && args[1].series.isConstant() && args[1].series.Constant == 0 {
		return nil, fmt.Errorf("%.80q divides by zero; change the divisor", node)
	}
	if !allConstant(args) {
		return op(args...), nil
	}
	for i, arg := range args {
		args[i] = constant(len(s), arg.series.Constant)
	}
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []expr { return []expr{op(args...).build(g.Row(0))} })
	if err != nil {
		return nil, err
	}
	value := values[0].Data[0]
	if !isFinite(value) {
		return nil, fmt.Errorf("%.80q is %v; every part of a formula must be finite", node, value)
	}
	return constant(len(s), value), nil
}
