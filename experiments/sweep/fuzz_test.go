package sweep

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/gopilco/pilco/experiments"
)

func FuzzSeeds(f *testing.F) {
	f.Add("0, 4-6,18446744073709551614-18446744073709551615")
	f.Add("1-1000000000")
	f.Fuzz(func(t *testing.T, text string) {
		if seeds, err := ParseSeeds(text); err != nil {
			checkRefused(t, err, "--seeds: ")
		} else if len(seeds) < 1 || len(seeds) > maxRuns {
			t.Errorf("got %d seeds", len(seeds))
		}
	})
}

// FuzzAxis checks that an axis, as messages print it, reads back the same.
func FuzzAxis(f *testing.F) {
	f.Add(`cost.target=[0, 1],{a: "b\",]"}, it's,'c'',d'`)
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseAxis(text)
		if err != nil {
			checkRefused(t, err, "--grid ")
		} else if again, err := ParseAxis(a.String()); err != nil || !reflect.DeepEqual(a, again) {
			t.Errorf("%q became %q, %v", a.Values, again.Values, err)
		}
	})
}

// FuzzFolder checks that a sweep's own files are refused, or summed up.
func FuzzFolder(f *testing.F) {
	dir := f.TempDir()
	plan := Plan{Experiment: "pendulum", Grid: []Axis{{"horizon", []string{"5", "6"}}}, Seeds: []uint64{1, 2}}
	claim, err := Begin(f.Context(), dir, plan, experiments.Registry{})
	if err != nil || claim.Close() != nil || os.Mkdir(filepath.Join(dir, slurmDir), 0o777) != nil {
		f.Fatal(err)
	}
	const job = `{"format":1,"content":{"id":"7","tasks":1,"runs":[{"point":1,"seed":2}]}}`
	written, _ := os.ReadFile(filepath.Join(dir, sweepFile))
	for _, text := range []string{string(written), `{"format":1,"content":null}`, `{"format":1,"content":{"name":"../pendulum","seeds":[1]}}`} {
		f.Add(text, job)
	}
	f.Fuzz(func(t *testing.T, sweep, job string) {
		for name, text := range map[string]string{sweepFile: sweep, jobFile: job} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		s, err := Open(dir, experiments.Registry{})
		if err != nil {
			checkRefused(t, err, dir)
			return
		}
		if j, err := s.lastJob(); err != nil {
			checkRefused(t, err, dir)
		} else {
			s.unfinished(j.runsOf(0))
		}
		if err := s.Summary().Print(io.Discard); err != nil {
			t.Error(err)
		}
	})
}
