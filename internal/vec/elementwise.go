package vec

import "math"

// These functions fill dst, which may be one of their inputs.

// Add sets dst = a + b.
func Add(dst, a, b []float64) { add(dst, a[:len(dst)], b[:len(dst)]) }

// Sub sets dst = a − b.
func Sub(dst, a, b []float64) { sub(dst, a[:len(dst)], b[:len(dst)]) }

// Mul sets dst = a·b.
func Mul(dst, a, b []float64) { mul(dst, a[:len(dst)], b[:len(dst)]) }

// Div sets dst = a/b.
func Div(dst, a, b []float64) { div(dst, a[:len(dst)], b[:len(dst)]) }

// Scale sets dst = s·a.
func Scale(dst, a []float64, s float64) { scale(dst, a[:len(dst)], s) }

// AddScaled adds s·a to dst.
func AddScaled(dst, a []float64, s float64) { addScaled(dst, a[:len(dst)], s) }

// Sum returns Σ aᵢ.
func Sum(a []float64) float64 { return sum(a) }

// Sqrt sets dst = √x.
func Sqrt(dst, x []float64) { sqrt(dst, x[:len(dst)]) }

// Positive sets dst to 1 where x > 0, and to 0 elsewhere.
func Positive(dst, x []float64) { positive(dst, x[:len(dst)]) }

// Exp sets dst = eˣ, to about one ulp.
func Exp(dst, x []float64) { exp(dst, x[:len(dst)]) }

// MulExp2 sets dst = a·2ˣ, with 2ˣ no less than 2⁻⁷⁰⁰. That is quicker than Exp. dst may be x, but not a.
func MulExp2(dst, a, x []float64) { mulExp2(dst, a[:len(dst)], x[:len(dst)]) }

// Tanh sets dst = tanh x, to about three ulps.
func Tanh(dst, x []float64) { tanh(dst, x[:len(dst)]) }

// Sin sets dst = sin x, to about 2e-16.
func Sin(dst, x []float64) { periodic(dst, x, sin, math.Sin) }

// Cos sets dst = cos x, to about 2e-16.
func Cos(dst, x []float64) { periodic(dst, x, cos, math.Cos) }

// SinCos does the work of Sin and Cos in the time of one. cos may be x, but sin may not.
func SinCos(sin, cos, x []float64) {
	if x = x[:len(sin)]; dot(x, x) <= largestAngle*largestAngle {
		sinCos(sin, cos[:len(sin)], x)
	} else {
		sinCosPortable(sin, cos, x)
	}
}

// largestAngle is the most that the kernels can reduce.
const largestAngle = 0x1p40

// periodic uses the kernel, except on stretches that hold an angle too large for it.
func periodic(dst, x []float64, kernel func(dst, x []float64), scalar func(float64) float64) {
	const stretch = 1024
	for from := 0; from < len(dst); from += stretch {
		to := min(from+stretch, len(dst))
		if angles := x[from:to]; dot(angles, angles) <= largestAngle*largestAngle {
			kernel(dst[from:to], angles)
		} else {
			each(dst[from:to], angles, scalar)
		}
	}
}

func each(dst, x []float64, f func(float64) float64) {
	for i := range dst {
		dst[i] = f(x[i])
	}
}

func mulExp2Portable(dst, a, x []float64) {
	flooredExp2(dst, x)
	mulPortable(dst, dst, a)
}

func positivePortable(dst, x []float64) {
	for i := range dst {
		if x[i] > 0 {
			dst[i] = 1
		} else {
			dst[i] = 0
		}
	}
}

func sinCosPortable(sin, cos, x []float64) {
	for i := range sin {
		sin[i], cos[i] = math.Sincos(x[i])
	}
}

func sqrtPortable(dst, x []float64) { each(dst, x, math.Sqrt) }
func expPortable(dst, x []float64)  { each(dst, x, math.Exp) }
func tanhPortable(dst, x []float64) { each(dst, x, math.Tanh) }
func sinPortable(dst, x []float64)  { each(dst, x, math.Sin) }
func cosPortable(dst, x []float64)  { each(dst, x, math.Cos) }

func addPortable(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func subPortable(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

func mulPortable(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func divPortable(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

func scalePortable(dst, a []float64, s float64) {
	for i, v := range a[:len(dst)] {
		dst[i] = s * v
	}
}

func addScaledPortable(dst, a []float64, s float64) {
	a = a[:len(dst)]
	whole := len(dst) &^ 3
	for i := 0; i < whole; i += 4 {
		y, x := dst[i:i+4:i+4], a[i:i+4:i+4]
		y[0], y[1], y[2], y[3] = y[0]+s*x[0], y[1]+s*x[1], y[2]+s*x[2], y[3]+s*x[3]
	}
	for i := whole; i < len(dst); i++ {
		dst[i] += s * a[i]
	}
}

// dotPortable keeps four sums, so that no addition waits for the one before.
func dotPortable(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	whole := len(a) &^ 3
	for i := 0; i < whole; i += 4 {
		x, y := a[i:i+4:i+4], b[i:i+4:i+4]
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	return (s0 + s1) + (s2 + s3) + shortDot(a[whole:], b[whole:])
}

func shortDot(a, b []float64) (total float64) {
	for i := range a {
		total += a[i] * b[i]
	}
	return total
}

func sumPortable(a []float64) (total float64) {
	for _, v := range a {
		total += v
	}
	return total
}
