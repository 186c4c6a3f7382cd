package vec

import (
	"math"
	"math/big"
	"testing"
)

var awkward = []float64{
	0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), 5e-324, -3e-310, 1e-200, -1e-9,
	math.MaxFloat64, -math.MaxFloat64, 1e22, -0x1p41, 709.9, -708.5, -740, -745.1, -745.2, -1418, -1e4,
}

// mixed returns n numbers, of which about a third are awkward.
func (s *source) mixed(n int) []float64 {
	x := s.uniform(n)
	for i := range x {
		if s.IntN(3) == 0 {
			x[i] = awkward[s.IntN(len(awkward))]
		}
	}
	return x
}

// ulps counts the float64s from a to b. Zeros of opposite sign are far apart.
func ulps(a, b float64) uint64 {
	if math.IsNaN(a) && math.IsNaN(b) {
		return 0
	}
	x, y := math.Float64bits(a), math.Float64bits(b)
	return max(x, y) - min(x, y)
}

func TestArithmeticIsExact(t *testing.T) {
	cases := map[string]struct {
		vector func(dst, a, b []float64)
		scalar func(a, b float64) float64
	}{
		"Add":   {Add, func(a, b float64) float64 { return a + b }},
		"Sub":   {Sub, func(a, b float64) float64 { return a - b }},
		"Mul":   {Mul, func(a, b float64) float64 { return a * b }},
		"Div":   {Div, func(a, b float64) float64 { return a / b }},
		"Scale": {func(dst, a, _ []float64) { Scale(dst, a, -0.3) }, func(a, _ float64) float64 { return -0.3 * a }},
		"Sqrt":  {func(dst, a, _ []float64) { Sqrt(dst, a) }, func(a, _ float64) float64 { return math.Sqrt(a) }},
	}
	onEachPath(t, func(t *testing.T, s *source) {
		for name, c := range cases {
			for n := range 110 {
				s.twice(func() {
					a, b, dst := s.mixed(n), s.mixed(n), s.blank(n)
					overA, overB := s.copyOf(a), s.copyOf(b)
					c.vector(dst, a, b)
					c.vector(overA, overA, b)
					c.vector(overB, a, overB)
					for i := range n {
						want := c.scalar(a[i], b[i])
						if ulps(dst[i], want)|ulps(overA[i], want)|ulps(overB[i], want) != 0 {
							t.Fatalf("%s(%v, %v) at %d of %d = %v, and in place %v and %v", name, a[i], b[i], i, n, dst[i], overA[i], overB[i])
						}
					}
				})
			}
		}
	})
}

func TestSums(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		for n := range 110 {
			s.twice(func() {
				a, b := s.uniform(n), s.uniform(n)
				want := s.blank(n)
				var total, inner float64
				for i := range n {
					total, inner, want[i] = total+a[i], inner+a[i]*b[i], b[i]+0.3*a[i]
				}
				expectNear(t, []float64{Sum(a), dot(a, b)}, []float64{total, inner}, 1e-14, "Sum and Dot", n)
				AddScaled(b, a, 0.3)
				expectNear(t, b, want, 3e-16, "AddScaled", n)
				if n > 0 {
					if a[s.IntN(n)] = math.Inf(-1); !math.IsInf(Sum(a), -1) || !math.IsInf(dot(a, a), 1) {
						t.Fatalf("length %d: an infinity was lost", n)
					}
				}
			})
		}
	})
}

var functions = []struct {
	name   string
	vector func(dst, x []float64)
	scalar func(float64) float64
}{{"Exp", Exp, math.Exp}, {"Tanh", Tanh, math.Tanh}, {"Sin", Sin, math.Sin}, {"Cos", Cos, math.Cos}}

func TestSinCosAndMulExp2(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		for n := range 110 {
			s.twice(func() {
				x, a, sin := s.uniform(n), s.uniform(n), s.blank(n)
				Scale(x, x, 50)
				cos, powers := s.copyOf(x), s.copyOf(x)
				SinCos(sin, cos, cos)
				MulExp2(powers, a, powers)
				for i, v := range x {
					expectNear(t, []float64{sin[i], cos[i], powers[i] / math.Exp2(v)}, []float64{math.Sin(v), math.Cos(v), a[i]}, 1e-15, v, i, n)
				}
			})
		}
		y, x := make([]float64, 3), []float64{-1e22, 1e22, math.NaN()}
		if MulExp2(y, []float64{1, 1, 1}, x); y[0] != 0x1p-700 || y[1] <= math.MaxFloat64 || !math.IsNaN(y[2]) {
			t.Errorf("the powers of %v are %v", x, y)
		}
		if SinCos(y[:2], x, x); ulps(y[1], math.Sin(1e22)) > 4 || ulps(x[1], math.Cos(1e22)) > 4 {
			t.Errorf("a huge angle gave %v and %v", y[1], x[1])
		}
	})
}

func TestFunctionsAgreeWithMath(t *testing.T) {
	onEachPath(t, func(t *testing.T, s *source) {
		for _, f := range functions {
			check := func(x []float64) {
				dst, inPlace := s.blank(len(x)), s.copyOf(x)
				f.vector(dst, x)
				f.vector(inPlace, inPlace)
				for i, v := range x {
					want, allowed := f.scalar(v), uint64(4) // package math has errors of its own
					if v == 0 || math.IsInf(v, 0) || math.IsInf(want, 0) {
						allowed = 0
					}
					if ulps(dst[i], want) > allowed || ulps(dst[i], inPlace[i]) != 0 {
						t.Fatalf("%s(%v) at %d of %d = %v, and in place %v; want %v", f.name, v, i, len(x), dst[i], inPlace[i], want)
					}
				}
			}
			for n := range 110 {
				s.twice(func() { check(s.uniform(n)); check(s.mixed(n)) })
			}
			for _, v := range awkward {
				s.twice(func() { check([]float64{v}) })
			}
			s.twice(func() { check(append(s.uniform(2500), 1e300)) })
		}
	})
}

// exactly returns cosh x and sinh x if square is 1, or cos x and sin x if it is −1, from the
// Taylor series at a tiny angle and the formulas for a double one.
func exactly(x, square float64) (even, odd *big.Float) {
	const halvings = 120
	number := func(v float64) *big.Float { return big.NewFloat(v).SetPrec(400) }
	even, odd = number(1), number(math.Ldexp(x, -halvings))
	for range halvings {
		product := number(square)
		product.Mul(product, odd).Mul(product, odd)
		odd.Mul(odd, even).Mul(odd, number(2))
		even.Mul(even, even).Add(even, product)
	}
	return even, odd
}

func TestFunctionsAreAccurate(t *testing.T) {
	cases := []struct {
		name   string
		vector func(dst, x []float64)
		exact  func(x float64) *big.Float
		reach  float64
		ulps   float64
	}{
		{"Exp", Exp, func(x float64) *big.Float {
			c, s := exactly(math.Abs(x), 1)
			if c.Add(c, s); x < 0 {
				c.Quo(big.NewFloat(1), c)
			}
			return c
		}, 709, 1},
		{"Tanh", Tanh, func(x float64) *big.Float { c, s := exactly(x, 1); return s.Quo(s, c) }, 25, 3},
		{"Sin", Sin, func(x float64) *big.Float { _, s := exactly(x, -1); return s }, 1e10, 2},
		{"Cos", Cos, func(x float64) *big.Float { c, _ := exactly(x, -1); return c }, 1e10, 2},
	}
	onEachPath(t, func(t *testing.T, s *source) {
		if path == portable {
			t.Skip("this path is package math")
		}
		for _, c := range cases {
			x, got := s.uniform(600), s.blank(600)
			for i := range x {
				x[i] *= []float64{0.01, 1, 5, c.reach}[i%4]
			}
			c.vector(got, x)
			for i, v := range x {
				exact := c.exact(v)
				miss, _ := exact.Sub(exact, big.NewFloat(got[i])).Float64()
				if size := math.Abs(got[i]); math.Abs(miss) > c.ulps*(math.Nextafter(size, math.Inf(1))-size) {
					t.Fatalf("%s(%v) = %v is out by %g", c.name, v, got[i], miss)
				}
			}
		}
	})
}
