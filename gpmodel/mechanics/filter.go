package mechanics

import (
	"errors"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Filter is a model whose weights learn from each new step, by an extended Kalman filter. Its terms and its noise stay
// as they were fitted. Programs that were compiled with it follow it. It serves one goroutine at a time.
type Filter struct {
	*Model
	problem *problem
}

// Filter returns a filter that starts from a copy of the model.
func (m *Model) Filter() (*Filter, error) {
	clone := func(v *autodiff.Variable) *autodiff.Variable {
		return autodiff.NewVariable(v.Name, autodiff.Value{Shape: v.Shape, Data: slices.Clone(v.Data)})
	}
	p, err := (&fit{layout: m.motion.layout, noise: m.noise}).problem(m.terms)
	return &Filter{&Model{m.motion, m.terms, m.noise, clone(m.weights), clone(m.root)}, p}, err
}

// Observe takes in one row of inputs and of changes, as in [Fit]. For each error e of variance r, with slopes h
// for the weights, Potter's form of the update is
//
//	φ = Rh    s = φᵀφ + r    w ← w + Rᵀφ e/s    R ← R − φφᵀR/(s + √(sr))
func (f *Filter) Observe(input, change []float64) error {
	p, n := f.problem, len(f.terms)
	if len(input) == 0 || len(change) == 0 {
		return errors.New("mechanics: there are no data")
	}
	inputs, changes := autodiff.Row(input...).Dense(), autodiff.Row(change...).Dense()
	if err := p.check(inputs, changes); err != nil {
		return err
	}
	p.setData(inputs, changes)
	at, root := p.at(slices.Clone(f.weights.Data)), f.root.Dense()
	var phi, gain mat.VecDense
	for k, slopes := range slices.Collect(slices.Chunk(at.slopes, n)) {
		e := at.errors[k] - floats.Dot(slopes, f.weights.Data) + floats.Dot(slopes, at.weights)
		phi.MulVec(root, mat.NewVecDense(n, slopes))
		doubt, r := mat.Dot(&phi, &phi), p.scale(k)*p.scale(k)
		r *= (freedom + e*e/(doubt+r)) / (freedom + 1) // Student's t takes a surprise to be partly noise
		if s := doubt + r; s < math.Inf(1) {
			gain.MulVec(root.T(), &phi)
			floats.AddScaled(f.weights.Data, e/s, gain.RawVector().Data)
			root.RankOne(root, -1/(s+math.Sqrt(s*r)), &phi, &gain)
		}
	}
	return nil
}
