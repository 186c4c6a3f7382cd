package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// These tests never use a cluster that they merely find, since it would be somebody's real one.
func needSlurm(t *testing.T) {
	if os.Getenv("PILCO_TEST_SLURM") == "" {
		t.Skip("this needs a Slurm cluster of its own: run it as root under .ci/with-slurm")
	}
}

func TestSlurmGivesTheLocalResults(t *testing.T) {
	needSlurm(t)
	local, dir := t.TempDir(), oddFolder(t)
	expect(t, sweeper(t, local, "--seeds", "1-2", "--grid", oddGrid), 0)
	// The cluster allows 3 tasks in an array.
	expect(t, sweeper(t, dir, "--seeds", "1-2", "--grid", oddGrid, "--slurm"), 0, "tasks: 3", "a task makes up to 2 runs", "4/4", "Success by trial")
	checkSameOutcome(t, dir, local)
	if logs, _ := os.ReadDir(filepath.Join(dir, "slurm")); len(logs) != 6 {
		t.Errorf("want the script, the program, the job and a log for each task; got %v", logs)
	}
	if log := content(t, dir, "point-2/seed-1.log"); !strings.Contains(log, "threads: 1\n") {
		t.Errorf("a task with one CPU used more:\n%s", log)
	}
	expect(t, sweeper(t, dir, "--seeds", "1-2", "--grid", oddGrid, "--slurm"), 0, "runs to make: 0 of 4")
}

func TestSlurmTakesOptionsAndReturns(t *testing.T) {
	needSlurm(t)
	local, dir := t.TempDir(), filepath.Join(t.TempDir(), `back\slash %a`)
	expect(t, sweeper(t, dir, "--seeds", "1", "--slurm", "--", "--partition=none"), 1, "invalid partition")
	output, err := sweeper(t, dir, "--seeds", "1", "--slurm", "--no-wait", "--jobs", "1", "--", "--hold", "-c", "2", "--comment=a, $(b)").Output()
	must(t, err)
	job := strings.TrimSpace(string(output))
	expect(t, exec.Command("scontrol", "show", "job", job), 0, "Comment=a, $(b)", "ArrayTaskThrottle=1", "JobState=PENDING")

	// While the job is in the queue, the folder is its own, and it is not submitted again.
	busy := "Slurm job " + job + " is at work"
	expect(t, sweeper(t, dir, "--seeds", "1"), 1, busy)
	expect(t, sweeper(t, dir, "--seeds", "1-2", "--slurm"), 1, busy)
	expect(t, sweeper(t, dir, "--seeds", "1", "--slurm", "--set", "trials=3"), 1, busy)
	expect(t, sweeper(t, dir, "--seeds", "1", "--slurm", "--no-wait"), 0, "Slurm job "+job+" has")
	expect(t, exec.Command("scontrol", "release", job), 0)
	expect(t, sweeper(t, dir, "--seeds", "1", "--slurm"), 0, "Success by trial")

	expect(t, sweeper(t, local, "--seeds", "1"), 0)
	checkSameOutcome(t, dir, local)
	if log := content(t, dir, "seed-1.log"); !strings.Contains(log, fmt.Sprintln("threads:", min(2, runtime.GOMAXPROCS(0)))) {
		t.Errorf("the task did not use its two CPUs:\n%s", log)
	}
	if !exists(dir, "slurm/tasks.log") {
		t.Error("the task has no log")
	}
}

func TestSlurmTaskThatStopsEarly(t *testing.T) {
	needSlurm(t)
	local := t.TempDir()
	expect(t, sweeper(t, local, "--seeds", "1-2"), 0)
	args := []string{"--seeds", "1-2", "--slurm"}

	// hang submits a sweep, and returns once the task of seed 2 hangs in its second trial.
	hang := func(t *testing.T) (dir, task, processes string) {
		t.Parallel()
		dir, hanging := oddFolder(t), filepath.Join(t.TempDir(), "hanging")
		command := sweeper(t, dir, append(args, "--no-wait")...)
		command.Env = append(os.Environ(), "HANGING="+hanging)
		job, err := command.Output()
		must(t, err)
		must(t, waitFor(hanging))
		return dir, strings.TrimSpace(string(job)) + "_1", content(t, hanging)
	}
	requeue := func(t *testing.T, dir, task string) {
		expect(t, exec.Command("scontrol", "requeue", task), 0)
		expect(t, sweeper(t, dir, args...), 0, "Slurm job "+strings.TrimSuffix(task, "_1")+" has")
		checkSameOutcome(t, dir, local)
		checkResumed(t, dir, "seed-2")
	}
	t.Run("requeued while it runs", func(t *testing.T) {
		dir, task, _ := hang(t)
		requeue(t, dir, task)
	})
	t.Run("killed and requeued", func(t *testing.T) {
		dir, task, processes := hang(t)
		waiting := sweeper(t, dir, args...)
		var output strings.Builder
		waiting.Stdout = &output
		progress, err := waiting.StderrPipe()
		must(t, err)
		must(t, waiting.Start())
		var run, supervisor int
		_, err = fmt.Fscan(progress, new(string)) // it has found the job
		must(t, err)
		_, err = fmt.Sscan(processes, &run, &supervisor)
		must(t, err)
		for _, id := range []int{supervisor, run} {
			if process, err := os.FindProcess(id); err == nil {
				_ = process.Kill() // the run may have followed its supervisor already
			}
		}
		if waiting.Wait() == nil || !strings.Contains(output.String(), "its Slurm task "+task+" ended early, in the state FAILED") {
			t.Fatalf("the killed run is not shown as failed:\n%s", &output)
		}
		requeue(t, dir, task)
	})
}
