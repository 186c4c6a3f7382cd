// Package envtest checks that an environment keeps the contract of [envs.Env], and says how to mend each fault.
//
// [Check] returns the faults as data. In a test, one line does it:
//
//	func TestOven(t *testing.T) { envtest.Test(t, newOven) }
package envtest

import (
	"context"

	"github.com/gopilco/pilco/envs"
)

// Settings say how hard an environment is probed. The zero value suits a simulator.
type Settings struct {
	// Gentle suits a real rig: one instance makes one short trial, and is not expected to repeat itself. Each action
	// stays within a tenth of its range of rest, which is 0 or the limit nearest to 0, and the last is at rest.
	Gentle bool
	// Steps is the length of a trial. Zero means 30, or 5 if Gentle is set.
	Steps int
}

// Fault is one breach of the contract.
type Fault struct {
	Kind    Kind   `json:"kind"`
	Problem string `json:"problem"` // what was seen, and where
	Mend    string `json:"mend"`    // what to do about it
}

// Error returns the fault as one sentence.
func (f Fault) Error() string { return string(f.Kind) + ": " + f.Problem + "; " + f.Mend }

// Kind is a class of fault.
type Kind string

// The kinds of fault. A gentle check does not look for NotRepeatable and those after it.
const (
	Failure       Kind = "failure"
	Panic         Kind = "panic"
	BadSpec       Kind = "bad spec"
	BadReading    Kind = "bad reading"
	BadReward     Kind = "bad reward"
	BadApplied    Kind = "bad applied action"
	WrongStart    Kind = "wrong start"
	ReusedSlice   Kind = "reused slice"
	NotRepeatable Kind = "not repeatable"
	SeedIgnored   Kind = "seed ignored"
	SharedState   Kind = "shared state"
	NoEffect      Kind = "action without effect"
	LimitsIgnored Kind = "limits ignored"
)

var mends = map[Kind]string{
	Failure:       "mend the cause, since a run would stop there too",
	Panic:         "mend the cause, or return an error",
	BadSpec:       "declare a valid spec that never changes",
	BadReading:    "return one finite value for each signal, in the order of the spec",
	BadReward:     "declare a reward in the spec if steps give one, and keep it finite",
	BadApplied:    "report one finite value within the limits for each action, or none at all",
	WrongStart:    "declare the start and the noise that the signal has, or leave its start out",
	ReusedSlice:   "return new slices from every call, as slices.Clone gives, and only read the action",
	NotRepeatable: "have Reset set all of the state, and draw every random number from a generator made from its seed",
	SeedIgnored:   "make the random generator from the seed that Reset is given",
	SharedState:   "have the factory make a new value each time, with no state or generator in a global variable",
	NoEffect:      "use the action in the equations, add a signal that it moves, or take it out of the spec",
	LimitsIgnored: "clip the action, as Spec.Clip does, and report it as applied",
}

// Check probes environments from the factory, closes them, and returns their faults.
// It stops at a fault that it cannot go past. If ctx ends first, that is a Failure.
func Check(ctx context.Context, factory envs.Factory, settings Settings) []Fault {
	p := &probe{factory: factory, settings: settings}
	p.guard(func() error { return p.run(ctx) })
	for _, closer := range p.closers {
		p.guard(func() error { return failure("Close", closer.Close()) })
	}
	return p.faults
}

// T is the part of [testing.TB] that Test uses.
type T interface {
	Helper()
	Context() context.Context
	Error(args ...any)
}

// Test fails t with each fault of a simulator.
func Test(t T, factory envs.Factory) {
	t.Helper()
	for _, fault := range Check(t.Context(), factory, Settings{}) {
		t.Error(fault)
	}
}
