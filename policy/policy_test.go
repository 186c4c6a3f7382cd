package policy_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/reference"
	"github.com/gopilco/pilco/internal/reference/toolbox"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout/gauss"
)

func TestReferencePolicies(t *testing.T) {
	type policyCase struct {
		toolbox.MomentsCase
		Policy toolbox.Policy
	}
	reference.Each(t, "toolbox/policy.json", func(t *testing.T, c policyCase) {
		f, _ := c.Policy.Build()
		c.Check(t, f, 1e-9)
	})
}

// heaterAndValve returns a policy of three features for a heater in [0, 100] beside a valve in [−1, 1].
func heaterAndValve(kind policy.Kind, gain float64) policy.Bounded {
	random := rand.New(rand.NewPCG(1, 2))
	p := policy.Bounded{
		Inner:  kind(policy.Setup{Samples: [][]float64{{0, 1, 0}, {1, 0, -1}, {-1, -1, 1}}, Actions: 2, Random: random}),
		Center: []float64{0.1, 0, -0.2}, Spread: []float64{1, 2, 0.5},
		Limits: policy.Squash{Lower: []float64{0, -1}, Upper: []float64{100, 1}},
	}
	for _, v := range p.Variables() {
		for i := range v.Data {
			v.Data[i] += gain * random.NormFloat64()
		}
	}
	return p
}

var kinds = map[string]policy.Kind{"linear": policy.NewLinear, "rbf": policy.NewRBF(4), "local": policy.NewLocal(4)}

func TestGradients(t *testing.T) {
	mean := autodiff.NewVariable("mean", autodiff.Row(0.3, -0.2, 0.1))
	root := autodiff.NewVariable("root", autodiff.FromRows([][]float64{{0.3, 0.1, 0}, {-0.1, 0.4, 0.2}}))
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			p := heaterAndValve(kind, 0.3)
			gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr {
				y := gauss.Exact{}.Integrate(p, gauss.Gaussian{Mean: g.Var(mean), Cov: g.Var(root).T().MatMul(g.Var(root))})
				return autodiff.Concat(autodiff.Rows, y.Mean, y.Cov, y.Slope)
			}, append(p.Variables(), mean, root)...)
			gradcheck.Test(t, func(g *autodiff.Graph) autodiff.Expr {
				action, _ := p.At(g.Var(root))
				return action
			}, append(p.Variables(), root)...)
		})
	}
}

func TestTwoCentresInOnePlace(t *testing.T) {
	p := heaterAndValve(kinds["rbf"], 0.3)
	centers := p.Inner.(policy.RBF).Centers.Data
	copy(centers[3:6], centers[:3])
	objective, err := autodiff.NewObjective(p.Variables(), func(g *autodiff.Graph) autodiff.Expr {
		return gauss.Exact{}.Integrate(p, gauss.Gaussian{Mean: g.Row(0, 0, 0), Cov: g.Eye(3)}).Cov.Sum()
	})
	if err == nil {
		err = objective.Trace()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func store(t *testing.T, p policy.Bounded) *policy.Stored {
	t.Helper()
	stored, err := policy.Store(envs.Spec{
		Signals: []envs.Signal{{Name: "a"}, {Name: "b"}, {Name: "c"}}, TimeStep: 1,
		Actions: []envs.Action{{Name: "heater", Upper: 100}, {Name: "valve", Lower: -1, Upper: 1}},
	}, nil, func(x autodiff.Expr) autodiff.Expr { action, _ := p.At(x); return action })
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func load(t *testing.T, stored *policy.Stored, edit func(string) string) (*policy.Controller, error) {
	t.Helper()
	text, err := json.Marshal(stored)
	path := filepath.Join(t.TempDir(), "policy.json")
	if err == nil {
		err = os.WriteFile(path, []byte(edit(string(text))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return policy.Load(path)
}

func TestALoadedPolicyActsAsItsGraphWithoutAllocating(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			p, reading := heaterAndValve(kind, 0.3), []float64{0.4, -1, 0.2}
			c, err := load(t, store(t, p), strings.Clone)
			if err != nil {
				t.Fatal(err)
			}
			want, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
				action, _ := p.At(g.Row(reading...))
				return []autodiff.Expr{action}
			})
			if err != nil {
				t.Fatal(err)
			}
			var got []float64
			if allocations := testing.AllocsPerRun(3, func() { got, err = c.Act(reading) }); allocations != 0 || err != nil {
				t.Fatalf("%v allocations, error %v", allocations, err)
			}
			reference.Near(t, "action", got, want[0].Data, 0)
			if _, err := c.Act([]float64{0, math.NaN(), 0}); err == nil || !strings.Contains(err.Error(), `"b"`) {
				t.Errorf("a NaN reading gave %v", err)
			}
		})
	}
}

func TestEachActionFillsItsOwnLimits(t *testing.T) {
	c, err := store(t, heaterAndValve(kinds["linear"], 2)).Controller()
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(3, 4))
	lowest, highest := []float64{50, 0}, []float64{50, 0}
	for range 2000 {
		action, err := c.Act([]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()})
		if err != nil {
			t.Fatal(err)
		}
		for i, u := range action {
			lowest[i], highest[i] = min(lowest[i], u), max(highest[i], u)
		}
	}
	reference.Near(t, "lowest", lowest, []float64{0, -1}, 1e-6)
	reference.Near(t, "highest", highest, []float64{100, 1}, 1e-8)
}

func TestADamagedFileIsRefused(t *testing.T) {
	stored := store(t, heaterAndValve(kinds["rbf"], 0.3))
	replace := func(from, to string) func(string) string {
		return func(text string) string { return strings.Replace(text, from, to, 1) }
	}
	for want, edit := range map[string]func(string) string{
		"unexpected end":    func(text string) string { return text[:len(text)/2] },
		"format 2":          replace(`"format":1`, `"format":2`),
		"unknown operation": replace(`"exp"`, `"scan"`),
		"refers to":         replace(`"args":[`, `"args":[9999,`),
		"numbers for":       replace(`"data":[`, `"data":[1,`),
		"instruction 0":     replace(`"memory":[]`, `"memory":[0]`),
	} {
		if _, err := load(t, stored, edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func Example() {
	heater := policy.Bounded{
		Inner: policy.Linear{
			Weights: autodiff.NewVariable("weights", autodiff.Row(-1)),
			Bias:    autodiff.NewVariable("bias", autodiff.Row(0)),
		},
		Center: []float64{20}, Spread: []float64{5},
		Limits: policy.Squash{Lower: []float64{0}, Upper: []float64{100}},
	}
	power, _ := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr {
		action, _ := heater.At(g.Row(15, 20, 25).T())
		return []autodiff.Expr{action}
	})
	fmt.Printf("%.1f\n", power[0].Data)
	// Output: [98.2 50.0 1.8]
}
