package cost

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/formula"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Signal is a state or an action that formulas can name.
type Signal struct {
	Name string
	// Angle says that the signal is in radians, and that a whole turn changes nothing.
	Angle bool
}

// Term is Weight·Cost(Of).
type Term struct {
	// Weight is 1 if it is left at 0.
	Weight float64
	// Of holds the formulas that Cost reads, in the language of package formula. Nil means all signals.
	Of []string
	// Cost is any map with one output.
	Cost gauss.Map
}

// New returns the sum of the terms, as a map of rows that hold the signals. Any error is an [*Error].
//
// A formula is an angle if it is a constant plus whole multiples of Angle signals. [Saturating] and [Quadratic]
// measure an angle's distance Δ from its target along the chord (sin Δ, 1 − cos Δ), so that whole turns do not count.
//
// The formulas get exact moments if they are affine in the signals and in sines and cosines of them; a term with any
// other formula needs the fallback of [gauss.Exact]. The terms then take the formulas to be jointly Gaussian.
// The variance includes the covariance of each pair of terms: exactly if one of the two is saturating, quadratic or
// linear, and otherwise to second order.
func New(signals []Signal, terms ...Term) (gauss.Map, error) {
	if len(terms) == 0 {
		return nil, invalid("cost", whole, "there are no terms; give at least one")
	}
	total, inputs := make(sum, len(terms)), make([][]*formula.Formula, len(terms))
	for i, term := range terms {
		var err *Error
		if inputs[i], total[i].core, err = term.prepare(signals); err != nil {
			err.Term = i
			return nil, err
		}
		total[i].name, total[i].weight = fmt.Sprintf("cost[%d]", i), cmp.Or(term.Weight, 1)
	}
	all, columns := features(inputs)
	for i := range total {
		total[i].columns = columns[i]
	}
	return gauss.Chain{all, total}, nil
}

// prepare returns the term as a core and the formulas that it reads. The affine part of a standard cost moves into
// the formulas, where it takes no extra work.
func (t Term) prepare(signals []Signal) (inputs []*formula.Formula, core gauss.Map, err *Error) {
	if !isFinite(t.Weight) {
		return nil, nil, invalid("weight", whole, "is %v; give a finite number", t.Weight)
	}
	if inputs, err = t.formulas(signals); err != nil {
		return nil, nil, err
	}
	switch t.Cost.(type) {
	case nil:
		return nil, nil, invalid("cost", whole, "is missing; give one such as cost.Saturating")
	case Saturating, Quadratic, Linear, Hinge, *Saturating, *Quadratic, *Linear, *Hinge:
		f, err := t.Cost.(standard).form(len(inputs))
		if err != nil {
			return nil, nil, err
		}
		return f.coordinates(inputs, signals), f.core, nil
	}
	return inputs, t.Cost, probe(t.Cost, len(inputs))
}

func (t Term) formulas(signals []Signal) ([]*formula.Formula, *Error) {
	names := make([]string, len(signals))
	for i, s := range signals {
		names[i] = s.Name
	}
	texts := t.Of
	if texts == nil {
		texts = names
	}
	if len(texts) == 0 || len(names) == 0 {
		return nil, invalid("of", whole, "there is nothing to read; give at least one signal and one formula")
	}
	formulas := make([]*formula.Formula, len(texts))
	for i, text := range texts {
		var err error
		if formulas[i], err = formula.Parse(text, names); err != nil {
			return nil, &Error{Field: "of", Entry: i, Err: err}
		}
	}
	return formulas, nil
}

// probe checks that a user's cost gives one number for each point.
func probe(c gauss.Map, inputs int) *Error {
	points := inputs + 1 // so that rows cannot pass for columns
	err := autodiff.Try(func() {
		y, _ := c.At(autodiff.NewGraph().Var(autodiff.NewVariable("x", autodiff.Zeros(points, inputs))))
		if y == nil {
			autodiff.Failf("gives nothing; return a column, with the cost of each row")
		} else if y.Shape() != autodiff.Zeros(points, 1).Shape {
			autodiff.Failf("gives a %v value for %d points; return a column, with the cost of each row", y.Shape(), points)
		}
	})
	if err != nil {
		return &Error{Field: "cost", Entry: whole, Err: err}
	}
	return nil
}

// coordinates returns (x − target)·mix for the formulas x. For a distance, sin Δ stands in for an angle's
// difference Δ, and 1 − cos Δ is a further coordinate with that angle's own weight.
func (f form) coordinates(x []*formula.Formula, signals []Signal) []*formula.Formula {
	var isDistance bool
	switch f.core.(type) {
	case well, bowl:
		isDistance = true
	}
	var coordinates []*formula.Formula
	differences := make([]*formula.Formula, len(x))
	for i := range x {
		differences[i] = formula.Combine(-f.target[i], []float64{1}, x[i])
		if isDistance && isAngle(x[i].Series(), signals) {
			weight := floats.Norm(f.mix.RawRowView(i), 2)
			coordinates = append(coordinates, formula.Combine(weight, []float64{-weight}, differences[i].Cos()))
			differences[i] = differences[i].Sin()
		}
	}
	for j := range f.mix.RawMatrix().Cols {
		coordinates = append(coordinates, formula.Combine(0, mat.Col(nil, j, f.mix), differences...))
	}
	return coordinates
}

func isAngle(s *formula.Series, signals []Signal) bool {
	if s == nil || len(s.Waves) > 0 {
		return false
	}
	for i, multiple := range s.Slope {
		if multiple != 0 && (!signals[i].Angle || multiple != math.Trunc(multiple)) {
			return false
		}
	}
	return slices.ContainsFunc(s.Slope, func(multiple float64) bool { return multiple != 0 })
}
