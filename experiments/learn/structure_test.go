package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

// declared returns a learner for a pendulum, after a change to its configuration or its declaration.
func declared(t *testing.T, change func(*Config, *envs.Spec)) (*Learner, error) {
	spec := envs.Spec{
		Signals:  []envs.Signal{{Name: "theta", Angle: true, Start: &envs.Start{Std: 0.1}}, {Name: "spin", RateOf: "theta"}},
		Actions:  []envs.Action{{Name: "torque", Lower: -1, Upper: 1}},
		TimeStep: 0.1,
	}
	c := Config{
		Env: func(context.Context) (envs.Env, error) {
			return envs.NewODE(spec, func(rate, _, _ []float64) { clear(rate) })
		},
		Cost: []cost.Term{{Of: []string{"theta"}, Cost: cost.Saturating{}}}, Horizon: 10,
	}
	change(&c, &spec)
	return New(t.Context(), c)
}

func manySignals(_ *Config, s *envs.Spec) {
	for i := range 40 {
		s.Signals = append(s.Signals, envs.Signal{Name: fmt.Sprint("s", i)})
	}
}

func TestTheStructureAndThePolicyFollowTheDeclaration(t *testing.T) {
	const local, rbf, linear = "policy.Local", "policy.RBF", "policy.Linear"
	for name, c := range map[string]struct {
		change    func(*Config, *envs.Spec)
		structure Structure
		policy    string
	}{
		"a rate":             {func(*Config, *envs.Spec) {}, Mechanics, local},
		"a delay":            {func(c *Config, _ *envs.Spec) { c.Delay = 2 }, Mechanics, local},
		"no angle, no start": {func(_ *Config, s *envs.Spec) { s.Signals[0] = envs.Signal{Name: "theta"} }, Mechanics, local},
		"a wide start":       {func(_ *Config, s *envs.Spec) { s.Signals[0].Start.Std = 1.8 }, Mechanics, rbf},
		"an unknown start":   {func(_ *Config, s *envs.Spec) { s.Signals[0].Start = nil }, Mechanics, rbf},
		"a chosen policy":    {func(c *Config, _ *envs.Spec) { c.Policy = policy.NewLinear }, Mechanics, linear},
		"no rate":            {func(_ *Config, s *envs.Spec) { s.Signals[1].RateOf = "" }, Trapezoid, rbf},
		"many signals":       {manySignals, Trapezoid, rbf},
		"a history":          {func(c *Config, _ *envs.Spec) { c.History = 1 }, Trapezoid, rbf},
		"a prior mean":       {func(c *Config, _ *envs.Spec) { c.Fit.Mean = gauss.Select{0, 0} }, Trapezoid, rbf},
		"moment matching":    {func(c *Config, _ *envs.Spec) { c.Rollout = rollout.Gaussian{} }, Trapezoid, rbf},
		"a recursive model":  {func(c *Config, _ *envs.Spec) { c.Model = gpmodel.Recursive{} }, Trapezoid, rbf},
		"plain":              {func(c *Config, _ *envs.Spec) { c.Structure = Plain }, Plain, rbf},
		"local on GPs":       {func(c *Config, _ *envs.Spec) { c.Structure, c.Policy = Trapezoid, policy.NewLocal(3) }, Trapezoid, local},
		"a planner":          {func(c *Config, _ *envs.Spec) { c.Planner = &Planner{} }, Mechanics, local},
		"a planner that forgets": {
			func(c *Config, _ *envs.Spec) { c.Planner, c.Model = &Planner{}, gpmodel.Recursive{Forgetting: true} }, Trapezoid, local,
		},
	} {
		l, err := declared(t, c.change)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		p := l.config.Policy(policy.Setup{Samples: [][]float64{{0}}, Actions: 1, Random: stream(0, 0, "")})
		if kind := fmt.Sprintf("%T", p); l.config.Structure != c.structure || kind != c.policy || l.local != (kind == local) {
			t.Errorf("%s: got %s and %s, want %s and %s", name, l.config.Structure, kind, c.structure, c.policy)
		}
	}
}

func TestAFaultySettingIsNamed(t *testing.T) {
	for _, c := range []struct {
		field, want string
		change      func(*Config, *envs.Spec)
	}{
		{"Structure", `"rigid" is none of`, func(c *Config, _ *envs.Spec) { c.Structure = "rigid" }},
		{"Structure", "the rate of another", func(c *Config, s *envs.Spec) { c.Structure, s.Signals[1].RateOf = Mechanics, "" }},
		{"Structure", "signals", func(c *Config, s *envs.Spec) { c.Structure = Mechanics; manySignals(c, s) }},
		{"Structure", "history", func(c *Config, _ *envs.Spec) { c.Structure, c.History = Mechanics, 1 }},
		{"Structure", "prior mean", func(c *Config, _ *envs.Spec) { c.Structure, c.Fit.Mean = Mechanics, gauss.Select{0, 0} }},
		{"Structure", "forgetting", func(c *Config, _ *envs.Spec) { c.Structure, c.Model = Mechanics, gpmodel.Recursive{Forgetting: true} }},
		{"Search.Direct", "local policy", func(c *Config, _ *envs.Spec) { c.Search.Direct = true }},
		{"Search.Direct", "planner", func(c *Config, _ *envs.Spec) { c.Search.Direct, c.Planner = true, &Planner{} }},
		{"Policy", "only one", func(c *Config, _ *envs.Spec) { c.Planner, c.Policy = &Planner{}, policy.NewLinear }},
		{"Episodes", "leave this out", func(c *Config, _ *envs.Spec) { c.Planner, c.Episodes = &Planner{}, 5 }},
		{"Planner.Iterations", "-1 is not", func(c *Config, _ *envs.Spec) { c.Planner = &Planner{Iterations: -1} }},
		{"Fit.MinNoiseStd", "one for each signal", func(c *Config, _ *envs.Spec) { c.Fit.MinNoiseStd = []float64{1} }},
		{"RandomRange", "1.5 is not", func(c *Config, _ *envs.Spec) { c.RandomRange = 1.5 }},
		{"RandomRange", "NaN is not", func(c *Config, _ *envs.Spec) { c.RandomRange = math.NaN() }},
	} {
		_, err := declared(t, c.change)
		if fault, ok := errors.AsType[*SettingError](err); !ok || fault.Field != c.field || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a fault in %s that says %q", err, c.field, c.want)
		}
	}
}
