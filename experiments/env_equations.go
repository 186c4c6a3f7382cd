package experiments

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/formula"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/suggest"
)

// equationPlant simulates env.ode. Its signals are those of env.signals, in order, and then the rest by name.
func equationPlant(s *Env) (plant, error) {
	signals := slices.Sorted(maps.Keys(s.ODE))
	if len(signals) == 0 {
		return plant{}, faultf("ode", "has no equations; give each signal's time derivative, as in {x: v, v: -k*x + u}")
	}
	if len(signals) > maxState {
		return plant{}, faultf("ode", "has %d equations; give at most %d", len(signals), maxState)
	}
	for i, declared := range slices.Backward(s.Signals) {
		k := slices.Index(signals, declared.Name)
		if k < 0 {
			return plant{}, under(join("signals", i), suggest.Unknown("signal", declared.Name, signals))
		}
		signals = slices.Insert(slices.Delete(signals, k, k+1), 0, declared.Name)
	}
	spec, err := s.ownSpec(signals)
	if err != nil {
		return plant{}, err
	}
	names := slices.Concat(signals, spec.ActionNames())
	point := make([]float64, len(names))
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		if slices.Contains(names, name) {
			return plant{}, faultf(join("parameters", name), "is also a signal or an action; give it a name of its own")
		}
		names, point = append(names, name), append(point, s.Parameters[name])
	}
	rates := make([]*formula.Formula, len(signals))
	for i, name := range signals {
		if rates[i], err = formula.Parse(s.ODE[name], names); err != nil {
			return plant{}, under(join("ode", name), err)
		}
		// ẋ = v declares v to be the rate of x.
		if k := slices.Index(signals, strings.TrimSpace(s.ODE[name])); k >= 0 && k != i && spec.Signals[k].RateOf == "" {
			spec.Signals[k].RateOf = name
		}
	}
	return plant{start: func(context.Context, io.Writer) (envs.Env, error) {
		x := autodiff.NewVariable("state", autodiff.Row(slices.Clone(point)...))
		program, err := autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr { return []autodiff.Expr{buildAll(rates, g.Var(x))} })
		if err != nil {
			return nil, err
		}
		return envs.NewODE(spec, func(rate, state, action []float64) {
			copy(x.Data[copy(x.Data, state):], action)
			program.Run()
			copy(rate, program.Outputs[0].Data)
		})
	}}, nil
}
