package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/report/page"
	"github.com/gopilco/pilco/rollout"
)

// A rival must cut the held-out error to this share of the declared layout's. Past readings also average the
// sensors' noise, so a longer history must do better than that.
const rivalGain, historyGain = 0.8, 0.7

// testDeclaration fits small models under other declarations, and names one that predicts unseen steps clearly better.
// It also reports whether there were enough data for that.
func (r run) testDeclaration(ctx context.Context) (findings []Finding, tested bool, err error) {
	const mostAngles = 3
	e, spec := r.Experiment, r.Spec.Clone()
	spec.TimeStep = r.Step()

	// The angles that are plain to see are declared in all the rivals, so that one fault is not taken for another.
	var suspects []int
	for i := range spec.Signals {
		if found := r.plainAngle(i); found != nil {
			findings, spec.Signals[i].Angle = append(findings, found...), true
		} else if r.mayBeAngle(i) && len(suspects) < mostAngles {
			suspects = append(suspects, i)
		}
	}
	var states []rollout.State
	for delay := range e.Delay + 4 {
		states = append(states, rollout.State{Spec: spec, Delay: delay, History: e.History})
	}
	for _, i := range suspects {
		turned := spec.Clone()
		turned.Signals[i].Angle = true
		states = append(states, rollout.State{Spec: turned, Delay: e.Delay, History: e.History})
	}
	longer := len(states)
	states = append(states, rollout.State{Spec: spec, Delay: e.Delay, History: e.History + 1})
	rivals, err := learn.CompareStates(ctx, r.episodes(), states, e.Delay)
	if len(rivals) == 0 {
		return findings, false, err
	}

	// A longer history can stand in for a delay or an angle too, so it must beat them as it must the declared layout.
	best := slices.Index(rivals, slices.MinFunc(rivals[:longer], func(a, b learn.Rival) int { return cmp.Compare(a.Error, b.Error) }))
	evidence := func(k int, change string) string {
		return fmt.Sprintf("With %s, the error in predicting steps that the model has not seen falls by %s.", change, page.Percent(1-rivals[k].Error))
	}
	gain := rivalGain
	if best < e.Delay && best+e.History >= e.Delay {
		gain = historyGain // it keeps the declared action and adds a newer one, which under feedback tells of the readings
	}
	switch {
	case rivals[longer].Clear && rivals[longer].Error < historyGain*rivals[best].Error:
		findings = append(findings, Finding{HiddenState, "The plant has a state that is not measured",
			evidence(longer, "one more past reading and action") + " No other delay does as well.",
			fmt.Sprint("history=", e.History+1), "Past readings then stand in for it. If it can be measured, as a velocity often can, add that signal instead."})
	case !rivals[best].Clear || rivals[best].Error > gain:
		findings = append(findings, r.idleActions()...)
	case best < e.Delay+4:
		findings = append(findings, Finding{Delay, fmt.Sprintf("Actions are delayed by %s, and the learner plans for %d", count(best, "step"), e.Delay),
			evidence(best, "a delay of "+count(best, "step")) + fmt.Sprintf(" That is the best of the delays from 0 to %d.", e.Delay+3),
			fmt.Sprint("delay=", best), "If the delay is not a whole number of steps, round it down and add 1 to history."})
	default:
		i := suspects[best-e.Delay-4]
		findings = append(findings, r.angleFinding(i, evidence(best, "its sine and cosine in its place")))
	}
	return findings, true, nil
}

// mayBeAngle reports whether a signal that is not declared an angle could be one, and covers enough of a turn for that to matter.
func (r run) mayBeAngle(i int) bool {
	signal := r.Spec.Signals[i]
	return !signal.Angle && signal.RateOf == "" && (signal.Unit == "" || signal.Unit == "rad") && r.extent(i) > math.Pi
}

// extent returns the range of a signal's readings.
func (r run) extent(i int) float64 {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, e := range r.episodes() {
		for _, reading := range e.Readings {
			lowest, highest = min(lowest, reading[i]), max(highest, reading[i])
		}
	}
	return highest - lowest
}

// plainAngle names an undeclared angle that gives itself away: it wraps round, or it swings far and the cost takes its sine or cosine.
func (r run) plainAngle(i int) []Finding {
	if !r.mayBeAngle(i) {
		return nil
	}
	// A wrapped angle stays within one turn, and its steps are either short or nearly a whole turn.
	var steps, wraps, long int
	swing := 0.0
	for _, e := range r.episodes() {
		for t := range e.Actions {
			switch size := math.Abs(e.Readings[t+1][i] - e.Readings[t][i]); {
			case size > 1.5*math.Pi:
				wraps++
			case size > 0.5*math.Pi:
				long++
			}
			steps, swing = steps+1, max(swing, math.Abs(e.Readings[t+1][i]-e.Readings[0][i]))
		}
	}
	if wraps > 1+2*long && r.extent(i) < 2.05*math.Pi {
		return []Finding{r.angleFinding(i, fmt.Sprintf("It stays within one turn, and jumps by nearly 2π in %d of %d steps.", wraps, steps))}
	}
	wave := regexp.MustCompile(`\b(sin|cos)\(\s*` + regexp.QuoteMeta(r.Spec.Signals[i].Name) + `\s*\)`)
	for _, term := range r.Experiment.Cost {
		if found := wave.FindString(strings.Join(term.Of, ",")); found != "" && swing > 0.8*math.Pi {
			return []Finding{r.angleFinding(i, fmt.Sprintf("The cost reads %s, and it moves %.1f rad from its start, "+
				"but the model and the policy take values a whole turn apart for different states.", found, swing))}
		}
	}
	return nil
}

func (r run) angleFinding(i int, evidence string) Finding {
	name := r.Spec.Signals[i].Name
	return Finding{UndeclaredAngle, name + " looks like an angle, and is not declared as one", evidence,
		"env.signals", fmt.Sprintf("Give it the entry {name: %q, angle: true}.", name)}
}

// idleActions names the actions that move no signal's prediction by a quarter of that signal's noise.
func (r run) idleActions() (findings []Finding) {
	const least = 0.25
	l := r.lesson(0)
	if l.Review.Effects == nil {
		return nil
	}
	// The model's last inputs are the actions, once for the present and once for each step of history.
	actions := len(r.Spec.Actions)
	first := max(0, len(l.Model.Inputs)-actions*(1+r.Experiment.History))
	for a, action := range r.Spec.Actions {
		most := 0.0
		for i, effects := range l.Review.Effects {
			for j := first + a; j < len(effects); j += actions {
				most = max(most, effects[j]/l.Model.Outputs[i].NoiseStd)
			}
		}
		if most < least {
			findings = append(findings, Finding{IdleAction, action.Name + " has no effect that the model can find",
				fmt.Sprintf("Varying it as in the data moves no signal's prediction by more than %.2f times that signal's noise, and no delay up to %s helps.",
					most, count(r.Experiment.Delay+3, "step")),
				"env.actions", fmt.Sprintf("Check that it reaches the plant, and that its limits of %s and %s are in the plant's units. "+
					"If it acts slowly, raise repeat; if it is not needed, remove it.", page.Number(action.Lower), amount(action.Upper, action.Unit))})
		}
	}
	return findings
}
