package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/cli"
)

// lab is a user's own program, with a plant whose names look like markup and formulas.
func lab() {
	cli.Main(experiments.Registry{
		Envs: map[string]envs.Factory{"bench": newBench},
		Experiments: map[string]string{"bench": "{env: {name: bench}, horizon: 8, trials: 2, episodes: 2, stop: never, policy: {kind: linear}, " +
			"search: {evaluations: 3, starts: 1}, cost: {of: '`<script>`', target: 1, width: 1}, success: {of: '`=1+1`', within: 100}}"},
	})
}

// bench misbehaves in the runs of seed 2, once they have learned from a trial, as $FAULT says. To hang, it writes the
// ids of its process and of the one above into the file $HANGING, unless that is there already.
type bench struct{ *envs.ODE }

func newBench(context.Context) (envs.Env, error) {
	start := &envs.Start{Std: 0.1}
	ode, err := envs.NewODE(envs.Spec{
		Signals:  []envs.Signal{{Name: "<script>", NoiseStd: 0.01, Start: start}, {Name: "=1+1", NoiseStd: 0.01, Start: start}},
		Actions:  []envs.Action{{Name: "push", Lower: -1, Upper: 1}},
		TimeStep: 0.5,
	}, func(rate, state, action []float64) { rate[0], rate[1] = state[1], action[0]-state[1] })
	fmt.Fprintln(os.Stderr, "threads:", runtime.GOMAXPROCS(0))
	return bench{ode}, err
}

func (b bench) Reset(ctx context.Context, seed uint64) ([]float64, error) {
	if i := slices.Index(os.Args, "--seed=2"); i < 0 || !exists(strings.TrimPrefix(os.Args[i+1], "--out="), "trials.jsonl") {
		return b.ODE.Reset(ctx, seed)
	}
	switch hanging := os.Getenv("HANGING"); {
	case os.Getenv("FAULT") == "error":
		return nil, errors.New("<script> has tripped")
	case os.Getenv("FAULT") == "crash":
		go panic("smoke")
		<-ctx.Done()
	case hanging != "" && !exists(hanging):
		_ = os.WriteFile(hanging+".new", fmt.Append(nil, os.Getpid(), os.Getppid()), 0o666)
		_ = os.Rename(hanging+".new", hanging)
		<-ctx.Done()
	}
	return b.ODE.Reset(ctx, seed)
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// oddGrid has values that a spreadsheet, a browser or a shell would act on.
const oddGrid = "summary==1+1,<script>$(touch ran)</script>"

func oddFolder(t *testing.T) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(t.TempDir(), "it's a $(touch ran) 100%a %j")
	}
	return filepath.Join(t.TempDir(), "it's a \"$(touch ran)\" `touch ran` 100%a %j\n#SBATCH --hold")
}

// sweeper returns the command that sweeps the bench into dir, from a working directory in which nothing may appear.
func sweeper(t *testing.T, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), "lab", slices.Concat([]string{"sweep", "bench", "--out", dir}, args)...)
	command.Dir = t.TempDir()
	t.Cleanup(func() {
		if entries, _ := os.ReadDir(command.Dir); len(entries) > 0 {
			t.Errorf("the sweep made %v outside its folder", entries)
		}
	})
	return command
}

// expect runs a command, and checks its exit code and that it prints each of some texts.
func expect(t *testing.T, command *exec.Cmd, code int, texts ...string) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(output), text) }) {
		t.Fatalf("%q: %v; want the exit code %d and %q in:\n%s", command.Args, err, code, texts, output)
	}
	return string(output)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func content(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func rows(t *testing.T, path ...string) [][]string {
	t.Helper()
	all, err := csv.NewReader(strings.NewReader(content(t, path...))).ReadAll()
	must(t, err)
	return all
}

// outcome returns a sweep's table of runs without the wall times, and each run's measurements, model and policy.
func outcome(t *testing.T, dir string) (all []string) {
	t.Helper()
	table := rows(t, dir, "runs.csv")
	wall, run := slices.Index(table[0], "wall_s"), slices.Index(table[0], "folder")
	for _, row := range table[1:] {
		row[wall] = ""
		all = append(all, row...)
		for _, file := range []string{"trials/001.csv", "trials/002.csv", "model.json", "policy.json"} {
			all = append(all, content(t, dir, row[run], file))
		}
	}
	return all
}

func checkSameOutcome(t *testing.T, got, want string) {
	t.Helper()
	if !slices.Equal(outcome(t, got), outcome(t, want)) {
		t.Errorf("the runs differ from those of a plain sweep:\n%s\n%s", content(t, got, "runs.csv"), content(t, want, "runs.csv"))
	}
}

func TestSweepKeepsTextAsText(t *testing.T) {
	t.Parallel()
	dir := oddFolder(t)
	command := sweeper(t, dir, "--seeds", "2", "--grid", oddGrid)
	command.Env = append(os.Environ(), "FAULT=error")
	expect(t, command, 1, "<script> has tripped")
	page := content(t, dir, "report.html")
	if strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;$(touch ran)") || !strings.Contains(page, "&lt;script&gt; has tripped") {
		t.Errorf("the page does not hold the names as text:\n%s", page)
	}
	for _, file := range []string{"runs.csv", "summary.csv", "success.csv"} {
		if table := rows(t, dir, file); len(table) != 3 || table[1][0] != "'=1+1" || table[2][0] != "<script>$(touch ran)</script>" {
			t.Errorf("%s does not hold the grid's values as text: %q", file, table)
		}
	}
	if header := rows(t, dir, "point-1/seed-2/trials/001.csv")[0]; header[1] != "<script>" || header[2] != "'=1+1" {
		t.Errorf("the signals are named %q", header)
	}
}

func TestRunsThatTakeTurnsGetEveryCore(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command := sweeper(t, dir, "--seeds", "3-4", "--jobs", "1", "--set", "trials=1")
	command.Env = append(os.Environ(), "GOMAXPROCS=2", "SLURM_CPUS_ON_NODE=")
	expect(t, command, 0)
	if log := content(t, dir, "seed-3.log"); !strings.Contains(log, "threads: 2\n") {
		t.Errorf("a core was left idle:\n%s", log)
	}
}

func TestKilledSweepStopsItsRunsAndResumes(t *testing.T) {
	t.Parallel()
	plain, dir, hanging := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "hanging")
	expect(t, sweeper(t, plain, "--seeds", "2", "--jobs", "1"), 0)
	command := sweeper(t, dir, "--seeds", "2")
	command.Env = append(os.Environ(), "HANGING="+hanging, "GOMAXPROCS=1")
	must(t, command.Start())
	must(t, errors.Join(waitFor(hanging), command.Process.Kill()))
	_ = command.Wait()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "seed-2", "lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		t.Fatalf("the run outlives its sweep: %v", err)
	}
	must(t, lock.Close())
	expect(t, sweeper(t, dir, "--seeds", "2"), 0, "runs to make: 1 of 1")
	checkSameOutcome(t, dir, plain)
	checkResumed(t, dir, "seed-2")
}

func checkResumed(t *testing.T, dir, run string) {
	t.Helper()
	if log := content(t, dir, run+".log"); !strings.Contains(log, "resuming") {
		t.Errorf("%s did not resume:\n%s", run, log)
	}
}
