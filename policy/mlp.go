package policy

import (
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
)

// MLP is a multilayer perceptron: linear layers with tanh between them. Its moments have no closed form.
type MLP struct{ Layers []Linear }

// NewMLP returns the Kind of MLP policy with hidden layers of the given widths, each at least 1.
// Hidden units start spread over the responsive part of tanh, and the output starts small.
func NewMLP(hidden ...int) Kind {
	return func(s Setup) Policy {
		var p MLP
		inputs := len(s.Samples[0])
		for i, width := range append(slices.Clone(hidden), s.Actions) {
			gain, offset := 1.0, 0.5
			if i == len(hidden) {
				gain, offset = 0.1, 0
			}
			p.Layers = append(p.Layers, Linear{
				Weights: randomVariable(fmt.Sprint("weights_", i), width, inputs, gain/math.Sqrt(float64(inputs)), s.Random),
				Bias:    randomVariable(fmt.Sprint("bias_", i), 1, width, offset, s.Random),
			})
			inputs = width
		}
		return p
	}
}

// Variables implements Policy.
func (p MLP) Variables() (all []*autodiff.Variable) {
	for _, layer := range p.Layers {
		all = append(all, layer.Variables()...)
	}
	return all
}

// At implements gauss.Map.
func (p MLP) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	for i, layer := range p.Layers {
		if i > 0 {
			x = x.Tanh()
		}
		x, _ = layer.At(x)
	}
	return x, nil
}
