package mechanics

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/vec"
	"gonum.org/v1/gonum/mat"
)

const (
	// The errors follow Student's t, so that an impact or a glitch does not bend the equations.
	freedom       = 4.0
	signalToNoise = 500 // at most
	block         = 20  // steps are predicted this many at a time, which keeps their slopes in the cache
)

// problem is the posterior of some terms' weights.
type problem struct {
	*fit
	terms      []term
	motion     *motion
	x, weights *autodiff.Variable
	program    *autodiff.Program // the driven signals' changes, and their slopes for the weights
}

func (f *fit) problem(terms []term) (p *problem, err error) {
	p = &problem{
		fit: f, terms: terms, motion: newMotion(f.layout, terms),
		x:       autodiff.NewVariable("inputs", autodiff.Zeros(block, f.one)),
		weights: autodiff.NewVariable("weights", autodiff.Zeros(1, len(terms))),
	}
	p.program, err = autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		changes, slopes := autodiff.RowJacobians(func(weights autodiff.Expr) autodiff.Expr {
			return p.motion.change(g.Var(p.x).Repeated(len(f.driven)), weights).Take(autodiff.Cols, f.driven...)
		}, g.Var(p.weights).Repeated(block), len(f.driven))
		return []autodiff.Expr{changes, slopes}
	})
	return p, err
}

// linearization holds the errors at some weights, by step and then by driven signal, and a row of slopes for each.
type linearization struct{ weights, errors, slopes []float64 }

func (p *problem) at(weights []float64) linearization {
	steps, _ := p.inputs.Dims()
	outputs, n := len(p.driven), len(weights)
	at := linearization{weights, make([]float64, steps*outputs), make([]float64, steps*outputs*n)}
	copy(p.weights.Data, weights)
	for first := 0; first < steps; first += block {
		for i := range block {
			mat.Row(p.x.Dense().RawRowView(i), min(first+i, steps-1), p.inputs)
		}
		p.program.Run()
		copy(at.errors[first*outputs:], p.program.Outputs[0].Data)
		copy(at.slopes[first*outputs*n:], p.program.Outputs[1].Data)
	}
	for k, predicted := range at.errors {
		at.errors[k] = p.changes.At(k/outputs, p.driven[k%outputs]) - predicted
	}
	return at
}

// loss returns the negative logarithm of the posterior, up to a constant.
func (p *problem) loss(at linearization) (sum float64) {
	for k, e := range at.errors {
		e /= p.scale(k)
		sum += (freedom + 1) / 2 * math.Log1p(e*e/freedom)
	}
	for k, t := range p.terms {
		z := (at.weights[k] - t.mean) / t.std
		sum += z * z / 2
	}
	return sum
}

// precision returns the weight of error k in the least squares that touch the loss from above.
func (p *problem) precision(at linearization, k int) float64 {
	return (freedom + 1) / (freedom*p.scale(k)*p.scale(k) + at.errors[k]*at.errors[k])
}

// scale returns the scale of error k.
func (p *problem) scale(k int) float64 { return p.noise[k%len(p.noise)] * p.haste[k/len(p.noise)] }

// normal returns the normal equations of those least squares: hessian·step = descent.
func (p *problem) normal(at linearization) (hessian, descent []float64) {
	n := len(p.terms)
	weighted := make([]float64, len(at.slopes))
	hessian, descent = make([]float64, n*n), make([]float64, n)
	for k, e := range at.errors {
		row := weighted[k*n:][:n]
		vec.Scale(row, at.slopes[k*n:], p.precision(at, k))
		vec.AddScaled(descent, row, e)
	}
	p.work.MatMul(hessian, weighted, at.slopes, n, len(at.errors), n, true, false)
	for k, t := range p.terms {
		hessian[k*n+k] += 1/(t.std*t.std) + 1e-12*hessian[k*n+k]
		descent[k] -= (at.weights[k] - t.mean) / (t.std * t.std)
	}
	return hessian, descent
}

// renoise scales the noise to the errors, counting only the degrees of freedom that the weights have not used up
// (MacKay, 1992). It returns the greatest change in a logarithm.
func (p *problem) renoise(at linearization, cov []float64) (moved float64) {
	free := float64(len(at.errors))
	for k, t := range p.terms {
		free -= 1 - cov[k*len(p.terms)+k]/(t.std*t.std)
	}
	squares := make([]float64, len(p.noise))
	for k, e := range at.errors {
		squares[k%len(squares)] += p.precision(at, k) * e * e
	}
	for o, i := range p.driven {
		least := max(math.Sqrt2*p.spec.Signals[i].NoiseStd, p.usualChange(i)/signalToNoise)
		noise := max(least, p.noise[o]*math.Sqrt(squares[o]*float64(len(squares))/max(free, 1)))
		moved, p.noise[o] = max(moved, math.Abs(math.Log(noise/p.noise[o]))), noise
	}
	return moved
}
