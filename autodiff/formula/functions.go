package formula

import "github.com/gopilco/pilco/autodiff"

// function takes a fixed number of arguments, or twoOrMore.
type function struct {
	arity int
	apply func(args ...*Formula) *Formula
}

const twoOrMore = -1

type expr = autodiff.Expr

var operators = map[string]func(f, g *Formula) *Formula{
	"+": (*Formula).add, "-": (*Formula).sub, "*": (*Formula).mul, "/": (*Formula).div,
	"^": (*Formula).pow, "**": (*Formula).pow,
}

var functions = map[string]function{
	"sin":   {1, func(args ...*Formula) *Formula { return args[0].Sin() }},
	"cos":   {1, func(args ...*Formula) *Formula { return args[0].Cos() }},
	"tan":   unary(func(x expr) expr { return x.Sin().Div(x.Cos()) }),
	"asin":  unary(func(x expr) expr { return x.Atan2(otherLeg(x)) }),
	"acos":  unary(func(x expr) expr { return otherLeg(x).Atan2(x) }),
	"atan":  unary(func(x expr) expr { return x.Atan2(x.Graph().Row(1)) }),
	"sinh":  unary(func(x expr) expr { return x.Tanh().Mul(cosh(x)) }),
	"cosh":  unary(cosh),
	"tanh":  unary(expr.Tanh),
	"exp":   unary(expr.Exp),
	"log":   unary(expr.Log),
	"sqrt":  unary(expr.Sqrt),
	"abs":   unary(expr.Abs),
	"floor": unary(expr.Floor),
	"sign":  unary(expr.Sign),
	"atan2": folding(2, expr.Atan2),
	"min":   folding(twoOrMore, expr.Min),
	"max":   folding(twoOrMore, expr.Max),
}

func unary(op func(expr) expr) function {
	return function{1, func(args ...*Formula) *Formula { return args[0].then(op, nil) }}
}

func folding(arity int, op func(a, b expr) expr) function {
	return function{arity, func(args ...*Formula) *Formula {
		f := args[0]
		for _, g := range args[1:] {
			f = f.with(g, op, nil)
		}
		return f
	}}
}

func cosh(x expr) expr { return x.Exp().Add(x.Neg().Exp()).Scale(0.5) }

// otherLeg returns √(1 − x²).
func otherLeg(x expr) expr { return x.Shift(1).Mul(x.Neg().Shift(1)).Sqrt() }
