package envs

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Spec is all that a plant declares. Features, differences, costs, CSV columns and messages follow from it.
type Spec struct {
	Signals []Signal `json:"signals"`
	Actions []Action `json:"actions"`
	// TimeStep is the time between readings, in seconds.
	TimeStep float64 `json:"time_step"`
	// Reward says that each Step carries the plant's own reward.
	Reward bool `json:"reward,omitempty"`
}

// Signal is one measured quantity.
type Signal struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	// Angle marks a signal in radians whose values 2π apart are the same state.
	Angle bool `json:"angle,omitempty"`
	// RateOf names the signal whose time derivative this one is, if there is one.
	RateOf string `json:"rate_of,omitempty"`
	// NoiseStd is the standard deviation of the sensor's noise.
	NoiseStd float64 `json:"noise_std,omitempty"`
	// Start says where the signal begins a trial. If it is nil, the learner goes by the first readings of its trials.
	Start *Start `json:"start,omitempty"`
}

// Start is the distribution of a signal at the start of a trial: Gaussian, or uniform on Mean ± √3·Std.
type Start struct {
	Mean    float64 `json:"mean"`
	Std     float64 `json:"std"`
	Uniform bool    `json:"uniform,omitempty"`
}

// Action is one input of the plant, with its limits.
type Action struct {
	Name  string  `json:"name"`
	Unit  string  `json:"unit,omitempty"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// SignalNames returns the name of each entry of a reading.
func (s Spec) SignalNames() []string {
	names := make([]string, len(s.Signals))
	for i, signal := range s.Signals {
		names[i] = signal.Name
	}
	return names
}

// ActionNames returns the name of each entry of an action.
func (s Spec) ActionNames() []string {
	names := make([]string, len(s.Actions))
	for i, action := range s.Actions {
		names[i] = action.Name
	}
	return names
}

// Difference sets dst to the change between two readings, to − from, with angles brought into (−π, π].
// dst may be one of the two.
func (s Spec) Difference(dst, to, from []float64) {
	for i, signal := range s.Signals {
		dst[i] = to[i] - from[i]
		if signal.Angle {
			dst[i] = wrap(dst[i])
		}
	}
}

func wrap(angle float64) float64 {
	if angle = math.Remainder(angle, 2*math.Pi); angle == -math.Pi {
		return math.Pi
	}
	return angle
}

// Clone returns a copy that shares no memory with s.
func (s Spec) Clone() Spec {
	s.Signals, s.Actions = slices.Clone(s.Signals), slices.Clone(s.Actions)
	for i, signal := range s.Signals {
		if signal.Start != nil {
			s.Signals[i].Start = new(*signal.Start)
		}
	}
	return s
}

// Draw returns one sample.
func (s Start) Draw(random *rand.Rand) float64 {
	if s.Uniform {
		return s.Mean + math.Sqrt(3)*s.Std*(2*random.Float64()-1)
	}
	return s.Mean + s.Std*random.NormFloat64()
}
