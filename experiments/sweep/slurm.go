package sweep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gopilco/pilco/experiments"
)

// slurm runs one of Slurm's commands, and returns what it prints. It drops the variables that would make sbatch
// wait, or hide a job from squeue.
func slurm(ctx context.Context, name string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, name, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SQUEUE_") || strings.HasPrefix(v, "SBATCH_WAIT=")
	})
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(exit.Stderr))
	} else if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%w; use --slurm on a machine from which jobs are submitted", err)
	}
	return string(output), err
}

var (
	maxArraySize  = regexp.MustCompile(`(?m)^MaxArraySize\s*= (\d+)`)
	maxArrayTasks = regexp.MustCompile(`(?mi)^SchedulerParameters\s*=.*\bmax_array_tasks=(\d+)`)
)

// arrayLimit returns the most tasks that an array from index 0 may have, given the output of scontrol show config.
func arrayLimit(config string) (int, error) {
	var limits []int
	for _, setting := range []*regexp.Regexp{maxArraySize, maxArrayTasks} {
		if match := setting.FindStringSubmatch(config); match != nil {
			limit, _ := strconv.Atoi(match[1]) // a number too large comes back as the largest
			limits = append(limits, limit)
		}
	}
	if len(limits) == 0 || slices.Min(limits) == 0 {
		return 0, errors.New("scontrol show config says that this cluster takes no job arrays; run the sweep without --slurm, inside one job")
	}
	return slices.Min(limits), nil
}

var ownOption = regexp.MustCompile(`^(-[aWQ]|--(array|wrap|wait|quiet|test-only)(=|$))`)

// CheckOptions refuses options for sbatch that would take the job out of the sweep's hands.
func CheckOptions(options []string) error {
	if len(options) > 0 && !strings.HasPrefix(options[0], "-") {
		return experiments.Refusef(options[0], "this is not an option of sbatch; write as in --slurm -- --partition=short --time=30")
	}
	if i := slices.IndexFunc(options, ownOption.MatchString); i >= 0 {
		return experiments.Refusef(options[i], "the sweep submits the array and follows it, so sbatch cannot take this; see --jobs and --no-wait")
	}
	return nil
}

// shellWord quotes text so that sh takes it as one word, whatever it holds.
func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// batchScript returns the script of a task. It has no #SBATCH lines, whose quoting differs from the shell's.
func batchScript(program, dir string) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\nexec %s %s -- %s \"$SLURM_ARRAY_TASK_ID\"\n", shellWord(program), taskCommand, shellWord(dir))
}

// logPattern returns sbatch's pattern for the tasks' logs in a folder. A backslash turns a pattern's symbols off,
// and then the tasks share one log.
func logPattern(dir string) string {
	if strings.Contains(dir, `\`) {
		return strings.ReplaceAll(dir, `\`, `\\`) + "/tasks.log"
	}
	return strings.ReplaceAll(dir, "%", "%%") + "/%A_%a.log"
}

var submitted = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`)

// submit runs sbatch, and records which job it made.
func (j *Job) submit(ctx context.Context, args []string) error {
	output, err := slurm(ctx, "sbatch", slices.Concat([]string{"--parsable"}, args)...)
	if err != nil {
		return err
	}
	match := submitted.FindStringSubmatch(output)
	if match == nil {
		return fmt.Errorf("sbatch printed %.200q in place of a job's number; see squeue for whether there is a job", output)
	}
	j.ID, j.Cluster = match[1], match[2]
	return nil
}

// scope returns the arguments with which Slurm's commands find the job.
func (j *Job) scope() []string {
	if j.Cluster == "" {
		return nil
	}
	return []string{"--clusters=" + j.Cluster}
}

// CancelCommand returns the command that cancels the job.
func (j *Job) CancelCommand() string {
	return strings.Join(slices.Concat([]string{"scancel"}, j.scope(), []string{j.ID}), " ")
}

// forgotten stands for the state of a task that ended more than MinJobAge ago.
const forgotten = "unknown"

// finalStates are those in which a task does no more, unless it is requeued by hand.
var finalStates = []string{forgotten, "BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}

func isLive(state string) bool { return !slices.Contains(finalStates, state) }

// states returns the state of each task.
func (j *Job) states(ctx context.Context) ([]string, error) {
	output, err := slurm(ctx, "squeue", append(j.scope(), "--me", "--jobs="+j.ID, "--array", "--states=all", "--noheader", "--format=%K %T")...)
	if err != nil && !strings.Contains(err.Error(), "Invalid job id") {
		return nil, err
	}
	states := slices.Repeat([]string{forgotten}, j.Tasks)
	for line := range strings.Lines(output) {
		var task uint
		var state string
		if _, err := fmt.Sscan(line, &task, &state); err == nil && task < uint(j.Tasks) {
			states[task] = state
		}
	}
	return states, nil
}
