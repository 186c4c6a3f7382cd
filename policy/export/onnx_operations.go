package export

import "math"

// onnxPrinter adds the nodes of one instruction, whose result is y, and returns the name of the last.
type onnxPrinter func(g *graph, y value, x []value, attr []int) string

func namesOf(values []value) (names []string) {
	for _, v := range values {
		names = append(names, v.name)
	}
	return names
}

// direct prints an operation that ONNX has.
func direct(op string) onnxPrinter {
	return func(g *graph, _ value, x []value, _ []int) string { return g.node(op, namesOf(x)...) }
}

// shaped prints one that also takes the shape of its result.
func shaped(op string) onnxPrinter {
	return func(g *graph, y value, x []value, _ []int) string {
		return g.node(op, x[0].name, g.ints(y.shape[:]...))
	}
}

var onnxPrinters = map[string]onnxPrinter{
	"add": direct("Add"), "sub": direct("Sub"), "mul": direct("Mul"), "div": direct("Div"), "scale": direct("Mul"),
	"pow": direct("Pow"), "exp": direct("Exp"), "log": direct("Log"), "sqrt": direct("Sqrt"), "tanh": direct("Tanh"),
	"sin": direct("Sin"), "floor": direct("Floor"), "reshape": shaped("Reshape"), "broadcast": shaped("Expand"),

	"cos":       func(g *graph, _ value, x []value, _ []int) string { return g.cos(x[0].name) },
	"atan2":     func(g *graph, _ value, x []value, _ []int) string { return g.atan2(x[0].name, x[1].name) },
	"normalcdf": func(g *graph, _ value, x []value, _ []int) string { return g.normalCDF(x[0]) },
	"max":       func(g *graph, _ value, x []value, _ []int) string { return g.max(x[0].name, x[1].name) },
	"transpose": func(g *graph, _ value, x []value, _ []int) string { return g.transposedIf(1, x[0].name) },
	"positive": func(g *graph, _ value, x []value, _ []int) string {
		return g.node("Where", g.node("Greater", x[0].name, g.number(0)), g.number(1), g.number(0))
	},
	"sum": func(g *graph, _ value, x []value, attr []int) string {
		return g.node("ReduceSum", x[0].name, g.ints(attr[0]))
	},
	"slice": func(g *graph, _ value, x []value, attr []int) string {
		return g.slice(x[0].name, attr[0], attr[1], attr[2])
	},
	"concat": func(g *graph, _ value, x []value, attr []int) string {
		return g.nodeWith(integer("axis", attr[0]), "Concat", namesOf(x)...)
	},
	"take": func(g *graph, _ value, x []value, attr []int) string {
		return g.nodeWith(integer("axis", attr[0]), "Gather", x[0].name, g.ints(attr[1:]...))
	},
	"put": func(g *graph, y value, x []value, attr []int) string {
		along := []int{1, 1, 1}
		along[attr[0]] = len(attr[2:])
		positions := g.node("Expand", g.node("Reshape", g.ints(attr[2:]...), g.ints(along...)), g.ints(x[0].shape[:]...))
		zeros := g.node("Expand", g.number(0), g.ints(y.shape[:]...))
		return g.nodeWith(append(integer("axis", attr[0]), keyword("reduction", "add")...), "ScatterElements", zeros, positions, x[0].name)
	},
	"matmul": func(g *graph, _ value, x []value, attr []int) string {
		return g.node("MatMul", g.transposedIf(attr[0], x[0].name), g.transposedIf(attr[1], x[1].name))
	},
}

func (g *graph) transposedIf(flag int, x string) string {
	if flag == 0 {
		return x
	}
	// onnxruntime would fuse a Transpose and a MatMul into an operation that it lacks for float64.
	return g.nodeWith(keyword("equation", "bij->bji"), "Einsum", x)
}

// max is NaN if either argument is, which ONNX does not promise of Max.
func (g *graph) max(a, b string) string {
	return g.node("Where", g.node("Or", g.node("IsNaN", a), g.node("Greater", a, b)), a, b)
}

// onnxruntime has no Cos, Atan or Erf for float64. The formulas below have an absolute error of about 10⁻¹⁵.

// cos is 1 − 2 sin²(x/2).
func (g *graph) cos(x string) string {
	sin := g.node("Sin", g.node("Mul", x, g.number(0.5)))
	return g.node("Sub", g.number(1), g.node("Mul", g.node("Mul", sin, sin), g.number(2)))
}

// atan2 finds the angle θ of the point (x, y). It starts within 0.08 of it, at ±(1 − x/(|x| + |y|))·π/2,
// and three times adds the sine of what is missing, which cubes the error: (y cos θ − x sin θ)/r.
func (g *graph) atan2(y, x string) string {
	zero, one := g.number(0), g.number(1)
	signOf := func(x string) string { // 1/x shows the sign of a zero
		return g.node("Where", g.node("Less", g.node("Div", one, x), zero), g.number(-1), one)
	}
	size := g.node("Add", g.node("Abs", x), g.node("Abs", y))
	origin := g.node("Equal", size, zero)
	size = g.node("Where", origin, one, size)
	side := g.node("Mul", signOf(y), g.number(math.Pi/2))
	x, y = g.node("Div", g.node("Where", origin, signOf(x), x), size), g.node("Div", y, size)
	angle := g.node("Mul", g.node("Sub", one, x), side)
	r := g.node("Sqrt", g.node("Add", g.node("Mul", x, x), g.node("Mul", y, y)))
	for range 3 {
		missing := g.node("Sub", g.node("Mul", y, g.cos(angle)), g.node("Mul", x, g.node("Sin", angle)))
		angle = g.node("Add", angle, g.node("Div", missing, r))
	}
	return angle
}

// normalCDF sums the Fourier series of a square wave smoothed by the normal density. With x held within ±L,
// where Φ is 0 or 1 to rounding, and ω = π/2L:
//
//	Φ(x) = ½ + (2/π) Σ exp(−n²ω²/2) sin(nωx)/n,  n odd
func (g *graph) normalCDF(x value) string {
	const edge, omega = 8.5, math.Pi / 17
	var frequencies, weights []float64
	for n := 1.0; n*omega < edge; n += 2 {
		frequencies, weights = append(frequencies, n*omega), append(weights, 2/math.Pi*math.Exp(-n*n*omega*omega/2)/n)
	}
	held := g.node("Neg", g.max(g.node("Neg", g.max(x.name, g.number(-edge))), g.number(-edge)))
	phases := g.node("Mul", g.node("Reshape", held, g.ints(1, x.size(), 1)), g.doubles([]int{1, 1, len(weights)}, frequencies...))
	sum := g.node("MatMul", g.node("Sin", phases), g.doubles([]int{1, len(weights), 1}, weights...))
	return g.node("Reshape", g.max(g.node("Add", sum, g.number(0.5)), g.number(0)), g.ints(x.shape[:]...))
}
