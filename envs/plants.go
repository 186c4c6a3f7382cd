package envs

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Plant is a built-in simulator, one of the benchmark tasks of the PILCO toolbox. docs/plants.md describes each.
type Plant struct {
	Name    string
	Summary string
	// Parameters holds the default of each physical parameter, in SI units.
	Parameters map[string]float64

	build func(parameters map[string]float64) (*ODE, error)
}

// Plants lists the built-in plants, from the easiest to the hardest.
func Plants() []Plant {
	return []Plant{pendulum(), cartPole(), doublePendulum(), pendubot(), cartDoublePendulum(), unicycle()}
}

// FindPlant returns the built-in plant of that name.
func FindPlant(name string) (Plant, error) {
	var names []string
	for _, p := range Plants() {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Plant{}, fmt.Errorf("unknown plant %q; choose from %s", name, strings.Join(names, ", "))
}

// New returns a [Simulator] of the plant, with the given parameters in place of their defaults.
func (p Plant) New(parameters map[string]float64) (Env, error) {
	if p.build == nil {
		return nil, fmt.Errorf("plant %q is not built in; take one from Plants, or use NewODE", p.Name)
	}
	known := slices.Sorted(maps.Keys(p.Parameters))
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s has no parameter %q; choose from %s", p.Name, name, strings.Join(known, ", "))
		}
	}
	values := maps.Clone(p.Parameters)
	maps.Copy(values, parameters)
	for _, name := range known {
		if err := checkParameter(name, values[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	ode, err := p.build(values)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	return ode, nil
}

func checkParameter(name string, value float64) error {
	mayVanish := name == "friction" || name == "gravity"
	switch {
	case finite(value) && (value > 0 || mayVanish && value == 0):
		return nil
	case mayVanish:
		return fmt.Errorf("parameter %q is %v; give a finite number, 0 or more", name, value)
	default:
		return fmt.Errorf("parameter %q is %v; give a finite number above 0", name, value)
	}
}

const gravity = 9.82 // the benchmark's value

func position(name string, noise, spread float64) Signal {
	return Signal{Name: name, Unit: "m", NoiseStd: noise, Start: &Start{Std: spread}}
}

func angle(name string, noise float64, start Start) Signal {
	return Signal{Name: name, Unit: "rad", Angle: true, NoiseStd: noise, Start: &start}
}

func rateOf(of Signal, noise, spread float64) Signal {
	return Signal{Name: of.Name + "_dot", Unit: of.Unit + "/s", RateOf: of.Name, NoiseStd: noise, Start: &Start{Std: spread}}
}

func force(limit float64) Action {
	return Action{Name: "force", Unit: "N", Lower: -limit, Upper: limit}
}

func torque(name string, limit float64) Action {
	return Action{Name: name, Unit: "N m", Lower: -limit, Upper: limit}
}
