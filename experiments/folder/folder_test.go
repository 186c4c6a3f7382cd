package folder

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/internal/files"
)

// rig is a seeded first-order lag with awkward names. It counts its steps, and lets a test meddle with each.
type rig struct {
	x      float64
	random *rand.Rand
	steps  int
	meddle func(step int, reading []float64)
}

var awkward = []string{"=1+1", "<script>", "'a,\n\"b\""}

func (*rig) Spec() envs.Spec {
	return envs.Spec{
		Signals: []envs.Signal{{Name: awkward[0]}, {Name: awkward[1]}}, Actions: []envs.Action{{Name: awkward[2], Lower: -1, Upper: 1}},
		TimeStep: 0.1, Reward: true,
	}
}

func (r *rig) Reset(_ context.Context, seed uint64) ([]float64, error) {
	r.x, r.random = 0, rand.New(rand.NewPCG(seed, 0))
	return []float64{0, r.random.Float64()}, nil
}

func (r *rig) Step(_ context.Context, action []float64) (envs.Step, error) {
	r.x += 0.3*(action[0]-r.x) + 0.01*r.random.NormFloat64()
	reading := []float64{r.x, r.random.Float64() * 1e-7}
	if r.steps++; r.meddle != nil {
		r.meddle(r.steps, reading)
	}
	return envs.Step{Reading: reading, Reward: -r.x}, nil
}

const horizon = 8

func (r *rig) run(ctx context.Context, dir string, sets ...string) (*Folder, error) {
	registry := experiments.Registry{Envs: map[string]envs.Factory{"rig": func(context.Context) (envs.Env, error) { return r, nil }}}
	e, err := experiments.Parse("rig.yaml", []byte(`{env: {name: rig, simulated: true}, horizon: 8, cost: {of: "=1+1", target: 0.5},
policy: {kind: linear}, search: {evaluations: 5, starts: 1}, trials: 3}`), registry, sets...)
	if err != nil {
		return nil, err
	}
	return Run(ctx, dir, e, Hooks{})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contents returns every file of a folder by name.
func contents(dir string) map[string]string {
	files := map[string]string{}
	for _, path := range append(must(filepath.Glob(dir+"/*.*")), must(filepath.Glob(dir+"/trials/*"))...) {
		files[filepath.ToSlash(path[len(dir)+1:])] = string(must(os.ReadFile(path)))
	}
	return files
}

// wantSameRun compares all but the times.
func wantSameRun(t *testing.T, got, want *Folder) {
	t.Helper()
	files := contents(got.Dir)
	for name, text := range contents(want.Dir) {
		if name != trialsFile && files[name] != text {
			t.Errorf("%s differs:\n%s\nwant\n%s", name, files[name], text)
		}
	}
	stored := must(Open(got.Dir, got.Experiment.Registry())).Trials
	if !slices.EqualFunc(stored, want.Trials, func(a, b Trial) bool {
		a.Elapsed, a.Timing = b.Elapsed, b.Timing
		return reflect.DeepEqual(a, b)
	}) {
		t.Errorf("the trials are\n%+v\nwant\n%+v", stored, want.Trials)
	}
}

func TestEpisodeSurvivesACutAtAnyByte(t *testing.T) {
	f := must(new(rig).run(t.Context(), t.TempDir(), "trials=1"))
	want := &learn.Episode{
		Readings: [][]float64{{0.1 + 0.2, math.Copysign(0, -1)}, {5e-324, -math.MaxFloat64}, {math.Pi, 1e21}},
		Actions:  [][]float64{{1.0 / 3}, {-1}}, Rewards: []float64{math.E, -0.125}, Done: true, Terminated: true,
	}
	var text []byte
	var ends []int // of what each reading added
	for step := range want.Readings {
		text = f.appendReading(text, want, step)
		ends = append(ends, len(text))
	}
	for size := range len(text) + 1 {
		check(t, os.WriteFile(f.trialPath(9, ".csv"), text[:size], 0o666))
		got := must(f.Episode(9))
		n, written := len(got.Readings), len(slices.DeleteFunc(slices.Clone(ends), func(end int) bool { return end > size }))
		done, steps := size == len(text), max(n-1, 0)
		if n < written || fmt.Sprint(*got) != fmt.Sprint(learn.Episode{
			Readings: want.Readings[:n], Actions: want.Actions[:steps], Rewards: want.Rewards[:steps], Terminated: done, Done: done,
		}) {
			t.Fatalf("%q gives %v", text[:size], got)
		}
	}
	header := must(csv.NewReader(bytes.NewReader(text)).ReadAll())[0]
	if want := []string{"time_s", "'=1+1", "<script>", "'" + awkward[2], "reward", "end"}; !slices.Equal(header, want) {
		t.Errorf("the header is %q, want %q", header, want)
	}
	if names := must(Open(f.Dir, f.Experiment.Registry())).Spec.SignalNames(); !slices.Equal(names, awkward[:2]) {
		t.Errorf("the names came back as %q", names)
	}
}

func TestEachStepIsOnDiskBeforeTheNext(t *testing.T) {
	dir := t.TempDir()
	f := must(new(rig).run(t.Context(), dir, "trials=1"))
	r := &rig{meddle: func(step int, _ []float64) {
		if e := must(f.Episode(2)); len(e.Readings) != step || len(e.Actions) != step-1 {
			t.Errorf("during step %d the file holds %v", step, e)
		}
	}}
	if must(r.run(t.Context(), dir, "trials=2")); r.steps != horizon {
		t.Errorf("raising trials by one took %d steps", r.steps)
	}
}

func TestResumeAfterTornFiles(t *testing.T) {
	want := must(new(rig).run(t.Context(), t.TempDir()))
	whole := contents(want.Dir)
	half := func(name string) string { return whole[name][:len(whole[name])/2] }
	first := contents(must(new(rig).run(t.Context(), t.TempDir(), "trials=1")).Dir)
	second := strings.SplitAfter(whole[trialsFile], "\n")[1]
	for name, c := range map[string]struct {
		torn  map[string]string // on top of a finished first trial
		steps int
	}{
		"between trials": {nil, 2 * horizon},
		"empty trial":    {map[string]string{"trials/002.csv": ""}, 2 * horizon},
		"half a trial":   {map[string]string{"trials/002.csv": half("trials/002.csv")}, 2 * horizon},
		"not learned":    {map[string]string{"trials/002.csv": whole["trials/002.csv"]}, horizon},
		"half a lesson": {map[string]string{
			"trials/002.csv": whole["trials/002.csv"], "trials/002.json": half("trials/002.json"), policyFile: half(policyFile), modelFile: "",
		}, horizon},
		"line without its end": {map[string]string{
			"trials/002.csv": whole["trials/002.csv"], trialsFile: first[trialsFile] + strings.TrimSpace(second),
		}, horizon},
		"no lines": {map[string]string{"trials/002.csv": whole["trials/002.csv"], trialsFile: ""}, horizon},
	} {
		t.Run(name, func(t *testing.T) {
			dir, r := t.TempDir(), new(rig)
			check(t, os.Mkdir(filepath.Join(dir, trialsDir), 0o777))
			for _, files := range []map[string]string{first, c.torn} {
				for name, text := range files {
					check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
				}
			}
			if wantSameRun(t, must(r.run(t.Context(), dir)), want); r.steps != c.steps {
				t.Errorf("the plant took %d steps, want %d", r.steps, c.steps)
			}
		})
	}
	t.Run("half-made folder", func(t *testing.T) {
		dir := t.TempDir()
		for _, name := range []string{lockFile, experimentFile, ".run.json123"} {
			check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o666))
		}
		wantSameRun(t, must(new(rig).run(t.Context(), dir)), want)
	})
}

func TestResumeAfterAFailedWrite(t *testing.T) {
	want := must(new(rig).run(t.Context(), t.TempDir()))
	for _, name := range []string{"trials/002.json", modelFile, policyFile} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		r := &rig{meddle: func(step int, _ []float64) {
			if step == horizon+1 {
				check(t, errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Join(path, "in the way"), 0o777)))
			}
		}}
		if f, err := r.run(t.Context(), dir); err == nil || len(f.Trials) != 1 {
			t.Fatalf("%s could not be written, and the run gave %v", name, err)
		}
		check(t, os.RemoveAll(path))
		if wantSameRun(t, must(r.run(t.Context(), dir)), want); r.steps != 3*horizon {
			t.Errorf("%s: the plant took %d steps in all", name, r.steps)
		}
	}
}

func TestFailedTrialOfARealPlantIsKeptAndLearnedFrom(t *testing.T) {
	dir := t.TempDir()
	r := &rig{meddle: func(step int, reading []float64) {
		if step == horizon+7 || step == horizon+7+3 {
			reading[1] = math.NaN()
		}
	}}
	f, err := r.run(t.Context(), dir, "env.simulated=false")
	if want := `trial 2: step 7: signal "<script>" is NaN`; fmt.Sprint(err) != want {
		t.Fatalf("got %v, want %s", err, want)
	}
	if e := must(f.Episode(2)); len(e.Actions) != 6 || must(f.Policy()) == nil {
		t.Errorf("%d steps were kept, want 6", len(e.Actions))
	}
	measured := contents(dir)["trials/002.csv"]
	if _, err = r.run(t.Context(), dir, "env.simulated=false"); err == nil {
		t.Fatal("the second attempt should fail too")
	}
	f = must(r.run(t.Context(), dir, "env.simulated=false"))
	if contents(dir)["trials/002-interrupted-1.csv"] != measured || len(must(f.Extras(2))) != 2 {
		t.Errorf("the interrupted attempts were not kept: %v", contents(dir))
	}
	if got, want := f.Last().Interaction, 0.1*(3*horizon+6+2); math.Abs(got-want) > 1e-9 {
		t.Errorf("the learner saw %v s, want %v", got, want)
	}

	// Rebuilt without the plant, the learner draws the same lesson from the last trial.
	steps := r.steps
	trial := must(must(f.Learner(t.Context(), 2)).Learn(t.Context(), must(f.Episode(3))))
	if lesson := must(f.Lesson(3)); !reflect.DeepEqual(*trial.Checkpoint, lesson.Checkpoint) ||
		!reflect.DeepEqual(trial.Prediction, lesson.Prediction) || r.steps != steps {
		t.Errorf("got %+v, want %+v", trial.Checkpoint, lesson.Checkpoint)
	}
}

func TestFolderIsNeitherSharedNorOverwritten(t *testing.T) {
	dir := t.TempDir()
	f := must((&rig{meddle: func(int, []float64) {
		second := new(rig)
		if _, err := second.run(t.Context(), dir); !strings.Contains(fmt.Sprint(err), "another run is using") || second.random != nil {
			t.Errorf("a second run gave %v", err)
		}
	}}).run(t.Context(), dir, "trials=1"))
	refused := func(dir, want string, sets ...string) {
		t.Helper()
		before := contents(dir)
		_, err := new(rig).run(t.Context(), dir, sets...)
		if _, ok := errors.AsType[*experiments.Error](err); !ok || !strings.Contains(err.Error(), want) || !reflect.DeepEqual(before, contents(dir)) {
			t.Errorf("got %v, want %q and an unchanged folder", err, want)
		}
	}
	refused(dir, "different experiment: seed is 1 there and 2 here", "seed=2")

	other := t.TempDir()
	check(t, os.WriteFile(filepath.Join(other, experimentFile), []byte("mine"), 0o666))
	refused(other, `holds "experiment.yaml", and is not a run folder`)
	if refused(filepath.Join(other, "new"), `unknown signal "y"`, "cost.of=y"); files.Exists(filepath.Join(other, "new")) {
		t.Error("a wrong experiment made a folder")
	}

	for _, c := range []struct{ name, old, new, want string }{
		{runFile, `"time_step":0.1`, `"time_step":0.2`, "the plant no longer declares"},
		{runFile, `"format":2`, `"format":3`, "it has format 3"},
		{runFile, `}`, ``, "run.json: it is damaged"},
		{trialsFile, `"trial":1`, `"trial":5`, "trials.jsonl:1: this is not the record of trial 1"},
		{"trials/001.csv", "\n0.1,", "\n0.1,x", "001.csv:4: "},
		{"trials/001.csv", "\n0.1,", "\n0.2,", "001.csv:4: the time is 0.2, and should be 0.1"},
		{"trials/001.csv", ",done\n", "", "001.csv: the trial is cut short"},
		{"trials/001.json", `"variables":[[`, `"variables":[[1,`, "another kind or size of policy"},
	} {
		text := contents(dir)[c.name]
		check(t, os.WriteFile(f.path(c.name), []byte(strings.Replace(text, c.old, c.new, 1)), 0o666))
		refused(dir, c.want, "trials=1")
		check(t, os.WriteFile(f.path(c.name), []byte(text), 0o666))
	}
}

func TestACorrectedExperimentTakesOverFromARunThatLearnedNothing(t *testing.T) {
	dir, want := t.TempDir(), must(new(rig).run(t.Context(), t.TempDir(), "trials=1"))
	failing := &rig{meddle: func(step int, reading []float64) {
		if step%4 == 0 {
			reading[0] = math.NaN()
		}
	}}
	var failed []map[string]string
	for _, set := range []string{"horizon=9", "env.simulated=false"} {
		if f, err := failing.run(t.Context(), dir, set); f == nil || err == nil {
			t.Fatalf("with %s the run should begin and fail, and gave %v", set, err)
		}
		failed = append(failed, contents(dir))
	}
	if _, err := new(rig).run(t.Context(), dir, "cost.of=y"); err == nil || !reflect.DeepEqual(contents(dir), failed[1]) {
		t.Errorf("a wrong experiment gave %v, and must leave the folder as it was", err)
	}
	wantSameRun(t, must(new(rig).run(t.Context(), dir, "trials=1")), want)
	for i, before := range failed {
		if kept := contents(filepath.Join(dir, fmt.Sprint("abandoned-", i+1))); !reflect.DeepEqual(kept, before) || kept["trials/001.csv"] == "" {
			t.Errorf("failed run %d is kept as %v, want %v", i+1, kept, before)
		}
	}
}

func FuzzEpisode(f *testing.F) {
	run := must(new(rig).run(f.Context(), f.TempDir(), "trials=1"))
	f.Add([]byte(contents(run.Dir)["trials/001.csv"]))
	f.Fuzz(func(t *testing.T, text []byte) {
		check(t, os.WriteFile(run.trialPath(9, ".csv"), text, 0o666))
		if e, err := run.Episode(9); err == nil && (len(e.Rewards) != len(e.Actions) || len(e.Actions) != max(len(e.Readings)-1, 0)) {
			t.Errorf("got %v", e)
		}
	})
}

func TestAFolderSavedOnWindowsResumes(t *testing.T) {
	want, dir := must(new(rig).run(t.Context(), t.TempDir())), t.TempDir()
	must(new(rig).run(t.Context(), dir, "trials=2"))
	for name, text := range contents(dir) {
		if name == trialsFile {
			text += "\n"
		}
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o666))
	}
	got := must(new(rig).run(t.Context(), dir))
	if stored := must(Open(dir, got.Experiment.Registry())); len(stored.Trials) != 3 || contents(dir)[policyFile] != contents(want.Dir)[policyFile] {
		t.Errorf("after %d trials the policy is not that of an untouched run", len(stored.Trials))
	}
}

func TestADamagedPolicyIsWrittenAnew(t *testing.T) {
	want, r := must(new(rig).run(t.Context(), t.TempDir())), new(rig)
	f := must(new(rig).run(t.Context(), t.TempDir()))
	check(t, os.Truncate(f.PolicyPath(), 100))
	if wantSameRun(t, must(r.run(t.Context(), f.Dir)), want); r.steps > 0 {
		t.Errorf("that took %d steps of the plant", r.steps)
	}
}

func TestARunThatWouldNowBeRefusedStillOpens(t *testing.T) {
	f := must(new(rig).run(t.Context(), t.TempDir(), "trials=1", "delay=2"))
	text := append(must(os.ReadFile(f.path(experimentFile))), "planning_horizon: 1\n"...)
	check(t, os.WriteFile(f.path(experimentFile), text, 0o666))
	must(must(Open(f.Dir, f.Experiment.Registry())).Evaluate(t.Context(), 1, Hooks{}))
}
