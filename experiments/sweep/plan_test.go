package sweep

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gopilco/pilco/experiments"
)

func checkRefused(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*experiments.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a fault that says %q", err, want)
	}
}

func TestSeeds(t *testing.T) {
	seeds, err := ParseSeeds("0, 4-6,18446744073709551614-18446744073709551615")
	if want := []uint64{0, 4, 5, 6, 1<<64 - 2, 1<<64 - 1}; err != nil || !slices.Equal(seeds, want) {
		t.Errorf("got %v, %v; want %v", seeds, err, want)
	}
	for text, want := range map[string]string{
		"": "not a seed", "-1": "not a seed", "1-": "not a seed", "1-2-3": "not a seed", "1,,2": "not a seed", "1e3": "not a seed",
		"18446744073709551616": "not a seed", "5-1": "write 1-5", "0-18446744073709551615": "limit", "1-100000,0": "limit",
	} {
		_, err := ParseSeeds(text)
		checkRefused(t, err, want)
	}
}

func TestGridValuesMayHoldCommas(t *testing.T) {
	for text, want := range map[string][]string{
		"k=1, 2":                    {"1", "2"},
		"k=[0, 1],[[2], 3]":         {"[0, 1]", "[[2], 3]"},
		"k={a: 1, b: ']'},null":     {"{a: 1, b: ']'}", "null"},
		"k=max(x, y),x":             {"max(x, y)", "x"},
		`k="a\",(",'it''s, ]',it's`: {`"a\",("`, `'it''s, ]'`, "it's"},
		"k==1+1":                    {"=1+1"},
	} {
		if a, err := ParseAxis(text); err != nil || a.Key != "k" || !slices.Equal(a.Values, want) {
			t.Errorf("%s: got %q, %v; want %q", text, a.Values, err, want)
		}
	}
	for text, want := range map[string]string{
		"k": "write a key", "=1": "write a key", "k=1,": "write a key", "k=[1,2": "pair up", "k=],[": "pair up", `k="a\`: "pair up",
	} {
		_, err := ParseAxis(text)
		checkRefused(t, err, want)
	}
}

func TestLargePlansAreRefusedAtOnce(t *testing.T) {
	var grid []Axis
	for i := range 70 {
		grid = append(grid, Axis{"key" + strconv.Itoa(i), []string{"1", "2"}})
	}
	checkRefused(t, Plan{Grid: grid, Seeds: []uint64{1}}.check(), "limit of 1000 points")
	seeds, _ := ParseSeeds("1-50001")
	checkRefused(t, Plan{Grid: grid[:1], Seeds: seeds}.check(), "100002 runs")
}

func TestDamagedFolderIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":1,"content":{"na`:                                "damaged",
		`{"format":1,"content":null}`:                               "damaged",
		`{"format":2,"content":{"seeds":{}}}`:                       "format 2",
		`{"format":1,"content":{"seeds":[1],"grid":[{"key":"a"}]}}`: "damaged",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, sweepFile), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := Open(dir, experiments.Registry{})
		checkRefused(t, err, want)
	}
}

func TestRunCannotBeginASweep(t *testing.T) {
	t.Setenv(childMark, "1")
	if _, err := Begin(t.Context(), t.TempDir(), Plan{Experiment: "pendulum", Seeds: []uint64{1}}, experiments.Registry{}); err == nil {
		t.Error("it began")
	}
}
