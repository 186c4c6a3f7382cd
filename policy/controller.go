package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/files"
)

// Format is the version of policy.json that this package writes and reads.
const Format = 1

// Limits on a policy.json file.
const (
	maxBytes     = 16 << 20
	maxSpecBytes = 256 << 10
)

// Stored is a finished policy as plain data: the content of policy.json.
type Stored struct {
	Format int `json:"format"`
	// Spec names the signals and the actions, with their limits. Its TimeStep is the time between two calls of Act.
	Spec envs.Spec `json:"spec"`
	// Memory is what the controller remembers at the start of a trial: room for past readings and actions.
	Memory []float64 `json:"memory"`
	// Step maps one row that holds a reading and the memory, to one that holds the action and the next memory.
	// Features, scaling and limits are all inside it.
	Step autodiff.Listing `json:"step"`
}

// Store freezes a step function, as described at [Stored], with its variables as they are now.
func Store(spec envs.Spec, memory []float64, step func(x autodiff.Expr) autodiff.Expr) (*Stored, error) {
	listing, err := autodiff.Freeze(autodiff.Zeros(1, len(spec.Signals)+len(memory)).Shape, step)
	if err != nil {
		return nil, err
	}
	return &Stored{Format, spec, append([]float64{}, memory...), listing}, nil
}

// Read reads a policy.json file, and checks that it can be run.
func Read(path string) (*Stored, error) {
	text, err := files.Read(path, maxBytes)
	if err != nil {
		return nil, err
	}
	s, err := parse(files.Plain(text))
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable policy: %.1000v; restore it from a copy", path, err) // the cause may quote the file
	}
	return s, nil
}

func parse(text []byte) (s *Stored, err error) {
	// The lists are measured first, since two bytes of text can make an entry of a hundred.
	var outline struct {
		Format int
		Spec   declaration
		Step   instructions
	}
	if err := json.Unmarshal(text, &outline); err != nil {
		return nil, err
	}
	s = &Stored{Format: outline.Format}
	if s.Format == Format {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields() // a misspelt limit must not pass for one that was left out
		if err := decoder.Decode(s); err != nil {
			return nil, err
		}
	}
	_, err = s.Controller()
	return s, err
}

// These keep nothing of their JSON, and refuse too much of it.
type (
	declaration  struct{}
	instructions struct{}
)

func (*declaration) UnmarshalJSON(text []byte) error {
	if len(text) > maxSpecBytes {
		return fmt.Errorf("its spec is larger than the %d KiB allowed", maxSpecBytes>>10)
	}
	return nil
}

func (*instructions) UnmarshalJSON(text []byte) error {
	var all []struct{}
	if err := json.Unmarshal(text, &all); err != nil || len(all) > autodiff.MaxInstructions {
		return cmp.Or(err, fmt.Errorf("its step has more than the %d instructions allowed", autodiff.MaxInstructions))
	}
	return nil
}

// Load returns the controller in a policy.json file.
func Load(path string) (*Controller, error) {
	s, err := Read(path)
	if err != nil {
		return nil, err
	}
	return s.Controller()
}

// Controller runs a stored policy. It serves one goroutine at a time.
type Controller struct {
	stored  *Stored
	input   *autodiff.Variable
	program *autodiff.Program
	action  []float64
}

// Controller compiles the policy, and returns it ready for a first reading.
func (s *Stored) Controller() (*Controller, error) {
	if s.Format != Format {
		return nil, fmt.Errorf("it has format %d, and this version of pilco reads format %d", s.Format, Format)
	}
	if err := s.Spec.Validate(); err != nil {
		return nil, err
	}
	c := &Controller{stored: s, input: autodiff.NewVariable("reading", autodiff.Zeros(1, len(s.Spec.Signals)+len(s.Memory)))}
	c.action = make([]float64, len(s.Spec.Actions))
	var err error
	c.program, err = autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		y := s.Step.Apply(g.Var(c.input))
		if want := autodiff.Zeros(1, len(s.Spec.Actions)+len(s.Memory)).Shape; y.Shape() != want {
			autodiff.Failf("its step gives a %v value, and its actions and memory need %v", y.Shape(), want)
		}
		return []autodiff.Expr{y}
	})
	if err != nil {
		return nil, err
	}
	c.Reset()
	return c, nil
}

// Spec names the entries of a reading and of an action, and gives the time between two calls of Act.
func (c *Controller) Spec() envs.Spec { return c.stored.Spec }

// Reset forgets past readings and actions. Call it at the start of each trial.
func (c *Controller) Reset() { copy(c.input.Data[len(c.stored.Spec.Signals):], c.stored.Memory) }

// Act returns the action for a reading, within its limits, without allocating. The next call overwrites it.
// If the reading or the action is not finite, Act returns an error and remembers nothing.
func (c *Controller) Act(reading []float64) ([]float64, error) {
	spec := &c.stored.Spec
	if err := spec.CheckReading(reading); err != nil {
		return nil, err
	}
	copy(c.input.Data, reading)
	c.program.Run()
	result := c.program.Outputs[0].Data
	if slices.ContainsFunc(result, func(x float64) bool { return math.IsNaN(x - x) }) {
		return nil, fmt.Errorf("the policy has no finite action for the reading %v: %w", reading, c.program.Trace())
	}
	copy(c.input.Data[len(reading):], result[len(spec.Actions):])
	for i, limits := range spec.Actions {
		c.action[i] = min(max(result[i], limits.Lower), limits.Upper)
	}
	return c.action, nil
}
