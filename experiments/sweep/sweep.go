// Package sweep makes many runs of an experiment, over seeds and a grid of settings, and sums them up.
//
// [Begin] checks a [Plan] and takes a folder for it. The runs are then made on this machine or as a Slurm job array,
// each in a process and a run folder of its own. [Open] only reads, and works while they are under way.
// docs/sweeps.md describes the files.
package sweep

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/internal/files"
)

// format is the version of the files that this package writes and reads.
const format = 1

const (
	sweepFile = "sweep.json"
	lockFile  = "sweep.lock"
)

// Sweep is a folder of runs.
type Sweep struct {
	Dir string `json:"-"`
	// Name is the experiment's.
	Name string `json:"name"`
	Grid []Axis `json:"grid"`
	// Seeds holds every seed that the folder was ever given, in rising order.
	Seeds  []uint64 `json:"seeds"`
	Points []Point  `json:"-"`
}

// Run is one seed at one point.
type Run struct {
	// Point is a position in [Sweep.Points].
	Point int    `json:"point"`
	Seed  uint64 `json:"seed"`
}

// Holds reports whether a folder holds a sweep.
func Holds(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, sweepFile))
	return err == nil
}

// Open reads a sweep's folder. The registry must hold any of a program's own parts that the experiment names.
func Open(dir string, r experiments.Registry) (_ *Sweep, err error) {
	s := &Sweep{Dir: dir}
	if err := readJSON(s.path(sweepFile), s); errors.Is(err, fs.ErrNotExist) {
		return nil, experiments.Refusef(dir, "this is not a sweep's folder, since it has no %s", sweepFile)
	} else if err != nil {
		return nil, err
	}
	if err := (Plan{Grid: s.Grid, Seeds: s.Seeds}).check(); err != nil {
		return nil, damaged(s.path(sweepFile), err)
	}
	if s.Name != filepath.Base(s.Name) {
		return nil, damaged(s.path(sweepFile), errors.New("its name is not that of a file"))
	}
	s.Points = combinations(s.Grid)
	for i := range s.Points {
		if s.Points[i].Experiment, err = experiments.Load(s.experimentPath(i), r); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// save writes what describes the sweep. sweep.json comes last, and makes the folder a sweep's.
func (s *Sweep) save() error {
	for i, p := range s.Points {
		text, err := p.Experiment.YAML()
		if err != nil {
			return err
		}
		if err := files.Replace(s.experimentPath(i), text, 0o666); err != nil {
			return err
		}
	}
	return writeJSON(s.path(sweepFile), s)
}

// runs lists the runs of some seeds, seed by seed, so that the points of a sweep that is cut short have come equally far.
func (s *Sweep) runs(seeds []uint64) (runs []Run) {
	for _, seed := range seeds {
		for point := range s.Points {
			runs = append(runs, Run{point, seed})
		}
	}
	return runs
}

func (s *Sweep) path(names ...string) string { return filepath.Join(s.Dir, filepath.Join(names...)) }

// pointName names a point's folder. Grid values stay out of paths, since they may hold any character.
func (s *Sweep) pointName(point int) string {
	if len(s.Grid) == 0 {
		return ""
	}
	return fmt.Sprint("point-", point+1)
}

func (s *Sweep) experimentPath(point int) string { return s.path(s.pointName(point), s.Name+".yaml") }

// RunName returns the path of a run's folder within the sweep's, with forward slashes.
func (s *Sweep) RunName(r Run) string {
	return filepath.ToSlash(filepath.Join(s.pointName(r.Point), fmt.Sprint("seed-", r.Seed)))
}

// union returns the different entries of some lists, in rising order.
func union[T cmp.Ordered](lists ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// stored is a file's content, with the version of its format.
type stored struct {
	Format  int `json:"format"`
	Content any `json:"content"`
}

func writeJSON(path string, v any) error {
	text, err := json.Marshal(stored{format, v})
	if err != nil {
		return err
	}
	return files.Replace(path, append(text, '\n'), 0o666)
}

func readJSON(path string, v any) error {
	text, err := files.Read(path, maxFileBytes)
	if err != nil {
		return &experiments.Error{Err: err}
	}
	file := stored{format, v}
	if err = json.Unmarshal(files.Plain(text), &file); file.Format != format {
		return experiments.Refusef(path, "it has format %d, and this version of pilco reads format %d", file.Format, format)
	} else if err != nil {
		return damaged(path, err)
	}
	return nil
}

func damaged(path string, err error) error {
	return experiments.Refusef(path, "it is damaged (%v); restore it from a copy", err)
}
