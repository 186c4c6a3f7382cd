package autodiff

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"gorgonia.org/gorgonia"
)

// stockOperation returns the translation of a node's operation. Gorgonia shows an operation's settings only in print.
func stockOperation(n *gorgonia.Node) func(args []Expr) Expr {
	kind, printed := kindOf(n.Op()), n.Op().String()
	symbol, _, _ := strings.Cut(printed, " ")
	switch {
	case printed == "invSqrt":
		Failf("autodiff: Stock: Gorgonia's gradient of InverseSqrt is wrong; use Inverse(Sqrt(x))")
	case strings.Contains(printed, "⊗"):
		Failf("autodiff: Stock: Gorgonia's gradient of OuterProd is wrong; Reshape to a column and a row, and use Mul")
	case kind == "softmaxOp" && strings.Contains(printed, "true"):
		Failf("autodiff: Stock: Gorgonia confuses LogSoftMax, and Log of SoftMax, with SoftMax; write it with Exp, Sum and Log")

	case kind == "elemUnaryOp" && stockUnary[symbol] != nil:
		return func(args []Expr) Expr { return stockUnary[symbol](args[0]) }
	case (kind == "elemBinOp" || kind == "minBetween" || kind == "maxBetween") && stockBinary[symbol] != nil:
		return func(args []Expr) Expr {
			a, b := args[0], args[1]
			if a.shape.Size() == b.shape.Size() { // Gorgonia lets a vector pass for a row
				b = b.Reshape(a.shape)
			}
			return stockBinary[symbol](a, b)
		}
	}
	switch kind {
	case "linAlgBinOp":
		return func(args []Expr) Expr { return stockProduct(printed, args[0], args[1]) }
	case "sumOp":
		return func(args []Expr) Expr { return args[0].Sum(printedAxes(n)...) }
	case "maxOp":
		return func(args []Expr) Expr { return greatest(args[0], printedAxes(n)...) }
	case "softmaxOp":
		return func(args []Expr) Expr {
			axis := printedAxes(n)[0]
			weights := args[0].Sub(greatest(args[0], axis)).Exp()
			return weights.Div(weights.Sum(axis))
		}
	case "sliceOp", "transposeOp", "concatOp", "reshapeOp", "repeatOp":
		return func(args []Expr) Expr { return moved(n, args) }
	}
	Failf("autodiff: Stock cannot translate the operation %s (%s); write it with simpler ones", printed, kind)
	return nil
}

var stockUnary = map[string]func(Expr) Expr{
	"abs": Expr.Abs, "floor": Expr.Floor, "sin": Expr.Sin, "cos": Expr.Cos, "exp": Expr.Exp, "ln": Expr.Log,
	"neg": Expr.Neg, "square": Expr.Square, "sqrt": Expr.Sqrt, "inv": Expr.Reciprocal, "tanh": Expr.Tanh,
	"sign": Expr.Sign, "log1p": log1p, "softplus": softplus,
	"ceil":    func(x Expr) Expr { return x.Neg().Floor().Neg() },
	"log2":    func(x Expr) Expr { return x.Log().Scale(math.Log2E) },
	"cube":    func(x Expr) Expr { return x.Square().Mul(x) },
	"sigmoid": func(x Expr) Expr { return softplus(x.Neg()).Neg().Exp() },
	"expm1":   func(x Expr) Expr { return x.Scale(0.5).Tanh().Mul(x.Exp().Shift(1)) },
}

var stockBinary = map[string]func(a, b Expr) Expr{
	"+": Expr.Add, "-": Expr.Sub, "⊙": Expr.Mul, "÷": Expr.Div, "^": Expr.Pow,
	"MinBetween": Expr.Min, "MaxBetween": Expr.Max,
	">": exceeds, "!=": differs,
	"<":  func(a, b Expr) Expr { return exceeds(b, a) },
	"<=": func(a, b Expr) Expr { return not(exceeds(a, b)) },
	">=": func(a, b Expr) Expr { return not(exceeds(b, a)) },
	"==": func(a, b Expr) Expr { return not(differs(a, b)) },
}

func exceeds(a, b Expr) Expr { return a.Sub(b).Positive() }
func differs(a, b Expr) Expr { return exceeds(a, b).Add(exceeds(b, a)) }
func not(truth Expr) Expr    { return truth.Neg().Shift(1) }

// log1p returns ln(1 + x), with a correction for what rounding drops from the sum.
func log1p(x Expr) Expr {
	sum := x.Shift(1)
	return sum.Log().Add(x.Sub(sum.Shift(-1)).Div(sum))
}

// softplus returns ln(1 + eˣ) without overflow.
func softplus(x Expr) Expr {
	ramp := x.Max(x.graph.Row(0))
	return ramp.Add(log1p(x.Sub(ramp.Scale(2)).Exp()))
}

// stockProduct translates a product that prints as "A × B", "Aᵀ × b", "a ⋅ b" and so on.
func stockProduct(printed string, a, b Expr) Expr {
	if strings.HasPrefix(printed, "Aᵀ") || strings.Contains(printed, "⋅") {
		a = a.T()
	}
	if strings.HasSuffix(printed, "ᵀ") {
		b = b.T()
	}
	return a.MatMul(b)
}

var integer = regexp.MustCompile(`-?\d+`)

// printedAxes returns the axes that a node works along. A negative one counts from the last.
func printedAxes(n *gorgonia.Node) []Axis {
	arg := children(n)[0]
	return mapped(integer.FindAllString(n.Op().String(), -1), func(digits string) Axis {
		axis, err := strconv.Atoi(digits)
		require(err == nil && axis >= -arg.Dims() && axis < arg.Dims(), "Stock: %v has no axis %s", arg.Shape(), digits)
		return stockAxis(arg, (axis+arg.Dims())%arg.Dims())
	})
}

// greatest returns the greatest entry along the axes, by comparing halves.
func greatest(x Expr, axes ...Axis) Expr {
	for _, axis := range axes {
		for length := x.shape.dims()[axis]; length > 1; length = (length + 1) / 2 {
			x = x.Slice(axis, 0, (length+1)/2).Max(x.Slice(axis, length/2, length))
		}
	}
	return x
}
