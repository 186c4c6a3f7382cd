// Package report shows what happened in a run and why: one HTML page that loads nothing, and a diagnosis in words.
//
// It reads the run folder, and never starts the plant. docs/report.md describes the page and the tests behind each [Finding].
package report

import (
	"context"
	"embed"
	"html/template"
	"path/filepath"

	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/report/page"
)

//go:embed report.html report.css report.js
var files embed.FS

var runPage = template.Must(page.New("").ParseFS(files, "*"))

// The page shows, and the diagnosis reads, the first and the latest trials. So neither grows with a long run.
const firstTrials, latestTrials = 4, 16

// Path returns where the page of a run is.
func Path(f *folder.Folder) string { return filepath.Join(f.Dir, page.File) }

// Writer writes the page of one run, as often as the run grows. It reads and draws each trial only once.
// The zero value works.
type Writer struct {
	trials []trial
}

// trial is what is remembered of one trial. Only unseen is kept once it has left the page.
type trial struct {
	unseen   []learn.Accuracy
	episodes []*learn.Episode // the trial's own, and then its extras
	lesson   *folder.Lesson
	panel    template.HTML
}

// run is a folder with the trials that have been read from it.
type run struct {
	*folder.Folder
	trials []trial
}

// Update writes the page, with those findings that need no new model to be fitted. It is cheap enough for every trial.
func (w *Writer) Update(f *folder.Folder) error {
	r, err := w.read(f)
	if err != nil {
		return err
	}
	var angles []Finding
	for i := range f.Spec.Signals {
		angles = append(angles, r.plainAngle(i)...)
	}
	return page.Write(Path(f), runPage, view{r, r.diagnose(angles), false})
}

// Write is like Update, but also fits small rival models to test the plant's declaration. It returns the findings,
// causes before symptoms, even if the page could not be stored.
func (w *Writer) Write(ctx context.Context, f *folder.Folder) ([]Finding, error) {
	r, err := w.read(f)
	if err != nil {
		return nil, err
	}
	declaration, tested, err := r.testDeclaration(ctx)
	if err != nil {
		return nil, err
	}
	findings := r.diagnose(declaration)
	return findings, page.Write(Path(f), runPage, view{r, findings, tested})
}

func (w *Writer) read(f *folder.Folder) (r run, err error) {
	for k := len(w.trials) + 1; k <= len(f.Trials); k++ {
		var t trial
		if t.lesson, err = f.Lesson(k); err != nil {
			return r, err
		}
		if err := checkLesson(f, k, t.lesson); err != nil {
			return r, err
		}
		if t.unseen = t.lesson.Review.Unseen; k <= firstTrials || k > len(f.Trials)-latestTrials {
			if err := (run{f, w.trials}).show(k, &t); err != nil {
				return r, err
			}
		}
		if w.trials = append(w.trials, t); k-latestTrials > firstTrials {
			old := &w.trials[k-latestTrials-1]
			*old = trial{unseen: old.unseen}
		}
	}
	return run{f, w.trials[:len(f.Trials)]}, nil
}

// show reads and draws what was measured in trial k.
func (r run) show(k int, t *trial) error {
	e, err := r.Episode(k)
	if err != nil {
		return err
	}
	extras, err := r.Extras(k)
	if err != nil {
		return err
	}
	t.episodes = append([]*learn.Episode{e}, extras...)
	t.panel, err = r.panel(k, e)
	return err
}

// lesson returns what was learned from the trial some way before the last, or an empty lesson if there is no such trial.
func (r run) lesson(ago int) *folder.Lesson {
	if ago >= len(r.trials) {
		return &folder.Lesson{}
	}
	return r.trials[len(r.trials)-1-ago].lesson
}

// episodes returns those of the trials that are on the page.
func (r run) episodes() (all []*learn.Episode) {
	for _, t := range r.trials {
		all = append(all, t.episodes...)
	}
	return all
}
