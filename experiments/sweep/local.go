package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// A sweep starts the running program again for each run, so that a crash ends only that run, and a program's own
// plants are there. Package cli provides the commands that it gives.
const (
	runCommand  = "sweep-run"  // --seed=N --out=DIR -- FILE makes a run inside [Serve]
	taskCommand = "sweep-task" // -- DIR INDEX calls [Sweep.Task]
)

// childMark is in the environment of a run's process. It keeps a program that ignores its arguments from multiplying.
const childMark = "PILCO_SWEEP_RUN"

const (
	// stopPatience is how long a run may take to stop before it is killed.
	stopPatience = 20 * time.Second
	// signalLag is how much later than its runs a sweep may notice a signal that was sent to them all.
	signalLag = 200 * time.Millisecond
)

// Settings say how the runs are made.
type Settings struct {
	// Jobs is the most runs at a time. The default is one for each core, or 1 if the plant is not simulated.
	Jobs int
	// Ended, if set, is called with each run that comes to its end or fails, one call at a time.
	Ended func(Result)
}

func (s Settings) ended(r Result) {
	if s.Ended != nil {
		s.Ended(r)
	}
}

// jobs returns the most runs at a time, or 0 if only the cores limit them.
func (c *Claim) jobs(s Settings) int {
	if s.Jobs < 1 && !c.Simulated {
		return 1
	}
	return s.Jobs
}

// Local makes the runs on this machine. A run that fails is recorded, and is not an error.
func (c *Claim) Local(ctx context.Context, s Settings) error {
	if c.Job != nil {
		return c.busy()
	}
	s.Jobs = c.jobs(s)
	return c.work(ctx, c.Todo, s)
}

// cores returns the number of cores that this process may use. Slurm grants CPUs without always hiding the others.
func cores() int {
	if granted, err := strconv.Atoi(os.Getenv("SLURM_CPUS_ON_NODE")); err == nil && granted > 0 {
		return min(granted, runtime.GOMAXPROCS(0))
	}
	return runtime.GOMAXPROCS(0)
}

// work makes runs side by side. They get one thread each, which does the most in all, unless cores would be left over.
func (s *Sweep) work(ctx context.Context, runs []Run, settings Settings) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	queue := make(chan Run, len(runs))
	for _, r := range runs {
		queue <- r
	}
	close(queue)
	var workers sync.WaitGroup
	var reporting sync.Mutex
	together := min(cmp.Or(max(settings.Jobs, 0), cores()), len(runs))
	for range together {
		workers.Go(func() {
			for r := range queue {
				result, err := s.supervise(ctx, r, max(1, cores()/together))
				if err != nil {
					abandon(err)
					return
				}
				reporting.Lock()
				settings.ended(result)
				reporting.Unlock()
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

// supervise makes one run in a child process. An error is the sweep's, and not the run's.
func (s *Sweep) supervise(ctx context.Context, r Run, threads int) (_ Result, err error) {
	program, err := os.Executable()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Result{}, err
	}
	if err := s.forgetFailure(r); err != nil {
		return Result{}, err
	}
	dir := s.path(s.RunName(r))
	log, err := os.OpenFile(dir+logSuffix, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	child := exec.CommandContext(ctx, program, runCommand, fmt.Sprint("--seed=", r.Seed), "--out="+dir, "--", s.experimentPath(r.Point))
	child.Env = append(os.Environ(), childMark+"=1", fmt.Sprint("GOMAXPROCS=", threads))
	lifeline, err := child.StdinPipe()
	if err != nil {
		return Result{}, err
	}
	child.Stdout, child.Stderr, child.Cancel, child.WaitDelay = log, log, lifeline.Close, stopPatience
	if err := child.Start(); err != nil {
		return Result{}, err
	}
	if child.Wait() != nil {
		select {
		case <-ctx.Done():
			return Result{}, ctx.Err()
		case <-time.After(signalLag):
		}
	}
	return s.settle(r, fmt.Sprintf("its process ended early (%v); see %s", child.ProcessState, s.RunName(r)+logSuffix))
}

// Serve makes a run into dir, in the process that a sweep started for it, and records why it fails.
// The run is stopped when the lifeline, that process's standard input, closes: as it does if the sweep is killed.
func Serve(ctx context.Context, dir string, lifeline io.Reader, run func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // an error is as good as its end
		stop()
	}()
	err := run(ctx)
	if err != nil && ctx.Err() == nil {
		return errors.Join(err, recordFailure(dir, err.Error()))
	}
	return err
}
