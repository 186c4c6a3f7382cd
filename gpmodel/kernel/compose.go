package kernel

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Sum is the kernel of a sum of independent functions.
type Sum []Kernel

// Cov implements Kernel.
func (k Sum) Cov(x, z autodiff.Expr) autodiff.Expr { return combine(k, autodiff.Expr.Add, x, z) }

// Adapt starts with the terms sharing the output's variance equally.
func (k Sum) Adapt(s Scales) (Kernel, []Hyperparameter) {
	s.Output /= math.Sqrt(float64(len(k)))
	terms, bounded := adaptParts(k, s, s.Output)
	return Sum(terms), bounded
}

// Product is the product of kernels: two points are alike if they are alike under every factor.
type Product []Kernel

// Cov implements Kernel.
func (k Product) Cov(x, z autodiff.Expr) autodiff.Expr { return combine(k, autodiff.Expr.Mul, x, z) }

// Adapt gives the first factor the output's units, and the others none.
func (k Product) Adapt(s Scales) (Kernel, []Hyperparameter) {
	factors, bounded := adaptParts(k, s, 1)
	return Product(factors), bounded
}

func combine(parts []Kernel, join func(a, b autodiff.Expr) autodiff.Expr, x, z autodiff.Expr) autodiff.Expr {
	requireParts(parts...)
	all := parts[0].Cov(x, z)
	for _, part := range parts[1:] {
		all = join(all, part.Cov(x, z))
	}
	return all
}

// adaptParts adapts the first part to s, and the others to an output of the given size.
func adaptParts(parts []Kernel, s Scales, laterOutput float64) (adapted []Kernel, bounded []Hyperparameter) {
	requireParts(parts...)
	for _, part := range parts {
		k, own := part.Adapt(s)
		adapted, bounded, s.Output = append(adapted, k), append(bounded, own...), laterOutput
	}
	return adapted, bounded
}

func requireParts(parts ...Kernel) {
	if len(parts) == 0 || slices.Contains(parts, nil) {
		autodiff.Failf("kernel: a sum, product or subset lacks a kernel; give one such as kernel.SE{}")
	}
}

// Subset is a kernel that reads only some of the inputs, given by position.
type Subset struct {
	Inputs []int
	Kernel Kernel
}

// Cov implements Kernel.
func (k Subset) Cov(x, z autodiff.Expr) autodiff.Expr {
	k.check(x.Cols())
	return k.Kernel.Cov(x.Take(autodiff.Cols, k.Inputs...), z.Take(autodiff.Cols, k.Inputs...))
}

// Adapt implements Kernel.
func (k Subset) Adapt(s Scales) (Kernel, []Hyperparameter) {
	k.check(len(s.Spread))
	own := Scales{Output: s.Output}
	for _, i := range k.Inputs {
		own.Center, own.Spread = append(own.Center, s.Center[i]), append(own.Spread, s.Spread[i])
	}
	inner, bounded := k.Kernel.Adapt(own)
	return Subset{slices.Clone(k.Inputs), inner}, bounded
}

func (k Subset) check(inputs int) {
	requireParts(k.Kernel)
	if len(k.Inputs) == 0 || slices.Min(k.Inputs) < 0 || slices.Max(k.Inputs) >= inputs {
		autodiff.Failf("kernel: a subset reads the inputs %v, and must read some of those from 0 to %d", k.Inputs, inputs-1)
	}
}
