package folder

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/logs"
	"github.com/gopilco/pilco/internal/files"
)

// The logs that are added at one time count as one trial. Their episodes take the place of its CSV file.
const (
	logsDir    = "logs"
	logsSuffix = "-logs.json"
)

// addedLogs is what was new in some logs.
type addedLogs struct {
	// Files names their copies in the folder of logs.
	Files []string `json:"files"`
	// Episodes starts with the one that stands for the trial. The rest are its extras.
	Episodes []*learn.Episode `json:"episodes"`
}

// Fit adds CSV logs to a folder, as [Run] does, and learns a policy from all that the folder then holds.
// It never acts on the plant. For a new folder it asks the plant for its declaration.
func Fit(ctx context.Context, dir string, e *experiments.Experiment, hooks Hooks, logPaths ...string) (*Folder, error) {
	if len(logPaths) == 0 {
		return nil, experiments.Refusef(dir, "there is no log to learn from; give at least one")
	}
	return run(ctx, dir, e, hooks, logPaths, false)
}

// describe returns a learner on the plant's declaration alone: that in a folder, if there is one.
func (h Hooks) describe(ctx context.Context, e *experiments.Experiment, f *Folder) (env envs.Env, l *learn.Learner, err error) {
	if f != nil && (e.Env.Command != nil || e.Env.Gymnasium != "") {
		env = experiments.Declared(f.Spec)
	} else if env, err = e.Open(ctx, h.Output); err != nil {
		return nil, nil, err
	}
	spec := env.Spec()
	if err := experiments.Close(env); err != nil {
		return nil, nil, err
	}
	l, err = e.Learner(ctx, experiments.Declared(spec), func(c *learn.Config) {
		f.keepStructure(c)
		c.Progress, c.Logger, c.Episodes = h.Progress, h.Logger, 0
	})
	return env, l, err
}

func (h Hooks) note(text string) {
	if h.Logger != nil {
		h.Logger.Info(text)
	}
}

func (h Hooks) readLogs(paths []string, spec envs.Spec, repeat int) (all []*logs.Log, err error) {
	for _, path := range expand(paths) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return nil, experiments.Refusef(path, "this folder holds no .csv file; give the logs by name")
		}
		log, err := logs.Read(path, spec, repeat)
		if err != nil {
			return nil, &experiments.Error{Err: err}
		}
		for _, note := range log.Notes {
			h.note(note)
		}
		all = append(all, log)
	}
	return all, nil
}

// expand replaces each pattern by what it matches, since not every shell does, and each folder by its logs.
// What yields nothing stays, so that reading it gives the reason.
func expand(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // a malformed one has none
		if matches == nil || files.Exists(pattern) {
			matches = []string{pattern}
		}
		for _, path := range matches {
			found := logsIn(path)
			if found == nil {
				found = []string{path}
			}
			paths = append(paths, found...)
		}
	}
	return paths
}

// logsIn returns a folder's CSV files or, of a run folder, its logs and then the trials that have a step.
func logsIn(dir string) []string {
	isCSV := func(path string) bool { return strings.EqualFold(filepath.Ext(path), ".csv") }
	if !Holds(dir) {
		return list(dir, isCSV)
	}
	hasStep := func(path string) bool {
		text, err := read(path)
		return isCSV(path) && (err != nil || bytes.Count(text, []byte("\n")) > 2)
	}
	return append(list(filepath.Join(dir, logsDir), func(string) bool { return true }), list(filepath.Join(dir, trialsDir), hasStep)...)
}

// list returns the paths that are wanted of a folder's files, but no hidden ones.
func list(dir string, want func(path string) bool) (paths []string) {
	entries, _ := os.ReadDir(dir) // what is no folder has none
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Name()[0] != '.' && want(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// addLogs stores what is new in some logs as the next trial to learn from, with a copy of each file that had any of it.
func (f *Folder) addLogs(all []*logs.Log, hooks Hooks) error {
	if len(all) == 0 {
		return nil
	}
	measured, err := f.unlearned()
	if err != nil {
		return err
	}
	known, err := f.Episodes()
	if err != nil {
		return err
	}
	var seen logs.Seen
	for _, e := range known {
		seen.Add(e)
	}
	var added addedLogs
	for _, log := range all {
		var fresh []*learn.Episode
		for _, e := range log.Episodes {
			if e = seen.Add(e); e != nil {
				fresh = append(fresh, e)
			}
		}
		if old := learn.Steps(log.Episodes) - learn.Steps(fresh); old > 0 {
			hooks.note(fmt.Sprintf("%s: %d of its %d steps are already known, and are not counted again", log.Name, old, learn.Steps(log.Episodes)))
		}
		if fresh == nil {
			continue
		}
		name := fmt.Sprintf("%.4x-%.50s", sha256.Sum256(log.Text), filepath.Base(log.Name))
		if err := files.Replace(filepath.Join(f.path(logsDir), name), log.Text, 0o666); err != nil {
			return err
		}
		added.Files, added.Episodes = append(added.Files, name), append(added.Episodes, fresh...)
	}
	if added.Episodes == nil {
		return nil
	}
	if err := f.checkEnough(slices.Concat(known, added.Episodes)); err != nil {
		return err
	}
	return writeJSON(f.trialPath(len(f.Trials)+len(measured)+1, logsSuffix), added)
}

// checkEnough refuses episodes that are all cut from the middle of logs, unless a policy can be learned from them.
func (f *Folder) checkEnough(episodes []*learn.Episode) error {
	if slices.ContainsFunc(episodes, func(e *learn.Episode) bool { return !e.Midway }) {
		return nil
	}
	if i := slices.IndexFunc(f.Spec.Signals, func(s envs.Signal) bool { return s.Start == nil }); i >= 0 {
		return experiments.Refusef("", "no log begins with a whole step, so the start of %q is unknown; give it in env.signals", f.Spec.Signals[i].Name)
	}
	past := f.Experiment.Delay + f.Experiment.History
	if !slices.ContainsFunc(episodes, func(e *learn.Episode) bool { return len(e.Actions) > past }) {
		return experiments.Refusef("", "no stretch of the logs is longer than the delay and the history together; give longer ones")
	}
	return nil
}

// FromLogs reports whether trial k stands for logs, and so was not driven by the policy before it.
func (f *Folder) FromLogs(k int) bool { return files.Exists(f.trialPath(k, logsSuffix)) }

// logEpisodes returns the episodes of a trial that stands for logs.
func (f *Folder) logEpisodes(k int) ([]*learn.Episode, error) {
	var added addedLogs
	path := f.trialPath(k, logsSuffix)
	if err := readJSON(path, &added); err != nil {
		return nil, err
	}
	damaged := func(e *learn.Episode) bool { return e == nil || !e.Done || e.Check(f.Spec) != nil }
	if len(added.Episodes) == 0 || slices.ContainsFunc(added.Episodes, damaged) {
		return nil, experiments.Refusef(path, "its episodes are damaged; restore it from a copy")
	}
	return added.Episodes, nil
}

// Episodes returns every episode in the folder that has a step, trials and extras alike, in the order of their trials.
func (f *Folder) Episodes() (all []*learn.Episode, err error) {
	for k, more := 1, true; more; k++ {
		e, err := f.Episode(k)
		if more = !errors.Is(err, fs.ErrNotExist); more && err != nil {
			return nil, err
		} else if more && len(e.Actions) > 0 {
			all = append(all, e)
		}
		extras, err := f.Extras(k)
		if err != nil {
			return nil, err
		}
		all = append(all, extras...)
	}
	return all, nil
}
