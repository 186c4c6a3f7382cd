package report_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/report"
)

var tiny = []string{"horizon=4", "search.evaluations=1", "episodes=1", "model.basis=5", "model.subset=8", "policy={kind: linear}"}

func TestALongRunShowsItsEndsAndReadsEachTrialOnce(t *testing.T) {
	t.Parallel()
	var w report.Writer
	f := learned(t, folder.Hooks{Learned: w.Update}, append(tiny, "trials=22")...)
	grown := pageOf(t, f)
	if err := new(report.Writer).Update(f); err != nil {
		t.Fatal(err)
	}
	if pageOf(t, f) != grown {
		t.Error("the page that grew with the run differs from one written afresh")
	}
	for heading, want := range map[string]bool{"Trial 4<": true, "Trial 5<": false, "Trial 6<": false, "Trial 7<": true, "Trial 22<": true} {
		if strings.Contains(grown, heading) != want {
			t.Errorf("%s is on the page: %t", heading, !want)
		}
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(f.Dir, "trials")), w.Update(f)); err != nil {
		t.Error(err)
	}
}

func TestATrialIsDrawnOverThePredictionMadeBeforeIt(t *testing.T) {
	t.Parallel()
	f := learned(t, folder.Hooks{}, append(tiny, "trials=3")...)
	panels := func() []string {
		_, page := written(t, f)
		return regexp.MustCompile(`(?s)<section class="trial.*?</section>`).FindAllString(page, -1)
	}
	before := panels()
	if len(before) != 4 || strings.Contains(before[0], `class="band`) || !strings.Contains(before[1], `class="band`) {
		t.Fatalf("want four panels, of which the random first has no band; got %d", len(before))
	}
	editLesson(t, f, "002.json", `"means":\[\[[^,]*,`, `"means":[[9,`)
	for i, after := range panels() {
		if changed := after != before[i]; changed != (i == 2) {
			t.Errorf("the prediction after trial 2 changes the panel of trial %d: %t", i+1, changed)
		}
	}

	editLesson(t, f, "002.json", `"means":\[\[9,`, `"means":[[`)
	if _, ok := errors.AsType[*experiments.Error](new(report.Writer).Update(f)); !ok {
		t.Error("a prediction that lacks a signal is not refused")
	}
}

func editLesson(t *testing.T, f *folder.Folder, name, pattern, replacement string) {
	t.Helper()
	path := filepath.Join(f.Dir, "trials", name)
	text, err := os.ReadFile(path)
	if err := errors.Join(err, os.WriteFile(path, regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement)), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestTheVerdict(t *testing.T) {
	t.Parallel()
	f := learned(t, folder.Hooks{}, append(tiny, "trials=3")...)
	for _, c := range []struct {
		want   string
		change func()
	}{
		{"Not solved after trial 3", func() {}},
		{"Not solved yet, after trial 3 of 9", func() { f.Experiment.Trials = 9 }},
		{"Solved after trial 2", func() { f.Trials[1].Solved, f.Trials[2].Solved = true, true }},
		{"Trial 1 of 9 done, with no criterion of success", func() { f.Trials, f.Experiment.Success = f.Trials[:1], nil }},
		{"No trial has been learned from yet", func() { f.Trials = nil }},
	} {
		c.change()
		if _, page := written(t, f); !strings.Contains(page, c.want+"</h1>") {
			t.Errorf("the headline is not %q", c.want)
		}
	}
}

func TestALogIsNotTakenForATrialOfThePolicy(t *testing.T) {
	t.Parallel()
	source := learned(t, folder.Hooks{}, append(tiny, "episodes=2", "trials=1")...)
	f, err := folder.Fit(t.Context(), t.TempDir(), source.Experiment, folder.Hooks{}, filepath.Join(source.Dir, "trials", "001.csv"))
	if err != nil {
		t.Fatal(err)
	}
	_, page := written(t, f)
	for text, want := range map[string]bool{"not yet tried on the plant</h1>": true, "an episode from the logs": true, "<dt>Success": false} {
		if strings.Contains(page, text) != want {
			t.Errorf("%q is on the page: %t", text, !want)
		}
	}
}
