package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/internal/files"
)

// Claim is a sweep whose folder this process has taken, until Close.
type Claim struct {
	*Sweep
	// Todo holds the plan's runs that were not finished when the folder was taken, the failed ones included.
	Todo []Run
	// Simulated says that every plant is a simulator, so that runs cannot get in each other's way.
	Simulated bool
	// Job is the Slurm job that is at work on the folder, if there is one.
	Job *Job

	lock *flock.Flock
}

// Begin checks the plan at every point of its grid, and then takes a folder for it. If the folder holds the same sweep,
// the plan's seeds are added to it. A folder that holds anything else, or is in use, is refused.
// A fault in the plan or the folder is an [*experiments.Error], and leaves the disk as it was.
func Begin(ctx context.Context, dir string, plan Plan, r experiments.Registry) (_ *Claim, err error) {
	if os.Getenv(childMark) != "" {
		return nil, errors.New("a sweep's run began another sweep; the program must hand its arguments to the command line as they are")
	}
	points, err := plan.points(r)
	if err != nil {
		return nil, err
	}
	c := &Claim{
		Sweep:     &Sweep{Dir: dir, Name: points[0].Experiment.Name(), Grid: plan.Grid, Seeds: union(plan.Seeds), Points: points},
		Simulated: true, lock: flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666)),
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Close())
		}
	}()
	// A folder that exists is taken before a plant starts, so that a second sweep never reaches a rig that is in use.
	if files.Exists(dir) {
		if err := c.take(ctx, r); err != nil {
			return nil, err
		}
	}
	if c.Job != nil {
		return c, nil
	}
	for _, p := range points {
		simulated, err := p.probe(ctx)
		if err != nil {
			return nil, err
		}
		c.Simulated = c.Simulated && simulated
	}
	if !c.lock.Locked() {
		if err := c.take(ctx, r); err != nil {
			return nil, err
		}
	}
	c.Todo = c.unfinished(c.runs(union(plan.Seeds)))
	return c, c.save()
}

// Close releases the folder.
func (c *Claim) Close() error { return c.lock.Close() }

// take locks the folder, and takes over the seeds of the sweep that it holds.
func (c *Claim) take(ctx context.Context, r experiments.Registry) error {
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return &experiments.Error{Place: "--out", Err: err}
	}
	entries, err := os.ReadDir(c.Dir)
	if err != nil {
		return &experiments.Error{Place: "--out", Err: err}
	}
	// A sweep that died while making the folder left the lock.
	if !Holds(c.Dir) && !files.Exists(c.lock.Path()) {
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				return experiments.Refusef(c.Dir, "this folder holds %q, and is not a sweep's; choose a new or empty one with --out", entry.Name())
			}
		}
	}
	if ok, err := c.lock.TryLock(); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("%s: another sweep is using this folder; wait for it to end", c.Dir)
	}
	if !Holds(c.Dir) {
		return nil
	}
	earlier, err := Open(c.Dir, r)
	if err != nil {
		return err
	}
	if err := c.continues(earlier); err != nil {
		return experiments.Refusef(c.Dir, "this folder holds a different sweep: %v; choose another folder with --out", err)
	}
	c.Name, c.Seeds = earlier.Name, union(earlier.Seeds, c.Seeds)
	if c.Job, err = earlier.liveJob(ctx); err != nil {
		return err
	}
	sameEnd := func(a, b Point) bool {
		return a.Experiment.Trials == b.Experiment.Trials && a.Experiment.Stop == b.Experiment.Stop
	}
	if c.Job != nil && (len(c.Seeds) > len(earlier.Seeds) || !slices.EqualFunc(c.Points, earlier.Points, sameEnd)) {
		return c.busy()
	}
	return checkSize(len(c.Points), len(c.Seeds))
}

// continues returns an error, which names the first difference, unless the earlier sweep's runs can go on as this one's.
func (s *Sweep) continues(earlier *Sweep) error {
	if !slices.EqualFunc(s.Grid, earlier.Grid, func(a, b Axis) bool { return reflect.DeepEqual(a, b) }) {
		return fmt.Errorf("the grid is %v there and %v here", earlier.Grid, s.Grid)
	}
	for i, p := range s.Points {
		if err := p.continues(earlier.Points[i].Experiment, earlier.Points[i].Experiment.Seed); err != nil {
			return err
		}
	}
	return nil
}

// continues is [experiments.Experiment.Continues] for the point's experiment with the given seed.
func (p Point) continues(earlier *experiments.Experiment, seed uint64) error {
	e := *p.Experiment
	e.Seed = seed
	return e.Continues(earlier)
}
