package envs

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
