package gauss

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
)

// Sine is y = sin(x + Phase) in each coordinate. Phase may be nil.
type Sine struct{ Phase []float64 }

// SinCos returns the map to the sine and the cosine of each of the given coordinates in turn.
func SinCos(angles ...int) Map {
	var twice Select
	var phase []float64
	for _, angle := range angles {
		twice, phase = append(twice, angle, angle), append(phase, 0, math.Pi/2)
	}
	return Chain{twice, Sine{phase}}
}

func (f Sine) shifted(x autodiff.Expr) autodiff.Expr {
	if f.Phase == nil {
		return x
	}
	return x.Add(x.Graph().Row(f.Phase...))
}

// At implements Map.
func (f Sine) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return f.shifted(x).Sin(), nil }

// Moments returns the exact moments. With s and c the sine and cosine of the mean, and hᵢⱼ = −(Σᵢᵢ + Σⱼⱼ)/2:
//
//	E[yᵢ] = exp(−Σᵢᵢ/2) sᵢ    Cov[yᵢ, yⱼ] = exp(hᵢⱼ) ((cosh Σᵢⱼ − 1) sᵢsⱼ + sinh Σᵢⱼ cᵢcⱼ)
func (f Sine) Moments(x Gaussian, _ Integrator) Moments {
	sin, cos := f.shifted(x.Mean).Sin(), f.shifted(x.Mean).Cos()
	half := x.Cov.Diag().Scale(-0.5)
	decay, both := half.Exp(), half.T().Add(half)
	up, down := both.Add(x.Cov).Exp(), both.Sub(x.Cov).Exp() // both exponents are at most 0, however wide x is
	mean := decay.Mul(sin)
	second := up.Add(down).Mul(outer(sin)).Add(up.Sub(down).Mul(outer(cos))).Scale(0.5)
	return Moments{Gaussian{mean, second.Sub(outer(mean))}, decay.Mul(cos).Diagonal()}
}

// outer returns vᵀv for a row vector v.
func outer(v autodiff.Expr) autodiff.Expr { return v.T().MatMul(v) }
