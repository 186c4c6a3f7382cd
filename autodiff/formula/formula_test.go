package formula_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/formula"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
)

var (
	names  = []string{"x", "theta", "cart speed", "in"}
	points = [][]float64{{-0.7, 2.1, 0.3, 1.5}, {0.4, -0.9, 1.2, -2}}
)

type formulaCase struct {
	want     func(x, theta float64) float64
	isSeries bool
}

func cases() map[string]formulaCase {
	sin, cos, pow := math.Sin, math.Cos, math.Pow
	return map[string]formulaCase{
		" 2.5e-1 ":                    {func(_, _ float64) float64 { return 0.25 }, true},
		"1/2 + 2^3^2 - 2**-1":         {func(_, _ float64) float64 { return 512 }, true},
		"+x - theta - 1":              {func(x, a float64) float64 { return x - a - 1 }, true},
		"x/4/2*sqrt(9) + x^0":         {func(x, _ float64) float64 { return x*3/8 + 1 }, true},
		"x + 0.5*sin(theta)":          {func(x, a float64) float64 { return x + sin(a)/2 }, true},
		"cos(pi/3 - 2*theta + x)":     {func(x, a float64) float64 { return cos(math.Pi/3 - 2*a + x) }, true},
		"(2 + sin(x))*(3-cos(theta))": {func(x, a float64) float64 { return (2 + sin(x)) * (3 - cos(a)) }, true},
		"(sin(x - 1) + cos(theta))^3": {func(x, a float64) float64 { return pow(sin(x-1)+cos(a), 3) }, true},
		"exp(sin(x)^2 + cos(x)^2)*x":  {func(x, _ float64) float64 { return math.E * x }, true},

		"sin(x)^100 + x":          {func(x, _ float64) float64 { return pow(sin(x), 100) + x }, false},
		"-x^2":                    {func(x, _ float64) float64 { return -x * x }, false},
		"x**3 + theta^-2":         {func(x, a float64) float64 { return x*x*x + 1/(a*a) }, false},
		"abs(x)^1.5 + 2^theta":    {func(x, a float64) float64 { return pow(math.Abs(x), 1.5) + pow(2, a) }, false},
		"x*cos(theta)":            {func(x, a float64) float64 { return x * cos(a) }, false},
		"sin(sin(x))/theta":       {func(x, a float64) float64 { return sin(sin(x)) / a }, false},
		"tan(x) + tanh(theta)":    {func(x, a float64) float64 { return math.Tan(x) + math.Tanh(a) }, false},
		"sinh(x) + cosh(theta)":   {func(x, a float64) float64 { return math.Sinh(x) + math.Cosh(a) }, false},
		"asin(x) + 2*acos(x)":     {func(x, _ float64) float64 { return math.Asin(x) + 2*math.Acos(x) }, false},
		"atan2(x,theta)+atan(x)":  {func(x, a float64) float64 { return math.Atan2(x, a) + math.Atan(x) }, false},
		"log(3+x)*sqrt(exp(x))":   {func(x, _ float64) float64 { return math.Log(3+x) * math.Exp(x/2) }, false},
		"min(x,theta,0)-max(x,0)": {func(x, a float64) float64 { return min(x, a, 0) - max(x, 0) }, false},
		"sign(x)*x+floor(theta)":  {func(x, a float64) float64 { return math.Abs(x) + math.Floor(a) }, false},
	}
}

func parse(t *testing.T, text string, names []string) *formula.Formula {
	t.Helper()
	f, err := formula.Parse(text, names)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func evaluate(t *testing.T, f *formula.Formula) []float64 {
	t.Helper()
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		return []autodiff.Expr{f.Build(g.Const(autodiff.FromRows(points)))}
	})
	if err != nil {
		t.Fatal(err)
	}
	if shape := values[0].Shape; shape != autodiff.Zeros(len(points), 1).Shape {
		t.Fatalf("got a %v value, want a column", shape)
	}
	return values[0].Data
}

func sumOf(s *formula.Series) (values []float64) {
	for _, x := range points {
		value := s.Constant + floats.Dot(s.Slope, x)
		for _, w := range s.Waves {
			value += real(w.Amplitude * cmplx.Rect(1, floats.Dot(w.Frequency, x)))
		}
		values = append(values, value)
	}
	return values
}

func TestValuesSeriesAndGradients(t *testing.T) {
	for text, c := range cases() {
		t.Run(text, func(t *testing.T) {
			f := parse(t, text, names)
			want := []float64{c.want(points[0][0], points[0][1]), c.want(points[1][0], points[1][1])}
			reference.Near(t, "value", evaluate(t, f), want, 1e-14)
			if (f.Series() != nil) != c.isSeries {
				t.Errorf("the series is %v", f.Series())
			} else if c.isSeries {
				reference.Near(t, "series", sumOf(f.Series()), want, 1e-14)
			}
			x := autodiff.NewVariable("x", autodiff.FromRows(points))
			gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr { return f.Build(g.Var(x)) }, x)
		})
	}
}

func TestAWholePowerHasEveryDerivativeAtZero(t *testing.T) {
	f, x := parse(t, "x^3", []string{"x"}), autodiff.NewVariable("x", autodiff.Row(0))
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		derivatives := []autodiff.Expr{f.Build(g.Var(x))}
		for order := range 4 {
			_, next := autodiff.ValueAndGrad(derivatives[order], g.Var(x))
			derivatives = append(derivatives, next...)
		}
		return []autodiff.Expr{autodiff.Concat(autodiff.Cols, derivatives...)}
	})
	if err != nil {
		t.Fatal(err)
	}
	reference.Near(t, "derivatives", values[0].Data, []float64{0, 0, 0, 6, 0}, 0)
}

func TestAnyTextCanBeAName(t *testing.T) {
	for _, name := range []string{"cart speed", "in", "nil", "pi", "θ̇", "a//b", "x[0]", "2", "sin", "it's", "a`b"} {
		names := []string{"x", "y", name, "z"}
		reference.Near(t, name, evaluate(t, parse(t, name, names)), []float64{0.3, 1.2}, 0)
		quoted := "`" + strings.ReplaceAll(name, "`", "``") + "`"
		reference.Near(t, quoted, evaluate(t, parse(t, "2*"+quoted, names)), []float64{0.6, 2.4}, 0)
	}
}

func badFormulas() map[string]string {
	return map[string]string{
		"sin(tehta)":      `unknown signal "tehta"; did you mean "theta"?`,
		"velocity":        "choose from x, theta, cart speed, in",
		"sine(x)":         `unknown function "sine"; did you mean "sin"?`,
		"sin(x, x)":       "sin takes 1 argument, not 2",
		"max(x)":          "max takes 2 or more arguments, not 1",
		"2*cart speed":    "needs backticks inside a formula, as `cart speed`",
		"in + 1":          "as `in`",
		" ":               "empty",
		"x + * 2":         "at character 5",
		"sin(x":           "cannot read",
		"2x":              "cannot read",
		"1e999":           "cannot read",
		"x > 1":           "character 3 is not arithmetic",
		"x % 2":           "not arithmetic",
		"x.y(1)":          "not arithmetic",
		"x // 2":          "single /",
		"x/(1 - 1)":       "divides by zero",
		"x + log(-1)":     `"log(-1)" is NaN`,
		"x*(1e200*1e200)": "+Inf",
		strings.Repeat("(", 1e5) + "x" + strings.Repeat(")", 1e5):  "at most 10000",
		strings.Repeat("(", 60) + "x" + strings.Repeat("?:1)", 60): "not arithmetic",
		strings.Repeat("-", 9000) + "x":                            "nests more than 500",
	}
}

func TestErrorsNameTheCauseAndTheMend(t *testing.T) {
	for text, want := range badFormulas() {
		if _, err := formula.Parse(text, names); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("%.30s: got the error %v, want a short one with %q", text, err, want)
		}
	}
	if _, err := formula.Parse("x", []string{"x", "x"}); err == nil {
		t.Error("an ambiguous name was accepted")
	}
}

func FuzzParse(f *testing.F) {
	for text := range cases() {
		f.Add(text)
	}
	for text := range badFormulas() {
		f.Add(text[:min(len(text), 100)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := formula.Parse(text, names); err == nil {
			evaluate(t, parsed)
		}
	})
}

func Example() {
	tip, err := formula.Parse("x + 0.5*sin(theta)", []string{"x", "theta"})
	if err != nil {
		panic(err)
	}
	values, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		return []autodiff.Expr{tip.Build(g.Const(autodiff.FromRows([][]float64{{1, 0}, {1, math.Pi / 2}})))}
	})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.2f\n", values[0].Data)

	_, err = formula.Parse("sin(tehta)", []string{"x", "theta"})
	fmt.Println(err)
	// Output:
	// [1.00 1.50]
	// unknown signal "tehta"; did you mean "theta"?
}
