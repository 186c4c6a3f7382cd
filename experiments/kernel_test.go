package experiments

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/rollout"
)

func TestKernelExpressions(t *testing.T) {
	// The inputs are x, the changes of x and theta, sin(theta), cos(theta), u and u[-1].
	state := rollout.State{History: 1, Spec: envs.Spec{
		Signals: []envs.Signal{{Name: "x"}, {Name: "theta", Angle: true}}, Actions: []envs.Action{{Name: "u"}},
	}}
	e := &Experiment{Model: Model{Kernel: "se(theta) * linear(u) + polynomial(3)"}}
	want := kernel.Sum{
		kernel.Product{kernel.Subset{Inputs: []int{2, 3, 4}, Kernel: kernel.SE{}}, kernel.Subset{Inputs: []int{5, 6}, Kernel: kernel.Linear{}}},
		kernel.Polynomial{Degree: 3},
	}
	if got, err := e.kernel(&state); err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestMethodsAndKernelsRefuse(t *testing.T) {
	for set, want := range map[string]string{
		"model.kernel=matern":                        `did you mean "matern`,
		"model.kernel=se(tehta)":                     `did you mean "theta"`,
		"model.kernel=se - linear":                   "is not a kernel",
		"model.kernel=se(":                           "cannot read",
		"model.kernel=se(2)":                         "takes no number",
		"model.kernel=polynomial(2.5)":               "a whole number",
		"model.kernel=periodic(0, x)":                "above 0",
		"policy={kind: mlp, hidden: [0]}":            "from 1 to 256",
		"rollout={method: gauss-hermite, order: 9}":  "531441 points",
		"rollout={method: taylor, order: 3}":         "1 or 2",
		"rollout={method: unscented, kappa: -6}":     "α²(d + κ) > 0",
		"rollout={method: monte-carlo, samples: 10}": "at least 12",
	} {
		if _, err := Parse("a.yaml", []byte(sample), Registry{}, set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %q", set, err, want)
		}
	}
}

func TestEveryMethodAndKernelLearns(t *testing.T) {
	const brief = "env: {name: pendulum}\nhorizon: 5\nepisodes: 1\ncost: {kind: formula, of: tanh(theta_dot*torque)}\n" +
		"policy: {kind: mlp, hidden: 2}\nsearch: {evaluations: 3, starts: 1}"
	for method, k := range map[string]string{
		"moments": "matern32", "taylor": "matern52", "unscented": "se + periodic(3, theta_dot)",
		"cubature": "linear", "gauss-hermite": "polynomial", "monte-carlo": "se(theta) * linear(torque)",
	} {
		if trial := firstTrial(t, mustParse(t, brief, "rollout.method="+method, "model.kernel="+k)); trial.Search.Evaluations == 0 {
			t.Errorf("%s with %s made no search", method, k)
		}
	}
}

// FuzzKernel checks that an expression is refused as a fault of the file, or gives a kernel that can be evaluated.
func FuzzKernel(f *testing.F) {
	for _, text := range []string{"se(theta) * linear(force) + polynomial(3)", "periodic(2.5, x, 'theta') * (matern32 + matern52(x, x))", "se.x(1) ?: se"} {
		f.Add(text)
	}
	e := mustParse(f, sample)
	env, err := e.Open(f.Context(), nil)
	if err != nil {
		f.Fatal(err)
	}
	state := rollout.State{History: 1, Spec: env.Spec()}
	inputs := len(state.ModelInputs())
	f.Fuzz(func(t *testing.T, text string) {
		e.Model.Kernel = text
		k, err := e.kernel(&state)
		if err != nil {
			if wantFault(t, err, "model.kernel: "); len(err.Error()) > 2000 {
				t.Errorf("the message is %d bytes long", len(err.Error()))
			}
			return
		}
		ones := slices.Repeat([]float64{1}, inputs)
		k, _ = k.Adapt(kernel.Scales{Center: ones, Spread: ones, Output: 1})
		if _, err := autodiff.Evaluate(func(g *autodiff.Graph) []autodiff.Expr { return []autodiff.Expr{k.Cov(g.Row(ones...), g.Row(ones...))} }); err != nil {
			t.Error(err)
		}
	})
}
