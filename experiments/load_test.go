package experiments

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `env: {name: cartpole}
horizon: 40
cost:
  - kind: saturating
    of:
      - x + 0.5*sin(theta)
      - -0.5*cos(theta)
    target: [0, 0.5]
    width: 0.25
policy: {kind: rbf, basis: 10}
`

func mustParse(t testing.TB, text string, sets ...string) *Experiment {
	t.Helper()
	e, err := Parse("a.yaml", []byte(text), Registry{}, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func resolved(t testing.TB, e *Experiment) string {
	t.Helper()
	text, err := e.YAML()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// wantFault checks for a one-line *Error that starts as given. "…" stands for any text.
func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + ".*$"
	if _, ok := errors.AsType[*Error](err); !ok || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got  %v\nwant %s", err, want)
	}
}

func TestFaultsGiveLineAndMend(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"cos(theta)", "cos(tehta)", `a.yaml:7: cost.of: unknown signal "tehta"; did you mean "theta"?`},
		{"width", "widht", `a.yaml:9: cost: unknown key "widht"; did you mean "width"?`},
		{"0.25", "-0.25", `a.yaml:9: cost.width: is -0.25`},
		{"0.25", "0", `a.yaml:9: cost.width: is 0`},
		{"0.25", ".nan", `a.yaml:9: cost.width: is .nan; give a finite number`},
		{"0.25", "0,25", `a.yaml:9: cost.width: is "0,25"; give a finite number`},
		{"0.25", "1/0", `a.yaml:9: cost.width: is "1/0"; give a finite number`},
		{"0.25", "", `a.yaml:9: cost.width: has no value`},
		{"[0, 0.5]", "[0, 0.5, 1]", `a.yaml:8: cost.target: has length 3; give one entry for each formula, 2 in all`},
		{"[0, 0.5]", "[]", `a.yaml:8: cost.target: has 0 entries`},
		{"width: 0.25", "matrix: [[1, 2], [3, 4]]", `a.yaml:9: cost.matrix: row 2, column 1 is 3`},
		{"width: 0.25", "matrix: [[1], [3, 4]]", `a.yaml:9: cost.matrix: row 1 has 1 entries`},
		{"width: 0.25", "weight: 0", `a.yaml:9: cost.weight: cannot be 0; give another value, or leave it out to get 1`},
		{"width: 0.25", "lower: 0", `a.yaml:9: cost.lower: does not apply to the kind "saturating"; remove it, or choose "hinge"`},
		{"saturating", "saturate", `a.yaml:4: cost.kind: unknown kind "saturate"; did you mean "saturating"?`},
		{"saturating", `""`, `a.yaml:4: cost.kind: cannot be ""`},
		{"40", "forty", `a.yaml:2: horizon: is "forty"; give a whole number`},
		{"40", "1.5", `a.yaml:2: horizon: is 1.5; give a whole number`},
		{"40", "[40]", `a.yaml:2: horizon: is a list; give a whole number`},
		{"40", "1000000000", `a.yaml:2: horizon: 1000000000 is not between 1 and 10000`},
		{"40", "1e30", `a.yaml:2: horizon: is 1e30; give a smaller number`},
		{"horizon: 40\n", "", `a.yaml: horizon: is missing; give the number of steps`},
		{"basis: 10", "basis: 100000", `a.yaml:10: policy.basis: is 100000; give at most 1000`},
		{"rbf", "linear", `a.yaml:10: policy.basis: does not apply to the kind "linear"`},
		{"{name: cartpole}", "cartpole", `a.yaml:1: env: is "cartpole"; give keys with values, as in {name: ...}`},
		{"cartpole", "cartpol", `a.yaml:1: env.name: unknown plant "cartpol"; did you mean "cartpole"?`},
		{"cartpole", "cartpole, command: [rig]", `a.yaml:1: env.command: cannot go with env.name`},
		{"cartpole", "cartpole, python: p", `a.yaml:1: env.python: does not apply`},
		{"cartpole", "cartpole, parameters: {pole_mas: 1}", `a.yaml:1: env.parameters.pole_mas: unknown parameter…"pole_mass"?`},
		{"cartpole", "cartpole, parameters: {pole_mass: -1}", `a.yaml:1: env.parameters.pole_mass: …above 0`},
		{"cartpole", "cartpole, observe: [x, x]", `a.yaml:1: env.observe: "x" is named twice`},
		{"cartpole", "cartpole, observe: [x]", `a.yaml:6: cost.of: unknown signal "theta"`},
		{"cartpole", "cartpole, signals: {name: tehta}", `a.yaml:1: env.signals: unknown signal "tehta"`},
		{"cartpole", "cartpole, signals: {name: x, angle: yes}", `a.yaml:1: env.signals.angle: is "yes"; give true or false`},
		{"cartpole", "cartpole, signals: {name: x, start: {between: [2, 1]}}", `a.yaml:1: env.signals.start.between: give two`},
		{"cartpole", "cartpole, actions: {name: force, lower: 11}", `a.yaml:1: env.actions: "force" has the limits [11, 10]`},
		{"name: cartpole", "command: python rig.py", `a.yaml:1: env.command: no shell splits`},
		{"name: cartpole", "ode: {x: v}", `a.yaml:1: env.actions: is missing`},
		{"{name: cartpole}", "{}", `a.yaml:1: env: says nothing of the plant`},
		{"    width", "\twidth", `a.yaml:…: this is not YAML: …not tabs`},
		{sample, "", `a.yaml: this is not an experiment`},
		{sample, "time,x\n0,1\n", `a.yaml:1: this is not an experiment`},
	} {
		_, err := Parse("a.yaml", []byte(strings.Replace(sample, c.old, c.new, 1)), Registry{})
		wantFault(t, err, c.want)
	}
	for added, want := range map[string]string{
		"trails: 3":                      `unknown key "trails"; did you mean "trials"?`,
		"trials: 0":                      `trials: cannot be 0; give another value, or leave it out to get 10`,
		"trials: -1":                     `trials: -1 is not between 1 and`,
		"random_trials: -1":              `random_trials: -1 is not between 1 and`,
		"discount: 0":                    `discount: cannot be 0`,
		"discount: 1.5":                  `discount: 1.5 is not between 0 and 1`,
		"episodes: 0":                    `episodes: is 0; give at least 1`,
		"search: {starts: 0}":            `search.starts: cannot be 0`,
		"search: {starts: -2}":           `search.starts: -2 is not between`,
		"seed: -1":                       `seed: is -1; give a whole number, 0 or more`,
		"stop: nevr":                     `stop: unknown value "nevr"; did you mean "never"?`,
		"horizon: 41":                    `horizon: is already given at a.yaml:2`,
		"---\nseed: 2":                   `a second document starts here`,
		"success: {of: [xx], within: 1}": `success.of: unknown signal "xx"`,
		"success: {of: x, target: [1, 2], within: 1}": `success.target: has length 2`,
		"success: {of: x}":                            `success.within: is missing`,
		"success: {of: x, within: 1, seconds: -1}":    `success.seconds: is -1; give at least 0`,
		"success: {of: [atan2(x, 1)], within: 1}":     `success.of: a comma ends "atan2(x" …in quotes`,
		"model: {mean: {x: max(x, 0)}}":               `model.mean: a comma ends "max(x"`,
		"time_step: 0.1":                              `the key "time_step" belongs under env`,
		"model: {horizon: 3}":                         `model: the key "horizon" belongs at the top level`,
		"success: {return: 5}":                        `success.return: the plant gives no reward`,
		"success: {within: 5}":                        `success.within: has no formulas`,
		"model: {mean: {tehta: x}}":                   `model.mean.tehta: unknown signal "tehta"`,
		"model: {mean: {x: 2*xdot}}":                  `model.mean.x: unknown signal "xdot"`,
	} {
		_, err := Parse("a.yaml", []byte(sample+added), Registry{})
		wantFault(t, err, "a.yaml:11: "+want)
	}
}

func TestHugeInputsAreRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for _, c := range []struct{ text, want string }{
		{bomb, "a.yaml: with its aliases expanded, it is past the limit"},
		{"a: &a [*a]", "a.yaml: with its aliases expanded, it is past the limit"},
		{"a: " + strings.Repeat("[", 100_000), "a.yaml…this is not YAML"},
		{sample + strings.Repeat("#", maxBytes), "a.yaml: it is larger than the 1 MiB allowed"},
		{strings.Replace(sample, "x +", strings.Repeat("(", 100_000), 1), "a.yaml:6: cost.of: "},
		{sample + "history: 100", "a.yaml: the signals and actions, with their history and delay, make 505 numbers"},
	} {
		_, err := Parse("a.yaml", []byte(c.text), Registry{})
		if wantFault(t, err, c.want); err != nil && len(err.Error()) > 400 {
			t.Errorf("a message is %d bytes long", len(err.Error()))
		}
	}
}

func TestSets(t *testing.T) {
	e := mustParse(t, sample, "cost.0.target=[1, pi]", "cost[0].width=2", "cost.weight=3", "search.starts=5", "seed=0",
		"policy.kind=linear", "policy.basis=null", "trials=010")
	got := fmt.Sprint(e.Cost[0].Target, e.Cost[0].Width, e.Cost[0].Weight, e.Search.Starts, e.Seed, e.Policy.Basis, e.Trials)
	if want := "[1 3.141592653589793] [2] 3 5 0 0 10"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for set, want := range map[string]string{
		"trails=3":          `unknown key "trails"; did you mean "trials"?`,
		"polcy.basis=3":     `unknown key "polcy"`,
		"policy.basis=1.5":  `policy.basis: is 1.5; give a whole number`,
		"cost.0.width=-1":   `cost.width: is -1`,
		"cost.0.of.1=tehta": `cost.of: unknown signal "tehta"`,
		"cost.1.width=1":    `"1" is not a position in a list of 1`,
		"horizon.steps=1":   `there is no "steps" inside`,
		"trials=0":          `trials: cannot be 0`,
		"trails=null":       `there is no key "trails" to remove`,
		"trials":            `write key=value`,
		"cost.0.target=[1,": `this is not YAML`,
	} {
		_, err := Parse("a.yaml", []byte(sample), Registry{}, set)
		wantFault(t, err, "--set "+set+": "+want)
	}
}

func TestSetLeavesAliasesAlone(t *testing.T) {
	e := mustParse(t, "env: {name: pendulum}\nhorizon: 5\ncost: {of: theta, target: &t [1]}\nsuccess: {of: theta, target: *t, within: 1}", "cost.target.0=2")
	if e.Cost[0].Target[0] != 2 || e.Success.Target[0] != 1 {
		t.Errorf("the targets are %v and %v, want 2 and 1", e.Cost[0].Target, e.Success.Target)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sample, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := resolved(t, mustParse(t, sample))
	for name, text := range map[string]string{
		"BOM": "\ufeff" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": utf16,
		"markers": "---\n" + sample + "---\n", "tab after a colon": strings.ReplaceAll(sample, ": ", ":\t"),
		"quoted number": strings.Replace(sample, "40", `"40"`, 1), "whole float": strings.Replace(sample, "40", "4.0e1", 1),
	} {
		if got := resolved(t, mustParse(t, text)); got != want {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

// roundTrip checks that an experiment's resolved text is the same experiment.
func roundTrip(t *testing.T, e *Experiment) {
	t.Helper()
	text := resolved(t, e)
	again := mustParse(t, text)
	if err := again.Continues(e); err != nil || resolved(t, again) != text {
		t.Errorf("%v: it became\n%s\nfrom\n%s", err, resolved(t, again), text)
	}
}

func TestShippedExperiments(t *testing.T) {
	for _, name := range (Registry{}).Names() {
		e, err := Named(name, Registry{})
		if err != nil {
			t.Fatal(err)
		}
		if roundTrip(t, e); e.Summary == "" || strings.Contains(e.Summary, "\n") {
			t.Errorf("%s needs a summary of one line", name)
		}
	}
}

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("cartpole", 0o777), os.WriteFile("cartpole/rig.yaml", []byte("env: {command: [./rig]}\nhorizon: 3\ncost: {of: y}"), 0o666)); err != nil {
		t.Fatal(err)
	}
	if e, err := Load("cartpole", Registry{}); err != nil || e.Env.Name != "cartpole" {
		t.Errorf("a folder hid the shipped experiment: %v", err)
	}
	dir, _ := filepath.Abs("cartpole")
	if e, err := Load("cartpole/rig.yaml", Registry{}); err != nil || e.Name() != "rig" || e.Env.Dir != dir {
		t.Errorf("got %+v, %v; want the name rig and the working directory %s", e, err, dir)
	}
	_, err := Load("pendulm", Registry{})
	wantFault(t, err, `unknown file or experiment "pendulm"; did you mean "pendulum"?`)
}

func TestContinues(t *testing.T) {
	earlier := mustParse(t, sample)
	for set, want := range map[string]string{
		"trials=30": "<nil>", "stop=never": "<nil>", "repeat=1": "<nil>",
		"seed=2": "seed is 1 there and 2 here", "cost.width=0.3": "cost.0.width is [0.25] there and [0.3] here",
		"success={of: x, within: 1}": "only one of the two gives success",
		"cost=[{of: x}, {of: x}]":    "cost has 1 entries there and 2 here",
	} {
		if got := fmt.Sprint(mustParse(t, sample, set).Continues(earlier)); got != want {
			t.Errorf("%s: got %s, want %s", set, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range (Registry{}).texts() {
		f.Add(text, "seed=2")
	}
	f.Add(sample, "cost.0={kind: hinge, of: x, upper: 1}")
	f.Add(spring, "model.mean={x: 0.1*v}")
	f.Add(sample, "env={gymnasium: A-v0, kwargs: {g: [1.0, {a: b}]}, timeouts: {step: 2}}")
	f.Fuzz(func(t *testing.T, text, set string) {
		e, err := Parse("a.yaml", []byte(text), Registry{}, set)
		if err == nil {
			roundTrip(t, e)
		} else if fault, ok := errors.AsType[*Error](err); !ok || fault.Place == "" {
			t.Errorf("%v has no place", err)
		}
	})
}
