// Package reference reads the reference cases that tests compare with. testdata/README.md says where they come from.
package reference

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// Each runs check as a subtest on every case in a file such as "toolbox/cost.json", decoded into a C.
// If PILCO_REFERENCE names a folder, the file is read from there.
func Each[C any](t *testing.T, file string, check func(t *testing.T, c C)) {
	t.Helper()
	named, cases := load[struct{ Name string }](t, file), load[C](t, file)
	for i, c := range cases {
		t.Run(named[i].Name, func(t *testing.T) { check(t, c) })
	}
}

// Check is the test of one case, as it stands in its file.
type Check = func(t *testing.T, text json.RawMessage)

// As returns the Check that decodes a case into a C.
func As[C any](check func(t *testing.T, c C)) Check {
	return func(t *testing.T, text json.RawMessage) {
		var c C
		if err := json.Unmarshal(text, &c); err != nil {
			t.Fatal(err)
		}
		check(t, c)
	}
}

// ByKind is Each for a file whose cases differ by their key "kind".
func ByKind(t *testing.T, file string, checks map[string]Check) {
	t.Helper()
	Each(t, file, func(t *testing.T, text json.RawMessage) {
		As(func(t *testing.T, c struct{ Kind string }) { Pick(t, c.Kind, checks)(t, text) })(t, text)
	})
}

// Pick returns what a name in a case stands for. It stops the test if the name is unknown.
func Pick[T any](t testing.TB, name string, known map[string]T) T {
	t.Helper()
	value, ok := known[name]
	if !ok {
		t.Fatalf("the case names %q, which this test does not know", name)
	}
	return value
}

func load[C any](t *testing.T, file string) []C {
	t.Helper()
	dir := os.Getenv("PILCO_REFERENCE")
	if dir == "" {
		_, source, _, _ := runtime.Caller(0)
		dir = filepath.Join(filepath.Dir(source), "testdata")
	}
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		t.Fatal(err)
	}
	var content struct{ Cases []C }
	if err := json.Unmarshal(text, &content); err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	if len(content.Cases) == 0 {
		t.Fatalf("%s holds no cases", file)
	}
	return content.Cases
}

// Flat returns the rows of a matrix one after the other.
func Flat(rows [][]float64) []float64 { return slices.Concat(rows...) }

// Near fails the test unless max|got − want| ≤ tolerance · max(1, max|want|).
func Near(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s has %d entries, want %d", what, len(got), len(want))
		return
	}
	scale := 1.0
	for _, w := range want {
		scale = max(scale, math.Abs(w))
	}
	for i, w := range want {
		if !(math.Abs(got[i]-w) <= tolerance*scale) {
			t.Errorf("%s[%d] = %.15g, want %.15g to within %.1e", what, i, got[i], w, tolerance*scale)
			return
		}
	}
}
