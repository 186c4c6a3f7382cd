package minimize

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Adam minimises the mean of a noisy f from start (Kingma and Ba, 2015). Each coordinate moves by about step at first,
// and by a tenth of that at the end.
//
// A gradient much longer than those before it is cut to their length, because one chaotic sample can make it as long
// as it likes. Where f is not finite, Adam takes back its last move and goes on with shorter ones.
//
// No single value of f can be trusted, so the result is the last finite point, with a running mean of the values.
func Adam(ctx context.Context, f Func, start []float64, evaluations int, step float64) (Result, error) {
	const (
		momentum, memory = 0.9, 0.99 // the decay of the gradient's first and second moments
		longest          = 2         // in usual lengths
	)
	r := Result{X: slices.Clone(start), Stop: Budget}
	x, gradient := slices.Clone(start), make([]float64, len(start))
	first, second := make([]float64, len(x)), make([]float64, len(x))
	usual, caution := 0.0, 1.0
	for r.Evaluations < evaluations {
		if ctx.Err() != nil {
			return r, ctx.Err()
		}
		value := f(x, gradient)
		length := floats.Norm(gradient, 2)
		if r.Evaluations++; !finite(value + length) {
			if r.Rejected++; r.Evaluations == 1 {
				return r, ErrNotFinite
			}
			copy(x, r.X)
			caution /= 2
			continue
		}
		copy(r.X, x)
		if r.Evaluations == 1 {
			r.Initial, r.Value = value, value
		}
		r.Value += (1 - momentum) * (value - r.Value)

		if usual == 0 {
			usual = length
		} else if length > longest*usual {
			floats.Scale(longest*usual/length, gradient)
			length = longest * usual
		}
		usual += (1 - momentum) * (length - usual)

		moves := float64(r.Evaluations - r.Rejected)
		decay := 0.55 + 0.45*math.Cos(math.Pi*float64(r.Evaluations)/float64(evaluations))
		rate := step * decay * caution * math.Sqrt(1-math.Pow(memory, moves)) / (1 - math.Pow(momentum, moves))
		for i, g := range gradient {
			first[i] += (1 - momentum) * (g - first[i])
			if second[i] += (1 - memory) * (g*g - second[i]); second[i] > 0 {
				x[i] -= rate * first[i] / math.Sqrt(second[i])
			}
		}
		caution = min(1, 1.1*caution)
	}
	return r, nil
}
