package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func learnInto(dir string) []string {
	return []string{"run", "pendulum", "--out", dir, "--set", "trials=3", "--set", "horizon=12", "--set", "search={evaluations: 8, starts: 2}", "--set", "episodes=5"}
}

func finish(t *testing.T, dir string) []byte {
	t.Helper()
	if output, err := exec.Command("pilco", learnInto(dir)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	policy, err := os.ReadFile(filepath.Join(dir, "policy.json"))
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestCrashedRunEndsWithTheSamePolicy(t *testing.T) {
	want := finish(t, t.TempDir())

	t.Run("killed", func(t *testing.T) {
		dir, killed := t.TempDir(), 0
		for _, file := range []string{"lock", "run.json", "trials/001.csv", "trials/001.json", "trials.jsonl", "trials/002.csv", "trials/002.json", "trials/003.csv"} {
			run := exec.Command("pilco", learnInto(dir)...)
			if err := run.Start(); err != nil {
				t.Fatal(err)
			}
			err := waitFor(filepath.Join(dir, file))
			if _ = run.Process.Kill(); run.Wait() != nil {
				killed++
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if killed == 0 || !bytes.Equal(finish(t, dir), want) {
			t.Errorf("after %d kills the policy differs, or there were none", killed)
		}
	})

	// A limit on the size of files fails a write part of the way through, as a full disk does.
	t.Run("out of room", func(t *testing.T) {
		if runtime.GOOS == "windows" {
			t.Skip("it needs ulimit")
		}
		dir := t.TempDir()
		for _, blocks := range []string{"0", "1", "2", "4"} {
			run := exec.Command("sh", append([]string{"-c", `ulimit -f "$0" && exec pilco "$@"`, blocks}, learnInto(dir)...)...)
			if output, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte("file too large")) {
				t.Fatalf("with %s blocks: %v: %s", blocks, run.ProcessState, output)
			}
		}
		if !bytes.Equal(finish(t, dir), want) {
			t.Error("the policy differs")
		}
	})
}
