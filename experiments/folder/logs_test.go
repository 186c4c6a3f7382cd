package folder_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/learn"
)

const loggedLag = `
env:
  ode: {x: u - x}
  actions: [{name: u, lower: -2, upper: 2}]
  time_step: 0.1
horizon: 20
cost: [{of: [x], target: [0.5], width: 0.3}]
success: {of: [x], target: [0.5], within: 0.1}
policy: {kind: linear}
search: {evaluations: 30, starts: 1}
episodes: 2
`

func loggedExperiment(t *testing.T, sets ...string) *experiments.Experiment {
	t.Helper()
	e, err := experiments.Parse("lag.yaml", []byte(loggedLag), experiments.Registry{}, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// writeLog writes the first rows of a simulated log, and returns its path and its text.
func writeLog(t *testing.T, seed uint64, rows int) (path string, text []byte) {
	t.Helper()
	random, x := rand.New(rand.NewPCG(seed, 0)), 0.0
	text = []byte("time,x,u\n")
	for i := range rows {
		u := 4*random.Float64() - 2
		text = fmt.Appendf(text, "%.1f,%v,%v\n", float64(i)/10, x, u)
		x = u + (x-u)*math.Exp(-0.1)
	}
	path = filepath.Join(t.TempDir(), "rig.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, text
}

func TestAPolicyFromLogsAloneSolvesThePlant(t *testing.T) {
	path, _ := writeLog(t, 1, 80)
	f, err := folder.Fit(t.Context(), t.TempDir(), loggedExperiment(t), folder.Hooks{}, path)
	if err != nil {
		t.Fatal(err)
	}
	if score, err := f.Evaluate(t.Context(), 10, folder.Hooks{}); err != nil || score.Solved == nil || !*score.Solved {
		t.Errorf("got %+v, %v", score, err)
	}
	if score, err := f.Evaluate(t.Context(), 1, folder.Hooks{}); err != nil || score.SuccessRate != 1 || score.Solved != nil || score.Score.Solved {
		t.Errorf("one good episode gave %+v, %v", score, err)
	}
}

func TestAGrowingLogCountsEachStepOnceAndIsKept(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ rows, steps, trials int }{{11, 10, 1}, {21, 20, 2}, {21, 20, 2}, {16, 20, 2}, {31, 30, 3}} {
		path, text := writeLog(t, 1, c.rows)
		// Every log meets this criterion, which must not pass for the policy's success.
		f, err := folder.Fit(t.Context(), dir, loggedExperiment(t, "success.within=9", "trials=1"), folder.Hooks{}, path, path)
		if err != nil {
			t.Fatal(err)
		}
		episodes, err := f.Episodes()
		if err != nil || learn.Steps(episodes) != c.steps || len(f.Trials) != c.trials || f.Last().Solved {
			t.Fatalf("%+v: got %d steps and the trials %+v, %v", c, learn.Steps(episodes), f.Trials, err)
		}
		copies, _ := filepath.Glob(filepath.Join(dir, "logs", "*-rig.csv"))
		kept := false
		for _, name := range copies {
			content, _ := os.ReadFile(name)
			kept = kept || bytes.HasPrefix(content, text)
		}
		if !kept || len(copies) != c.trials {
			t.Fatalf("%+v: the copies are %q", c, copies)
		}
	}
}

func TestAWarmStartResumesBitForBitWithoutItsLogs(t *testing.T) {
	first, _ := writeLog(t, 1, 15)
	second, _ := writeLog(t, 2, 15)
	run := func(dir string, trials int, logs ...string) []byte {
		f, err := folder.Run(t.Context(), dir, loggedExperiment(t, "stop=never", fmt.Sprint("trials=", trials)), folder.Hooks{}, logs...)
		if err != nil {
			t.Fatal(err)
		}
		text, err := os.ReadFile(f.PolicyPath())
		if err != nil || len(f.Trials) != trials || !f.FromLogs(1) || f.FromLogs(2) {
			t.Fatalf("got %d trials, %v", len(f.Trials), err)
		}
		return text
	}
	dir := t.TempDir()
	run(dir, 1, first, second)
	if !bytes.Equal(run(dir, 2), run(t.TempDir(), 2, first, second)) {
		t.Error("the resumed run has another policy")
	}
}
