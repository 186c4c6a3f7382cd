package envs

// Changing is an Env that differs from trial to trial, such as a simulator that stands for a machine that wears.
type Changing interface {
	Env
	// SetTrial says which trial, counted from 1, the next Reset starts or evaluates.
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
	if s.Simulator = s.before; trial >= s.trial {
		s.Simulator = s.after
	}
}
