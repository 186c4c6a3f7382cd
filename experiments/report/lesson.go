package report

import (
	"slices"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/folder"
)

// checkLesson refuses a lesson whose tables do not fit the plant, so that nothing else need check an index.
func checkLesson(f *folder.Folder, k int, l *folder.Lesson) error {
	signals, p, review := len(f.Spec.Signals), l.Prediction, l.Review
	table := func(rows [][]float64, count, width int) bool {
		return len(rows) == count && !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != width })
	}
	fits := len(p.Costs) > 0 && table(p.Means, len(p.Costs), signals) && table(p.Stds, len(p.Costs), signals) &&
		len(l.Model.Outputs) == signals && (review.Effects == nil || table(review.Effects, signals, len(l.Model.Inputs)))
	fits = fits && (review.Unseen == nil || len(review.Unseen) > 0)
	for _, a := range review.Unseen {
		fits = fits && table([][]float64{a.Error, a.Coverage}, 2, signals)
	}
	if s := review.Shape; s != nil {
		fits = fits && len(s.Steps) > 0 && table(s.Skewness, len(s.Steps), signals) && table(s.Kurtosis, len(s.Steps), signals)
	}
	if fits && (review.Fresh == nil || review.Fresh.Check(f.Spec) == nil) {
		return nil
	}
	return experiments.Refusef(f.Dir, "what is stored of trial %d does not fit the plant's signals; restore the folder from a copy", k)
}
