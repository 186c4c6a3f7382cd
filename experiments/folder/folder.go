// Package folder runs an experiment into a folder, and reads such a folder back.
//
// [Run] puts every measured step on disk before the next action is sent, and resumes from whatever it finds there.
// [Open] only reads, and works while a run is under way. docs/run-folder.md describes the files.
package folder

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/internal/files"
	"github.com/gopilco/pilco/policy"
)

// Format is the version of the run folder that this package writes. It reads the earlier ones too.
const Format = 2

const (
	runFile        = "run.json"
	experimentFile = "experiment.yaml"
	trialsFile     = "trials.jsonl"
	policyFile     = "policy.json"
	modelFile      = "model.json"
	lockFile       = "lock"
	trialsDir      = "trials"
)

// Folder is a run as it stood when it was opened.
type Folder struct {
	Dir string `json:"-"`
	// Name is the experiment's.
	Name string `json:"name"`
	// Spec is the plant's declaration. One step of the controller is Experiment.Repeat of its time steps.
	Spec envs.Spec `json:"spec"`
	// Simulated says that the plant repeats a trial from its seed, so that nothing is learned from an interrupted one.
	Simulated bool `json:"simulated"`
	// Structure is the one that the run began with. It keeps it, whatever the learner would now choose,
	// because a checkpoint stands for another policy under another structure.
	Structure  learn.Structure         `json:"structure"`
	Experiment *experiments.Experiment `json:"-"`
	// Trials holds the trials that have been learned from. Trial k is Trials[k-1].
	Trials []Trial `json:"-"`

	ends []int // where the line of each trial ends in trials.jsonl
}

// Open reads a run folder. The registry must hold any of a program's own parts that the experiment names.
func Open(dir string, r experiments.Registry) (*Folder, error) {
	f := &Folder{Dir: dir, Structure: learn.Trapezoid} // format 1 had no other, and does not record it
	if err := readJSON(f.path(runFile), f); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, experiments.Refusef(dir, "this is not a run folder, since it has no %s; give the folder that a run wrote", runFile)
	} else if err != nil {
		return nil, err
	}
	if err := f.Spec.Validate(); err != nil {
		return nil, &experiments.Error{Place: f.path(runFile), Err: err}
	}
	var err error
	if f.Experiment, err = experiments.Load(f.path(experimentFile), r); err != nil {
		return nil, err
	}
	return f, f.readTrials()
}

// readTrials reads trials.jsonl. A last line that lacks its end was torn, and does not count.
func (f *Folder) readTrials() error {
	text, err := read(f.path(trialsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	end := 0
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		if end += len(line); len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var t Trial
		if k := len(f.Trials) + 1; json.Unmarshal(files.Plain(line), &t) != nil || t.Number != k {
			return experiments.Refusef(fmt.Sprint(f.path(trialsFile), ":", bytes.Count(text[:end], []byte("\n"))),
				"this is not the record of trial %d; delete the lines from here on, and the next run learns those trials again", k)
		}
		f.Trials, f.ends = append(f.Trials, t), append(f.ends, end)
	}
	return nil
}

// addTrial writes a trial's line after that of the last trial, in place of whatever follows it.
func (f *Folder) addTrial(t Trial) error {
	text, err := json.Marshal(t)
	if err != nil {
		return err
	}
	start := 0
	if len(f.ends) > 0 {
		start = f.ends[len(f.ends)-1]
	}
	if err := extend(f.path(trialsFile), start, append(text, '\n'), true); err != nil {
		return err
	}
	f.Trials, f.ends = append(f.Trials, t), append(f.ends, start+len(text)+1)
	return nil
}

// forgetLast makes the last trial count as measured, but not learned from.
func (f *Folder) forgetLast() {
	f.Trials, f.ends = f.Trials[:len(f.Trials)-1], f.ends[:len(f.ends)-1]
}

// Step returns the seconds in one step of the controller.
func (f *Folder) Step() float64 { return f.Spec.TimeStep * float64(f.Experiment.Repeat) }

// Last returns the last trial that was learned from, or the zero Trial if there is none.
func (f *Folder) Last() (t Trial) {
	if len(f.Trials) > 0 {
		t = f.Trials[len(f.Trials)-1]
	}
	return t
}

// Evaluated reports whether a trial's score is of its new policy on fresh starts. If not, it is of the trial itself.
func (f *Folder) Evaluated(t Trial) bool {
	return t.Episodes > 1 || t.Episodes == f.Experiment.Episodes
}

// Driven reports whether trial k was run by the policy that was learned before it.
func (f *Folder) Driven(k int) bool { return k > f.Experiment.RandomTrials && !f.FromLogs(k) }

// Untried reports whether the latest score is only that of a log or of random actions.
func (f *Folder) Untried() bool { return !f.Evaluated(f.Last()) && !f.Driven(len(f.Trials)) }

// Policy returns the latest policy.
func (f *Folder) Policy() (*policy.Stored, error) {
	if len(f.Trials) == 0 {
		return nil, experiments.Refusef(f.Dir, "there is no policy yet; run at least one trial")
	}
	if f.Experiment.Plans() {
		return nil, experiments.Refusef(f.Dir, "a planner (policy.kind: mpc) chooses each action on its model, so there is no policy to export; "+
			"learn with another kind of policy, such as local")
	}
	p, err := policy.Read(f.path(policyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, experiments.Refusef(f.path(policyFile), "it is missing; repeat the command that made the folder, which writes it anew")
	} else if err != nil {
		return nil, &experiments.Error{Err: err}
	}
	if !slices.Equal(p.Spec.SignalNames(), f.Spec.SignalNames()) || !slices.Equal(p.Spec.ActionNames(), f.Spec.ActionNames()) {
		return nil, experiments.Refusef(f.path(policyFile), "its signals and actions are not those in %s; restore it from a copy", runFile)
	}
	return p, nil
}

// Lesson returns what was learned from trial k.
func (f *Folder) Lesson(k int) (*Lesson, error) {
	var lesson Lesson
	if err := readJSON(f.trialPath(k, ".json"), &lesson); err != nil {
		return nil, err
	}
	return &lesson, nil
}

// Learner rebuilds the learner as it stood after trial k, without starting the plant. For k = 0 it knows nothing.
func (f *Folder) Learner(ctx context.Context, k int) (*learn.Learner, error) {
	l, err := f.Experiment.Learner(ctx, experiments.Declared(f.Spec), func(c *learn.Config) { f.keepStructure(c); c.Episodes = 0 })
	if err != nil {
		return nil, err
	}
	return l, f.restore(ctx, l, k, k)
}

// keepStructure gives a learner the structure of the run that it goes on with, if there is one.
func (f *Folder) keepStructure(c *learn.Config) {
	if f != nil && len(f.Trials) > 0 {
		c.Structure = f.Structure
	}
}

// restore brings a new learner to the end of trial k, having first given it the extras of the trials up to last.
func (f *Folder) restore(ctx context.Context, l *learn.Learner, k, last int) error {
	for trial := 1; trial <= last; trial++ {
		extras, err := f.Extras(trial)
		if err != nil {
			return err
		}
		for _, e := range extras {
			if err := l.Add(e); err != nil {
				return fmt.Errorf("%s: before trial %d: %w", f.Dir, trial, err)
			}
		}
	}
	if k == 0 {
		return nil
	}
	lesson, err := f.Lesson(k)
	if err != nil {
		return err
	}
	episodes := make([]*learn.Episode, k)
	for i := range episodes {
		if episodes[i], err = f.Episode(i + 1); err != nil {
			return err
		}
	}
	if err = l.Resume(ctx, &lesson.Checkpoint, episodes); err != nil && ctx.Err() == nil {
		return &experiments.Error{Place: f.Dir, Err: err}
	}
	return err
}

func (f *Folder) path(name string) string { return filepath.Join(f.Dir, name) }

func (f *Folder) trialPath(k int, suffix string) string {
	return filepath.Join(f.Dir, trialsDir, fmt.Sprintf("%03d%s", k, suffix))
}

// Holds reports whether a folder holds a run.
func Holds(dir string) bool { return files.Exists(filepath.Join(dir, runFile)) }

// PolicyPath returns the path of the file that holds the latest policy.
func (f *Folder) PolicyPath() string { return f.path(policyFile) }
