package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/report/page"
	"github.com/gopilco/pilco/gpmodel"
)

// Fault is a kind of finding.
type Fault string

// The faults that a diagnosis can name. The first four are in the plant's declaration.
const (
	UndeclaredAngle Fault = "undeclared angle"
	Delay           Fault = "delay"
	HiddenState     Fault = "hidden state"
	IdleAction      Fault = "action with no effect"
	Overconfident   Fault = "overconfident model"
	FlatCost        Fault = "flat cost"
	NotGaussian     Fault = "far from Gaussian"
	Stalled         Fault = "stalled optimiser"
)

// Finding is one thing that is wrong with a run.
type Finding struct {
	Fault Fault
	// Title says what is wrong, and Evidence what was measured.
	Title, Evidence string
	// Setting is the key to change, as key=value where the value is known. Advice says how, and what else may help.
	Setting, Advice string
}

// String returns the finding as three lines for a terminal.
func (f Finding) String() string {
	return fmt.Sprintf("%s.\n  evidence: %s\n  change: %s. %s", f.Title, f.Evidence, f.Setting, f.Advice)
}

// diagnose adds what the stored evidence shows to some findings on the declaration.
// One odd trial is how a model learns, so a symptom must last for two, and it is no fault in a run that is solved.
func (r run) diagnose(findings []Finding) []Finding {
	if len(r.Trials) < 2 || r.Last().Solved {
		return findings
	}
	if len(findings) > 0 { // what is predicted under a wrong declaration says nothing of the cost or the search
		return append(findings, r.overconfident()...)
	}
	findings = slices.Concat(r.overconfident(), r.flatCost(), r.notGaussian())
	// A search that gets nowhere is to blame only if nothing else explains it. One that is cut short leaves
	// a path of flat cost behind it, but unlike a flat cost it has a slope to follow.
	cutShort := len(findings) == 1 && findings[0].Fault == FlatCost && variation(r.lesson(0).Prediction.Costs) > 1e-4
	if len(findings) == 0 || cutShort {
		findings = append(r.stalled(), findings...)
	}
	return findings
}

func (r run) overconfident() []Finding {
	const poor, dire, good = 0.6, 0.4, 0.8
	last, before := r.lesson(0).Review.Unseen, r.lesson(1).Review.Unseen
	if last == nil || before == nil {
		return nil
	}
	now, then, n := coverages(last), coverages(before), len(r.Trials)
	worst := floats.MinIdx(now)
	signal, far := r.Spec.Signals[worst], last[len(last)-1]
	f := Finding{Fault: Overconfident, Title: "The model is overconfident", Evidence: fmt.Sprintf(
		"Forecasts of %s up to %s ahead, by models that had not seen the trial, had %s of the readings inside their 95%% intervals "+
			"in trial %d, and %s in trial %d. The error at that distance is now %s.",
		signal.Name, count(far.Steps, "step"), page.Percent(then[worst]), n-1, page.Percent(now[worst]), n, amount(far.Error[worst], signal.Unit))}
	earlier := r.lesson(2).Review.Unseen
	fair := func(k int) bool { return r.Driven(k-1) || r.FromLogs(k) } // the first policy always goes somewhere new
	switch {
	case now[worst] < poor && then[worst] < poor && fair(n-1) && fair(n):
		f.Setting, f.Advice = "model.kernel=matern52", "It assumes a less smooth plant. More random_trials give the model wider data. "+
			"If the plant differs from trial to trial, use model.kind=recursive with model.forgetting=true."
		if subset := r.Experiment.Model.Subset; subset > 0 && subset < min(gpmodel.DefaultSubset, learn.Steps(r.episodes())) {
			f.Setting, f.Advice = fmt.Sprint("model.subset=", gpmodel.DefaultSubset), fmt.Sprintf("The noise and the lengthscales are now fitted to only %s.", count(subset, "step"))
		}
	case stat.Mean(now, nil) < dire && earlier != nil && slices.Min(slices.Concat(then, coverages(earlier))) > good:
		f.Setting, f.Advice = "model={kind: recursive, forgetting: true}", "The drop is sudden, as it is when a plant changes, and that model gives up old data. "+
			"If the trial only went somewhere new, more trials are enough."
	default:
		return nil
	}
	return []Finding{f}
}

// variation returns the range of some values, as a share of their greatest size.
func variation(values []float64) float64 {
	lowest, highest := slices.Min(values), slices.Max(values)
	return (highest - lowest) / max(highest, -lowest, math.SmallestNonzeroFloat64)
}

// flatCost looks for a path on which the cost is constant, or stays at the ceiling of its saturating terms.
func (r run) flatCost() []Finding {
	ceiling, term := 0.0, -1
	for i, c := range r.Experiment.Cost {
		if c.Kind == "saturating" && c.Weight > ceiling {
			ceiling, term = c.Weight, i
		}
	}
	for ago := range 2 {
		costs := r.lesson(ago).Prediction.Costs
		if saturated := term >= 0 && slices.Min(costs) > 0.99*ceiling && variation(costs) < 0.01; !saturated && variation(costs) > 1e-9 {
			return nil
		}
	}
	costs := r.lesson(0).Prediction.Costs
	f := Finding{FlatCost, "The cost is flat along the predicted path", fmt.Sprintf(
		"Over %s, the expected cost of a step stays within %s of %s, and it was flat a trial earlier too. So the search has almost no slope to follow.",
		count(len(costs), "step"), page.Number(slices.Max(costs)-slices.Min(costs)), page.Number(slices.Max(costs))),
		"cost", "Add a term that changes between the start and the goal, such as a wide saturating one."}
	if term >= 0 {
		f.Setting, f.Advice = fmt.Sprintf("cost.%d.width", term), "Widen it to a quarter of the distance from the start to the target, or add a second, wide term. "+
			"Check too that the target is in the signals' units, and can be reached within the horizon."
	}
	return []Finding{f}
}

// humped reports whether a signal has two humps at a row of a shape. Kurtosis less squared skewness is 1 for two points,
// 1.8 for a uniform distribution and 3 for a Gaussian. The filter gives 0 for a signal with no spread.
func humped(s *learn.Shape, row, signal int) bool {
	flatness := s.Kurtosis[row][signal] - s.Skewness[row][signal]*s.Skewness[row][signal]
	return flatness > 0.5 && flatness < 1.7
}

// misshapen returns the first row at which a signal has two humps or, if it leans or has a long tail in half the rows,
// the first of those. Otherwise it returns −1.
func misshapen(s *learn.Shape, signal int) int {
	var lopsided []int
	for row := range s.Steps {
		if humped(s, row, signal) {
			return row
		} else if s.Kurtosis[row][signal] > 6 || math.Abs(s.Skewness[row][signal]) > 1 {
			lopsided = append(lopsided, row)
		}
	}
	if len(lopsided) > 0 && 2*len(lopsided) >= len(s.Steps) {
		return lopsided[0]
	}
	return -1
}

// notGaussian asks for harm from the shape, because a young model's doubt distorts it too, and more data mend that.
// They cannot mend two humps after the first step, which come from the start itself. A signal that never changes has no shape.
func (r run) notGaussian() []Finding {
	last, before := r.lesson(0), r.lesson(1)
	now, then := last.Review.Shape, before.Review.Shape
	if now == nil || then == nil {
		return nil
	}
	harm := r.stuck() || !agree(last.Prediction.Cost, now.SampledCost) && !agree(before.Prediction.Cost, then.SampledCost)
	for i, signal := range r.Spec.Signals {
		row := misshapen(now, i)
		if row < 0 || r.extent(i) == 0 || misshapen(then, i) < 0 || !harm && (!humped(now, 0, i) || !humped(then, 0, i)) {
			continue
		}
		return []Finding{{NotGaussian, "The predicted distribution is far from Gaussian", fmt.Sprintf(
			"After step %d, the assumed density filter gives %s a skewness of %s and a kurtosis of %s, where a Gaussian has 0 and 3. "+
				"It was as far off a trial earlier. One Gaussian predicts a cost of %s, and particles %s.",
			now.Steps[row], signal.Name, page.Number(math.Round(100*now.Skewness[row][i])/100), page.Number(now.Kurtosis[row][i]),
			page.Number(last.Prediction.Cost), page.Number(now.SampledCost)),
			"rollout.method=particles", "Particles assume no shape. A narrower start helps too, if the task allows it."}}
	}
	return nil
}

func agree(a, b float64) bool { return math.Abs(a-b) <= 0.15*max(math.Abs(a), math.Abs(b)) }

// stuck reports whether most episodes fail, and neither the predicted nor the real cost has fallen in two trials.
func (r run) stuck() bool {
	n := len(r.Trials)
	unscored := func(t folder.Trial) bool { return !r.Evaluated(t) && !r.Driven(t.Number) } // its cost is that of no policy
	if n < 3 || r.Experiment.Success == nil || r.Last().SuccessRate >= 0.5 || slices.ContainsFunc(r.Trials[n-3:], unscored) {
		return false
	}
	fell := func(from, to, share float64) bool { return to < from-share*math.Abs(from) }
	first, second, third := r.Trials[n-3], r.Trials[n-2], r.Trials[n-1]
	return !fell(first.PredictedCost, min(second.PredictedCost, third.PredictedCost), 0.02) && !fell(first.Cost, min(second.Cost, third.Cost), 0.05)
}

func (r run) stalled() []Finding {
	n, last, search := len(r.Trials), r.Last(), r.Experiment.Search
	f := Finding{Fault: Stalled, Title: "The optimiser has stalled"}
	if before := r.Trials[n-2].Search; 3*last.Search.Rejected > last.Search.Evaluations && 3*before.Rejected > before.Evaluations {
		f.Evidence = fmt.Sprintf("%d of the last search's %d gradients were not finite, and %d of %d in the one before.",
			last.Search.Rejected, last.Search.Evaluations, before.Rejected, before.Evaluations)
		f.Setting, f.Advice = "model.max_signal_to_noise=100", "That lessens rounding errors. A shorter planning_horizon and rollout.method=particles do too."
		return []Finding{f}
	}
	if !r.stuck() || !agree(last.PredictedCost, last.Cost) {
		return nil
	}
	f.Evidence = fmt.Sprintf("The predicted cost was %s after trial %d and is %s after trial %d, and the real cost of %s bears the model out. The last search ",
		page.Number(r.Trials[n-3].PredictedCost), n-2, page.Number(last.PredictedCost), n, page.Number(last.Cost))
	spent := last.Search.Stop == "budget" || r.lesson(0).Review.Shape == nil // a search by particles never ends early
	if defaults, _ := (learn.Config{}).WithDefaults(); spent && search.Evaluations < defaults.Search.Evaluations {
		f.Evidence += fmt.Sprintf("used up its budget of %s.", count(search.Evaluations, "gradient"))
		f.Setting, f.Advice = fmt.Sprint("search.evaluations=", defaults.Search.Evaluations), "If that is not enough, raise search.starts."
	} else {
		f.Evidence += fmt.Sprintf("found nothing better from %s.", count(search.Starts, "start"))
		f.Setting, f.Advice = fmt.Sprint("search.starts=", 2*search.Starts), "It may be in a local minimum. More search.evaluations, exploration=-0.2 or another policy.kind may also lead out. "+
			"Check too that the action limits and the horizon allow the task."
	}
	return []Finding{f}
}

func amount(x float64, unit string) string { return strings.TrimSpace(page.Number(x) + " " + unit) }
