package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/internal/files"
)

// claim takes a folder for one run of an experiment, until the lock is released. It returns the run that
// the folder holds, or nil if it holds none yet, or one of another experiment that learned nothing.
func claim(dir string, e *experiments.Experiment, lock *flock.Flock) (*Folder, error) {
	if _, err := holdsRun(dir); err != nil {
		return nil, err
	}
	if err := take(lock); err != nil {
		return nil, err
	}
	if ok, err := holdsRun(dir); !ok {
		return nil, err
	}
	f, err := Open(dir, e.Registry())
	if err != nil {
		return nil, err
	}
	if err := e.Continues(f.Experiment); err != nil && len(f.Trials) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, experiments.Refusef(dir, "this folder holds a different experiment: %v; choose another folder with --out, "+
			"and give this one as a log to learn from what it measured", err)
	}
	return f, nil
}

func take(lock *flock.Flock) error {
	if ok, err := lock.TryLock(); ok || err != nil {
		return err
	}
	return fmt.Errorf("%s: another run is using this folder; wait for it to end", filepath.Dir(lock.Path()))
}

// holdsRun reports whether a folder holds a run. If it holds anything else, that is an error.
func holdsRun(dir string) (bool, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, &experiments.Error{Err: err}
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if has(runFile) {
		return true, nil
	}
	for _, entry := range entries {
		// A run that died while making the folder left the lock, and perhaps the experiment.
		if name := entry.Name(); !strings.HasPrefix(name, ".") && name != lockFile && (name != experimentFile || !has(lockFile)) {
			return false, experiments.Refusef(dir, "this folder holds %q, and is not a run folder; choose a new or empty one with --out", name)
		}
	}
	return false, nil
}

// abandon makes way for a new run, if the folder holds one that learned nothing, by moving that into a folder of
// its own. The two files that describe it are copied, so that this stays a run folder at every instant.
func (f *Folder) abandon(hooks Hooks) error {
	if !files.Exists(f.path(runFile)) {
		return nil
	}
	var aside string
	for n := 1; aside == "" || files.Exists(aside); n++ {
		aside = f.path(fmt.Sprint("abandoned-", n))
	}
	for _, name := range []string{experimentFile, runFile} {
		text, err := read(f.path(name))
		if err == nil {
			err = files.Replace(filepath.Join(aside, name), text, 0o666)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range []string{trialsDir, logsDir, policyFile, modelFile} {
		if err := os.Rename(f.path(name), filepath.Join(aside, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	hooks.note(fmt.Sprintf("the folder held another run, which learned nothing; what it measured is now in %s", aside))
	return nil
}

// begin writes what describes the run. run.json comes last of the files, and makes the folder a run folder.
func (f *Folder) begin(e *experiments.Experiment, spec envs.Spec, structure learn.Structure) error {
	if err := f.checkPlant(spec); err != nil {
		return err
	}
	f.Experiment, f.Structure = e, structure
	text, err := e.YAML()
	if err != nil {
		return err
	}
	if err := files.Replace(f.path(experimentFile), text, 0o666); err != nil {
		return err
	}
	if err := writeJSON(f.path(runFile), f); err != nil {
		return err
	}
	return os.MkdirAll(f.path(trialsDir), 0o777)
}

func (f *Folder) checkPlant(spec envs.Spec) error {
	if !reflect.DeepEqual(f.Spec, spec) {
		return experiments.Refusef(f.Dir, "the plant no longer declares what %s records; undo the change, or learn it afresh in another folder", runFile)
	}
	return nil
}
