package autodiff_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	gg "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/internal/reference"
)

type (
	node      = *gg.Node
	stockFunc = func(a, b node) (node, error)
)

func stockOf(f stockFunc, a, b ad.Expr) ad.Expr {
	return ad.Stock(func(args ...node) (node, error) { return f(args[0], args[1]) }, a, b)
}

func counting(dims ...int) *tensor.Dense {
	return tensor.New(tensor.WithShape(dims...), tensor.WithBacking(tensor.Range(tensor.Float64, 1, 1+tensor.Shape(dims).TotalSize())))
}

func columnOf(a node) node { return gg.Must(gg.Slice(a, nil, gg.S(1))) }
func rowOf(a node) node    { return gg.Must(gg.Slice(a, gg.S(1))) }

func reshaped(a node, dims ...int) node { return gg.Must(gg.Reshape(a, dims)) }

// stockCases are functions of two 3×4 matrices with entries between 0.5 and 1.5.
func stockCases() map[string]stockFunc {
	cases := map[string]stockFunc{
		"Add": gg.Add, "Sub": gg.Sub, "HadamardProd": gg.HadamardProd, "HadamardDiv": gg.HadamardDiv, "Pow": gg.Pow,
		"MinBetween": gg.MinBetween, "MaxBetween": gg.MaxBetween,
		"negative base":   func(a, b node) (node, error) { return gg.Pow(gg.Must(gg.Sub(a, b)), gg.NewConstant(3.0)) },
		"scalar first":    func(a, _ node) (node, error) { return gg.Div(gg.NewConstant(2.5), a) },
		"scalar node":     func(a, b node) (node, error) { return gg.Sub(gg.Must(gg.Mean(b)), a) },
		"tensor constant": func(a, _ node) (node, error) { return gg.Mul(a, gg.NewConstant(counting(4, 2))) },
		"named inputs": func(a, _ node) (node, error) {
			w := gg.NodeFromAny(a.Graph(), counting(4, 30), gg.WithName("w"))
			return gg.Mul(gg.Must(gg.Mul(a, w)), gg.NodeFromAny(a.Graph(), counting(30), gg.WithName("v")))
		},
		"matrix·matrix": func(a, b node) (node, error) { return gg.Mul(a, gg.Must(gg.Transpose(b))) },
		"matrix·vector": func(a, b node) (node, error) { return gg.Mul(a, rowOf(b)) },
		"vector·matrix": func(a, b node) (node, error) { return gg.Mul(columnOf(a), b) },
		"vector·vector": func(a, b node) (node, error) { return gg.Mul(rowOf(a), rowOf(b)) },
		"BatchedMatMul": func(a, b node) (node, error) { return gg.BatchedMatMul(reshaped(a, 2, 2, 3), reshaped(b, 2, 3, 2)) },
		"BatchedMatMul transposed": func(a, b node) (node, error) {
			return gg.BatchedMatMul(reshaped(a, 2, 2, 3), reshaped(b, 2, 3, 2), true, true)
		},
		"Transpose":        func(a, _ node) (node, error) { return gg.Transpose(a) },
		"Transpose 3 axes": func(a, _ node) (node, error) { return gg.Transpose(reshaped(a, 2, 3, 2), 1, 2, 0) },
		"Slice block":      func(a, _ node) (node, error) { return gg.Slice(a, gg.S(1, 3), gg.S(0, 3)) },
		"Slice with step":  func(a, _ node) (node, error) { return gg.Slice(a, nil, gg.S(0, 4, 2)) },
		"Slice entry":      func(a, _ node) (node, error) { return gg.Slice(a, gg.S(2), gg.S(1)) },
		"Concat rows":      func(a, b node) (node, error) { return gg.Concat(0, a, b) },
		"Concat columns":   func(a, b node) (node, error) { return gg.Concat(1, a, b) },
		"Concat vectors":   func(a, b node) (node, error) { return gg.Concat(0, rowOf(a), columnOf(b)) },
		"Ravel":            func(a, _ node) (node, error) { return gg.Ravel(a) },
		"Norm":             func(a, _ node) (node, error) { return gg.Norm(a, 1, 3) },
		"BroadcastAdd":     func(a, b node) (node, error) { return gg.BroadcastAdd(a, rowOf(b), nil, []byte{0}) },
		"BroadcastDiv":     func(a, b node) (node, error) { return gg.BroadcastHadamardDiv(columnOf(a), b, []byte{1}, nil) },
		"Broadcast both": func(a, b node) (node, error) {
			return gg.BroadcastSub(reshaped(columnOf(a), 3, 1), reshaped(rowOf(b), 1, 4), []byte{1}, []byte{0})
		},
		"SoftMax":        func(a, _ node) (node, error) { return gg.SoftMax(a) },
		"SoftMax rows":   func(a, _ node) (node, error) { return gg.SoftMax(a, 0) },
		"SoftMax vector": func(a, _ node) (node, error) { return gg.SoftMax(rowOf(a)) },
	}
	for name, f := range map[string]func(node) (node, error){"Log": gg.Log, "Log2": gg.Log2, "Sqrt": gg.Sqrt, "Inverse": gg.Inverse} {
		cases[name] = func(a, _ node) (node, error) { return f(a) }
	}
	for name, f := range map[string]func(node) (node, error){
		"Abs": gg.Abs, "Sign": gg.Sign, "Ceil": gg.Ceil, "Floor": gg.Floor, "Sin": gg.Sin, "Cos": gg.Cos, "Exp": gg.Exp,
		"Neg": gg.Neg, "Square": gg.Square, "Cube": gg.Cube, "Tanh": gg.Tanh, "Sigmoid": gg.Sigmoid, "Log1p": gg.Log1p,
		"Expm1": gg.Expm1, "Softplus": gg.Softplus, "Rectify": gg.Rectify, "Mish": gg.Mish,
	} {
		cases[name] = func(a, b node) (node, error) {
			return gg.HadamardProd(gg.Must(f(gg.Must(gg.Sub(a, b)))), gg.Must(gg.Exp(a)))
		}
	}
	for name, f := range map[string]func(a, b node, same bool) (node, error){
		"Lt": gg.Lt, "Gt": gg.Gt, "Lte": gg.Lte, "Gte": gg.Gte, "Eq": gg.Eq, "Ne": gg.Ne,
	} {
		cases[name] = func(a, b node) (node, error) { // rounding makes some entries equal
			return gg.HadamardProd(gg.Must(f(gg.Must(gg.Floor(a)), gg.Must(gg.Floor(b)), true)), gg.Must(gg.Exp(a)))
		}
	}
	for name, f := range map[string]func(node, ...int) (node, error){"Sum": gg.Sum, "Mean": gg.Mean, "Max": gg.Max} {
		for _, axes := range [][]int{nil, {0}, {1}} {
			cases[fmt.Sprint(name, axes)] = func(a, _ node) (node, error) { return f(a, axes...) }
		}
		cases[name+" vector"] = func(a, _ node) (node, error) { return f(rowOf(a)) }
		cases[name+" 3 axes"] = func(a, _ node) (node, error) { return f(reshaped(a, 2, 3, 2), 1) }
	}
	return cases
}

func stockArguments() (a, b *ad.Variable) {
	random := rand.New(rand.NewPCG(3, 4))
	a, b = ad.NewVariable("a", ad.Zeros(3, 4)), ad.NewVariable("b", ad.Zeros(3, 4))
	for i := range a.Data {
		a.Data[i], b.Data[i] = 0.5+random.Float64(), 0.5+random.Float64()
	}
	return a, b
}

func onTapeMachine(t *testing.T, f stockFunc, a, b *ad.Variable) []float64 {
	t.Helper()
	g := gg.NewGraph()
	input := func(v *ad.Variable) node {
		return gg.NodeFromAny(g, tensor.New(tensor.WithShape(v.Rows, v.Cols), tensor.WithBacking(slices.Clone(v.Data))), gg.WithName(v.Name))
	}
	var result gg.Value
	gg.Read(gg.Must(f(input(a), input(b))), &result)
	machine := gg.NewTapeMachine(g)
	if err := errors.Join(machine.RunAll(), machine.Close()); err != nil {
		t.Fatal(err)
	}
	if entry, ok := result.Data().(float64); ok {
		return []float64{entry}
	}
	return result.Data().([]float64)
}

func evaluateStock(f stockFunc, a, b ad.Value) ([]float64, error) {
	values, err := ad.Evaluate(func(g *ad.Graph) []ad.Expr { return []ad.Expr{stockOf(f, g.Const(a), g.Const(b))} })
	if err != nil {
		return nil, err
	}
	return values[0].Data, nil
}

func TestStockAgreesWithGorgoniaAndDifferentiatesTwice(t *testing.T) {
	for name, f := range stockCases() {
		t.Run(name, func(t *testing.T) {
			a, b := stockArguments()
			got, err := evaluateStock(f, a.Value, b.Value)
			if err != nil {
				t.Fatal(err)
			}
			reference.Near(t, "value", got, onTapeMachine(t, f, a, b), 1e-14)

			formula := func(g *ad.Graph) ad.Expr { return stockOf(f, g.Var(a), g.Var(b)) }
			gradcheck.Test(t, formula, a, b)
			gradcheck.Test(t, func(g *ad.Graph) ad.Expr {
				_, gradients := ad.ValueAndGrad(formula(g).Sin().Sum(), g.Var(a))
				return gradients[0]
			}, a, b)
		})
	}
}

func TestStockKeepsItsDigitsAtTheExtremes(t *testing.T) {
	for _, c := range []struct {
		name    string
		f       func(node) (node, error)
		x, want float64
	}{
		{"Log1p", gg.Log1p, 1e-20, 1e-20}, {"Expm1", gg.Expm1, 1e-20, 1e-20},
		{"Softplus", gg.Softplus, 1000, 1000}, {"Softplus", gg.Softplus, -50, math.Exp(-50)},
		{"Sigmoid", gg.Sigmoid, 1000, 1}, {"Sigmoid", gg.Sigmoid, -50, math.Exp(-50)},
	} {
		got, err := evaluateStock(func(a, _ node) (node, error) { return c.f(a) }, ad.Row(c.x), ad.Row(0))
		if err != nil || !(math.Abs(got[0]/c.want-1) < 1e-13) {
			t.Errorf("%s(%v) = %v, %v; want %v", c.name, c.x, got, err, c.want)
		}
	}
}

func TestStockReadsAnInputThatIsStoredTransposed(t *testing.T) {
	got, err := evaluateStock(func(a, _ node) (node, error) {
		w := counting(2, 3)
		if err := w.T(); err != nil {
			return nil, err
		}
		return gg.Mul(a, gg.NodeFromAny(a.Graph(), w, gg.WithName("w")))
	}, ad.Row(1, 10, 100), ad.Row(0))
	if err != nil || !slices.Equal(got, []float64{321, 654}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestStockOutvotesOneSpoiltBuild(t *testing.T) {
	calls := 0
	got, err := evaluateStock(func(a, b node) (node, error) {
		if calls++; calls == 1 {
			b = a // as if Gorgonia had merged them
		}
		return gg.Add(a, b)
	}, ad.Row(1, 2), ad.Row(10, 20))
	if err != nil || !slices.Equal(got, []float64{11, 22}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestStockRefusesByName(t *testing.T) {
	calls := 0.0
	for want, f := range map[string]stockFunc{
		"gradient of OuterProd is wrong":   func(a, b node) (node, error) { return gg.OuterProd(rowOf(a), rowOf(b)) },
		"gradient of InverseSqrt is wrong": func(a, _ node) (node, error) { return gg.InverseSqrt(a) },
		"LogSoftMax":                       func(a, _ node) (node, error) { return gg.Log(gg.Must(gg.SoftMax(a))) },
		"operation Dropout":                func(a, _ node) (node, error) { return gg.Dropout(a, 0.5) },
		"operation Sparsemax":              func(a, _ node) (node, error) { return gg.Sparsemax(a) },
		"set retSame":                      func(a, b node) (node, error) { return gg.Lt(a, b, false) },
		"has no name":                      func(a, _ node) (node, error) { return gg.Add(a, gg.NodeFromAny(a.Graph(), counting(3, 4))) },
		"w has no value": func(a, _ node) (node, error) {
			return gg.Add(a, gg.NewScalar(a.Graph(), tensor.Float64, gg.WithName("w")))
		},
		"large constants such as this one of shape (4, 30)": func(a, _ node) (node, error) {
			return gg.Mul(a, gg.NewConstant(counting(4, 30)))
		},
		"large constants such as this one of shape (30, 3)": func(a, _ node) (node, error) {
			return gg.Mul(gg.NewConstant(counting(30, 3)), a)
		},
		"another graph":            func(_, _ node) (node, error) { return gg.NodeFromAny(gg.NewGraph(), 1.0, gg.WithName("w")), nil },
		"at most 3":                func(a, _ node) (node, error) { return gg.Reshape(a, []int{1, 2, 3, 2}) },
		"returned no node":         func(_, _ node) (node, error) { return nil, nil },
		"Inner dimensions":         gg.Mul,
		"Shape mismatch":           func(a, b node) (node, error) { return gg.Must(gg.Add(a, rowOf(b))), nil },
		"other nodes on each call": func(a, _ node) (node, error) { calls++; return gg.Add(a, gg.NewConstant(calls)) },
	} {
		a, b := stockArguments()
		if _, err := evaluateStock(f, a.Value, b.Value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func ExampleStock() {
	sumOfSigmoids := func(args ...*gg.Node) (*gg.Node, error) {
		return gg.Sum(gg.Must(gg.Sigmoid(args[0])), 1)
	}
	values, err := ad.Evaluate(func(g *ad.Graph) []ad.Expr {
		x := g.Var(ad.NewVariable("x", ad.Row(0, 1)))
		y, gradients := ad.ValueAndGrad(ad.Stock(sumOfSigmoids, x), x)
		return []ad.Expr{y, gradients[0]}
	})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.4f %.4f\n", values[0].Data, values[1].Data)
	// Output: [1.2311] [0.2500 0.1966]
}
