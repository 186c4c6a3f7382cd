package sweep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/internal/files"
)

const (
	slurmDir = "slurm"
	jobFile  = "slurm/job.json"
)

const (
	// The pause between two looks at the queue grows from the first to the longest, to spare the controller.
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
	// outagePatience is how long a controller may be out of reach, as it is while it restarts.
	outagePatience = 5 * time.Minute
)

// Job is a Slurm job array that makes some of a sweep's runs.
type Job struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster,omitempty"`
	// Tasks is the size of the array. Task i makes runs i, i+Tasks and so on.
	Tasks int   `json:"tasks"`
	Runs  []Run `json:"runs"`
	// Together is the most runs that a task makes at a time, or 0 for one on each of its CPUs.
	Together int `json:"together,omitempty"`
}

func (j *Job) runsOf(task int) (runs []Run) {
	for i := task; i < len(j.Runs); i += j.Tasks {
		runs = append(runs, j.Runs[i])
	}
	return runs
}

// lastJob reads the job that was submitted last.
func (s *Sweep) lastJob() (*Job, error) {
	var j Job
	if err := readJSON(s.path(jobFile), &j); err != nil {
		return nil, err
	}
	if j.Tasks < 1 || j.Tasks > len(j.Runs) || slices.ContainsFunc(j.Runs, func(r Run) bool { return r.Point < 0 || r.Point >= len(s.Points) }) {
		return nil, damaged(s.path(jobFile), errors.New("its runs are not this sweep's"))
	}
	return &j, nil
}

// liveJob returns the job that is still at work on the folder, or nil.
func (s *Sweep) liveJob(ctx context.Context) (*Job, error) {
	j, err := s.lastJob()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil || j.ID == "" {
		return nil, err
	}
	switch states, err := j.states(ctx); {
	case errors.Is(err, exec.ErrNotFound): // the folder has been copied off the cluster
	case err != nil:
		return nil, fmt.Errorf("%w; if job %s has ended, delete %s", err, j.ID, s.path(jobFile))
	case slices.ContainsFunc(states, isLive):
		return j, nil
	}
	return nil, nil
}

func (c *Claim) busy() error {
	return fmt.Errorf("%s: Slurm job %s is at work on this folder; wait for it to end, or run %s", c.Dir, c.Job.ID, c.Job.CancelCommand())
}

// Submit hands the runs to Slurm and sets c.Job, unless there are none or a job is at work already. The options
// are sbatch's, and override the defaults. The array has a task for each run, or as many as the cluster allows.
func (c *Claim) Submit(ctx context.Context, s Settings, options []string) error {
	if err := CheckOptions(options); err != nil || c.Job != nil || len(c.Todo) == 0 {
		return err
	}
	config, err := slurm(ctx, "scontrol", "show", "config")
	if err != nil {
		return err
	}
	limit, err := arrayLimit(config)
	if err != nil {
		return err
	}
	j := &Job{Tasks: min(limit, len(c.Todo)), Runs: c.Todo}
	array := fmt.Sprint("--array=0-", j.Tasks-1)
	if jobs := c.jobs(s); jobs > 0 {
		array, j.Together = fmt.Sprint(array, "%", min(jobs, j.Tasks)), max(1, jobs/j.Tasks)
	}
	script, err := c.stage(j)
	if err != nil {
		return err
	}
	defaults := []string{"--job-name=pilco-" + c.Name, "--requeue", "--open-mode=append", "--output=" + logPattern(filepath.Dir(script))}
	if err := j.submit(ctx, slices.Concat(defaults, options, []string{array, script})); err != nil {
		return err
	}
	c.Job = j
	return writeJSON(c.path(jobFile), j)
}

// stage puts all that the tasks need into the folder, and returns the absolute path of their script. That includes a
// copy of this program, which may lie where the nodes cannot see it, or be rebuilt while the job waits.
func (s *Sweep) stage(j *Job) (script string, err error) {
	dir, err := filepath.Abs(s.Dir)
	if err != nil {
		return "", err
	}
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	code, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	program, script = filepath.Join(dir, slurmDir, "bin", filepath.Base(program)), filepath.Join(dir, slurmDir, "task.sh")
	err = errors.Join(files.Replace(program, code, 0o777), files.Replace(script, batchScript(program, dir), 0o777), writeJSON(s.path(jobFile), j))
	for _, r := range j.Runs {
		err = errors.Join(err, s.forgetFailure(r))
	}
	return script, err
}

// Wait follows c.Job, if there is one, until it has ended. A run whose task was killed, and not requeued, has failed.
// If ctx is done first, the job goes on.
func (c *Claim) Wait(ctx context.Context, s Settings) error {
	if c.Job == nil {
		return nil
	}
	live, answered := slices.Repeat([]bool{true}, c.Job.Tasks), time.Now()
	for pause := firstPause; slices.Contains(live, true); pause = min(pause+pause/8, longestPause) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		states, err := c.Job.states(ctx)
		if err == nil {
			answered = time.Now()
		} else if time.Since(answered) > outagePatience {
			return err
		}
		for task, state := range states {
			if live[task] && !isLive(state) {
				if err := c.closeTask(task, state, s); err != nil {
					return err
				}
			}
			live[task] = isLive(state)
		}
	}
	return nil
}

func (c *Claim) closeTask(task int, state string, s Settings) error {
	for _, r := range c.Job.runsOf(task) {
		result, err := c.settle(r, fmt.Sprintf("its Slurm task %s_%d ended early, in the state %s", c.Job.ID, task, state))
		if err != nil {
			return err
		}
		s.ended(result)
	}
	return nil
}

// Task makes what is left of one task's runs, on the CPUs that Slurm has granted. A requeued task so goes on
// from the last trial that it stored. It returns an error if a run has failed, for Slurm's records.
func (s *Sweep) Task(ctx context.Context, task int, ended func(Result)) error {
	j, err := s.lastJob()
	if err != nil {
		return err
	}
	if task < 0 || task >= j.Tasks {
		return experiments.Refusef(s.path(jobFile), "there is no task %d", task)
	}
	if err := s.work(ctx, s.unfinished(j.runsOf(task)), Settings{Jobs: min(j.Together, cores()), Ended: ended}); err != nil {
		return err
	}
	if failed := s.unfinished(j.runsOf(task)); len(failed) > 0 {
		return fmt.Errorf("failed runs: %d", len(failed))
	}
	return nil
}
