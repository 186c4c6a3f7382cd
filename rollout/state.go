package rollout

import (
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/rollout/gauss"
)

// State lays out the vector that a rollout carries. In order, it holds
//
//   - the plant's signals;
//   - their changes over each of the last History steps, the latest first;
//   - the last Delay + History actions, the latest first.
//
// Its features are its coordinates that are not angles, followed by the sine and the cosine of each angle.
// A step works on the extended state: the state, those sines and cosines, and the new action.
type State struct {
	Spec envs.Spec
	// Delay is the number of steps before an action takes effect.
	Delay int
	// History is the number of past steps that stand in for what is not measured, such as velocities.
	History int
}

func (s State) signals() int { return len(s.Spec.Signals) }
func (s State) actions() int { return len(s.Spec.Actions) }

// measured returns the number of coordinates that come from sensors.
func (s State) measured() int { return s.signals() * (1 + s.History) }

// Dim returns the number of coordinates.
func (s State) Dim() int { return s.measured() + s.actions()*(s.Delay+s.History) }

// extended returns the number of coordinates of the extended state.
func (s State) extended() int { return s.Dim() + 2*len(s.angles()) + s.actions() }

func (s State) angles() (positions []int) {
	for i, signal := range s.Spec.Signals {
		if signal.Angle {
			positions = append(positions, i)
		}
	}
	return positions
}

// action returns where the extended state holds the action of some steps ago.
func (s State) action(ago int) gauss.Select {
	if ago == 0 {
		return gauss.Span(s.extended()-s.actions(), s.extended())
	}
	return gauss.Span(s.measured()+(ago-1)*s.actions(), s.measured()+ago*s.actions())
}

// keptActions returns where the extended state holds the actions that the next state remembers, the latest first.
func (s State) keptActions() (kept gauss.Select) {
	for ago := range s.Delay + s.History {
		kept = append(kept, s.action(ago)...)
	}
	return kept
}

// featuresOf returns where the extended state holds the features of its first coordinates.
func (s State) featuresOf(coordinates int) gauss.Select {
	plain := slices.DeleteFunc(gauss.Span(0, coordinates), func(i int) bool { return slices.Contains(s.angles(), i) })
	return append(plain, gauss.Span(s.Dim(), s.extended()-s.actions())...)
}

// ModelInputs selects from the extended state what the next change depends on: the features of what
// is measured, the action that takes effect now, and the History actions before it.
func (s State) ModelInputs() gauss.Select {
	inputs := s.featuresOf(s.measured())
	for ago := s.Delay; ago <= s.Delay+s.History; ago++ {
		inputs = append(inputs, s.action(ago)...)
	}
	return inputs
}

// Cause selects from the extended state the signals, and the action that takes effect now.
func (s State) Cause() gauss.Select { return append(gauss.Span(0, s.signals()), s.action(s.Delay)...) }

// Names returns the names of the chosen coordinates of the extended state.
func (s State) Names(chosen gauss.Select) (names []string) {
	all := s.Spec.SignalNames()
	for ago := 1; ago <= s.History; ago++ {
		for _, name := range s.Spec.SignalNames() {
			all = append(all, fmt.Sprintf("change of %s[-%d]", name, ago))
		}
	}
	for ago := 1; ago <= s.Delay+s.History; ago++ {
		for _, name := range s.Spec.ActionNames() {
			all = append(all, fmt.Sprintf("%s[-%d]", name, ago))
		}
	}
	for _, i := range s.angles() {
		all = append(all, "sin("+all[i]+")", "cos("+all[i]+")")
	}
	all = append(all, s.Spec.ActionNames()...)
	for _, i := range chosen {
		names = append(names, all[i])
	}
	return names
}

// Features returns the map from the state to its features, which are what a policy reads.
func (s State) Features() gauss.Map {
	return gauss.Chain{withSinCos(s.angles()), s.featuresOf(s.Dim())}
}

// Extend returns the extended state for states and actions, one in each row.
func (s State) Extend(state, action autodiff.Expr) autodiff.Expr {
	state, _ = withSinCos(s.angles()).At(state)
	return autodiff.Concat(autodiff.Cols, state, action)
}

func withSinCos(angles []int) gauss.Map {
	if len(angles) == 0 {
		return gauss.Chain{}
	}
	return gauss.Append{Map: gauss.SinCos(angles...)}
}

// Rest returns the state of a plant that has stayed at a reading, with each action as near zero as its limits allow.
func (s State) Rest(reading []float64) []float64 {
	state := make([]float64, s.measured(), s.Dim())
	copy(state, reading)
	for range s.Delay + s.History {
		for _, a := range s.Spec.Actions {
			state = append(state, min(max(0, a.Lower), a.Upper))
		}
	}
	return state
}

// Memory returns what a controller remembers before its first reading. It is empty if the state is the reading.
// Otherwise it holds 0, which becomes 1 once there is a last reading, and then the last state with its actions moved on.
func (s State) Memory() []float64 {
	if s.Dim() == s.signals() {
		return nil
	}
	return append([]float64{0}, s.Rest(nil)...)
}

// Observe returns the state, given a row that holds a new reading and the memory.
func (s State) Observe(x autodiff.Expr) autodiff.Expr {
	if s.Dim() == s.signals() {
		return x
	}
	n := s.signals()
	reading, started, last := x.Slice(autodiff.Cols, 0, n), x.Col(n), x.Slice(autodiff.Cols, n+1, x.Cols())
	if s.History == 0 {
		return autodiff.Concat(autodiff.Cols, reading, last.Slice(autodiff.Cols, n, s.Dim()))
	}
	turn := make([]float64, n)
	for _, i := range s.angles() {
		turn[i] = 2 * math.Pi
	}
	change := reading.Sub(last.Slice(autodiff.Cols, 0, n))
	change = change.Sub(change.Scale(0.5 / math.Pi).Shift(0.5).Floor().Mul(x.Graph().Row(turn...))).Mul(started)
	older := last.Take(autodiff.Cols, append(gauss.Span(n, s.measured()-n), gauss.Span(s.measured(), s.Dim())...)...)
	return autodiff.Concat(autodiff.Cols, reading, change, older)
}

// Remember returns the memory after an action is taken in a state, or nil if there is no memory.
func (s State) Remember(state, action autodiff.Expr) autodiff.Expr {
	if s.Dim() == s.signals() {
		return nil
	}
	kept := append(gauss.Span(0, s.measured()), s.keptActions()...)
	return autodiff.Concat(autodiff.Cols, state.Graph().Row(1), s.Extend(state, action).Take(autodiff.Cols, kept...))
}
