package envs

// Changing is an Env that differs from trial to trial, such as a simulator that stands for a machine that wears.
type Changing interface {
	Env
	// SetTrial says which trial, counted from 1, the next Reset starts or evaluates.
	// Zero is an evaluation outside a run, which takes the plant as it stands.
	SetTrial(trial int)
}

// Switch returns the [Changing] simulator that is one plant before a trial, and another from that trial on.
// The two must declare the same signals, actions and time step, and hold nothing that needs closing.
func Switch(before, after Simulator, trial int) Simulator {
	return &switched{before, before, after, trial}
}

type switched struct {
	Simulator
	before, after Simulator
	trial         int
}

func (s *switched) SetTrial(trial int) {
	if trial >= s.trial {
		s.Simulator = s.after
	} else if trial > 0 {
		s.Simulator = s.before
	}
}
