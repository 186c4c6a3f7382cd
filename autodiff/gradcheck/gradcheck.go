// Package gradcheck compares the gradient of a formula with finite differences. In a test it is one line:
//
//	gradcheck.Test(t, formula, policy.Variables()...)
package gradcheck

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// Tolerance is the relative error above which Test fails.
const Tolerance = 1e-6

// Result describes the entry of the gradient that agrees worst with finite differences.
type Result struct {
	Variable          string
	Index             int // among the variable's entries, counted by rows
	Analytic, Numeric float64
	// Absolute is |Analytic − Numeric|. Relative divides it by the largest entry of that variable's gradient,
	// or by a thousandth of the largest entry of all if that is more.
	Absolute, Relative float64
	// Rounding is about how far rounding errors in the function's value may have moved Numeric.
	Rounding float64
}

func (r Result) String() string {
	return fmt.Sprintf("%s[%d]: gradient %.10g, finite differences %.10g (absolute error %.2g, relative %.2g)",
		r.Variable, r.Index, r.Analytic, r.Numeric, r.Absolute, r.Relative)
}

// T is the part of testing.TB that Test uses.
type T interface {
	Helper()
	Errorf(format string, args ...any)
}

// Test fails a test unless Check succeeds with a relative error of at most Tolerance.
func Test(t T, formula func(g *autodiff.Graph) autodiff.Expr, variables ...*autodiff.Variable) {
	t.Helper()
	if worst, err := Check(formula, variables...); err != nil {
		t.Errorf("gradient check: %v", err)
	} else if worst.Relative > Tolerance {
		t.Errorf("wrong gradient: %v", worst)
	}
}

// Check compares every entry of the formula's gradient, at the variables' present values, which it leaves as they were.
// A formula that is not a scalar is checked through a fixed random combination of its entries.
func Check(formula func(g *autodiff.Graph) autodiff.Expr, variables ...*autodiff.Variable) (Result, error) {
	combined := func(g *autodiff.Graph) autodiff.Expr { return combine(formula(g)) }
	objective, err := autodiff.NewObjective(variables, combined)
	if err != nil {
		return Result{}, err
	}
	if err := objective.Trace(); err != nil {
		return Result{}, err
	}
	plain, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr { return []autodiff.Expr{combined(g)} })
	if err != nil {
		return Result{}, err
	}
	gradients := make([][]float64, len(variables))
	for i := range gradients {
		gradients[i] = objective.Outputs[1+i].Data
	}
	return Compare(func() float64 { plain.Run(); return plain.Outputs[0].Data[0] }, variables, gradients)
}

func combine(y autodiff.Expr) autodiff.Expr {
	if y.Shape().Size() == 1 {
		return y
	}
	random, weights := rand.New(rand.NewPCG(1, 2)), make([]float64, y.Shape().Size())
	for i := range weights {
		weights[i] = random.NormFloat64()
	}
	return y.Flat().Mul(y.Graph().Row(weights...)).Sum()
}

// Compare is Check for any function of the variables, with its gradient for each of them given.
func Compare(value func() float64, variables []*autodiff.Variable, gradients [][]float64) (worst Result, err error) {
	if len(variables) == 0 {
		return worst, errors.New("there are no variables to check")
	}
	worst.Relative = -1
	noise := roundingError(value, variables)
	floor := max(largest(slices.Concat(gradients...))/1000, math.SmallestNonzeroFloat64)
	for k, v := range variables {
		scale := max(largest(gradients[k]), floor)
		for i, analytic := range gradients[k] {
			numeric, rounding := derivative(value, &v.Data[i], noise, scale*Tolerance/100)
			if math.IsNaN(analytic-numeric) || math.IsInf(analytic-numeric, 0) {
				return worst, fmt.Errorf("%s[%d]: the gradient is %v and finite differences give %v", v.Name, i, analytic, numeric)
			}
			absolute := math.Abs(analytic - numeric)
			if relative := absolute / max(scale, math.Abs(numeric)); relative > worst.Relative {
				worst = Result{v.Name, i, analytic, numeric, absolute, relative, rounding}
			}
		}
	}
	return worst, nil
}

func largest(xs []float64) (size float64) {
	for _, x := range xs {
		size = max(size, math.Abs(x))
	}
	return size
}

// roundingError estimates the noise in the function's value, from second differences over steps too short to see curvature.
// Without it, two noisy estimates of a derivative that agree by chance would pass for an accurate one.
func roundingError(value func() float64, variables []*autodiff.Variable) float64 {
	middle := value()
	noise := 1e-16 * math.Abs(middle)
	for _, v := range variables {
		for i, center := range v.Data {
			at := func(step float64) float64 { v.Data[i] = center + step*max(math.Abs(center), 0.1); return value() }
			if half := math.Abs(at(1e-12)+at(-1e-12)-2*middle) / 2; half > noise {
				noise = half
			}
			v.Data[i] = center
		}
	}
	return noise
}

// derivative extrapolates central differences to a step of zero (Ridders' method). No one step suits every
// function, so it shrinks the step until its own error estimate is below enough, and returns the best estimate seen.
func derivative(value func() float64, x *float64, noise, enough float64) (best, bestRounding float64) {
	const shrink, steps, order = 2.5, 16, 4
	center := *x
	defer func() { *x = center }()
	at := func(point float64) float64 { *x = point; return value() }

	best, bestError := math.NaN(), math.Inf(1)
	var previous []float64
	h := 0.01 * max(math.Abs(center), 0.1)
	for range steps {
		rounding := noise / h
		if bestError <= max(enough, rounding) {
			break
		}
		row, factor := []float64{(at(center+h) - at(center-h)) / (2 * h)}, 1.0
		for j, coarse := range previous[:min(len(previous), order)] {
			factor *= shrink * shrink
			row = append(row, row[j]+(row[j]-coarse)/(factor-1))
			if estimate := max(math.Abs(row[j+1]-coarse), rounding); estimate < bestError {
				best, bestError, bestRounding = row[j+1], estimate, rounding
			}
		}
		previous, h = row, h/shrink
	}
	return best, bestRounding
}
