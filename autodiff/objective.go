package autodiff

import "slices"

// Objective is a compiled scalar function of some variables, with its gradient, in the form that optimisers take.
// A point lists the variables' entries one after the other.
type Objective struct {
	*Program
	variables []*Variable
}

// NewObjective compiles a scalar formula and its gradient for the given variables.
func NewObjective(variables []*Variable, formula func(g *Graph) Expr) (*Objective, error) {
	p, err := Compile(func(g *Graph) []Expr {
		wrt := mapped(variables, g.Var)
		for i, v := range variables {
			require(!v.Slow, "%s is marked Slow, and so cannot be optimised", v.Name)
			require(slices.Index(variables, v) == i, "%s is listed twice among the variables", v.Name)
		}
		value, gradients := ValueAndGrad(formula(g), wrt...)
		return append([]Expr{value}, gradients...)
	})
	if err != nil {
		return nil, err
	}
	return &Objective{p, variables}, nil
}

// Point returns a copy of the variables' entries.
func (o *Objective) Point() (x []float64) {
	for _, v := range o.variables {
		x = append(x, v.Data...)
	}
	return x
}

// Set writes a point into the variables.
func (o *Objective) Set(x []float64) {
	for _, v := range o.variables {
		x = x[copy(v.Data, x):]
	}
}

// Evaluate moves the variables to x, writes the gradient there and returns the value.
func (o *Objective) Evaluate(x, gradient []float64) float64 {
	o.Set(x)
	o.Run()
	for _, part := range o.Outputs[1:] {
		gradient = gradient[copy(gradient, part.Data):]
	}
	return o.Outputs[0].Data[0]
}
