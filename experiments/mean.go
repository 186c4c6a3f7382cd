package experiments

import (
	"maps"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/formula"
	"github.com/gopilco/pilco/internal/suggest"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// priorMean returns model.mean as a map from the model's inputs to the change of each signal, or nil if there is none.
func (e *Experiment) priorMean(s rollout.State) (gauss.Map, error) {
	if len(e.Model.Mean) == 0 {
		return nil, nil
	}
	signals := s.Spec.SignalNames()
	for _, name := range slices.Sorted(maps.Keys(e.Model.Mean)) {
		if !slices.Contains(signals, name) {
			return nil, under(join("model.mean", name), suggest.Unknown("signal", name, signals))
		}
	}
	variables, inputs := slices.Concat(signals, s.Spec.ActionNames()), inputLayout(s)
	changes := make([]*formula.Formula, len(signals))
	for i, name := range signals {
		text, ok := e.Model.Mean[name]
		if !ok {
			text = "0"
		}
		var err error
		if changes[i], err = formula.Parse(text, variables); err != nil {
			return nil, under(join("model.mean", name), err)
		}
	}
	if a, b, ok := inputs.affine(changes); ok {
		return gauss.Lazy(func(g *autodiff.Graph) gauss.Map { return gauss.Affine{A: g.Const(a), B: g.Const(b)} }), nil
	}
	return gauss.Func(func(x autodiff.Expr) autodiff.Expr { return buildAll(changes, inputs.variables(x)) }), nil
}

// buildAll returns a column for each formula.
func buildAll(formulas []*formula.Formula, x autodiff.Expr) autodiff.Expr {
	columns := make([]autodiff.Expr, len(formulas))
	for i, f := range formulas {
		columns[i] = f.Build(x)
	}
	return autodiff.Concat(autodiff.Cols, columns...)
}

// layout says where the model's inputs hold each signal and action: in one column, or as a sine and a cosine.
type layout struct {
	columns [][]int
	width   int
}

func inputLayout(s rollout.State) layout {
	names := s.Names(s.ModelInputs())
	l := layout{width: len(names)}
	for _, signal := range s.Spec.Signals {
		columns := []int{slices.Index(names, signal.Name)}
		if signal.Angle {
			columns = []int{slices.Index(names, "sin("+signal.Name+")"), slices.Index(names, "cos("+signal.Name+")")}
		}
		l.columns = append(l.columns, columns)
	}
	for i := range s.Spec.Actions {
		l.columns = append(l.columns, []int{l.width - (1+s.History)*len(s.Spec.Actions) + i})
	}
	return l
}

// variables recovers the signals and actions from the inputs, with each angle in (−π, π].
func (l layout) variables(x autodiff.Expr) autodiff.Expr {
	parts := make([]autodiff.Expr, len(l.columns))
	for i, c := range l.columns {
		if parts[i] = x.Col(c[0]); len(c) == 2 {
			parts[i] = parts[i].Atan2(x.Col(c[1]))
		}
	}
	return autodiff.Concat(autodiff.Cols, parts...)
}

// affine writes the formulas as xA + b in the inputs x, if that can be done. Their moments are then exact.
func (l layout) affine(formulas []*formula.Formula) (a, b autodiff.Value, ok bool) {
	a, b = autodiff.Zeros(l.width, len(formulas)), autodiff.Zeros(1, len(formulas))
	nonzero := func(x float64) bool { return x != 0 }
	for j, f := range formulas {
		series := f.Series()
		if series == nil {
			return a, b, false
		}
		b.Data[j] = series.Constant
		for i, slope := range series.Slope {
			if slope != 0 && len(l.columns[i]) == 2 {
				return a, b, false
			}
			a.Dense().Set(l.columns[i][0], j, slope)
		}
		for _, wave := range series.Waves {
			i := slices.IndexFunc(wave.Frequency, nonzero)
			if len(l.columns[i]) != 2 || wave.Frequency[i] != 1 || slices.ContainsFunc(wave.Frequency[i+1:], nonzero) {
				return a, b, false
			}
			sin, cos := l.columns[i][0], l.columns[i][1]
			a.Dense().Set(sin, j, a.Dense().At(sin, j)-imag(wave.Amplitude))
			a.Dense().Set(cos, j, a.Dense().At(cos, j)+real(wave.Amplitude))
		}
	}
	return a, b, true
}
