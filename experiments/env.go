package experiments

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/suggest"
)

// Env describes the plant. It gives one of name, ode, command and gymnasium. With none of them the plant is only
// declared, which is enough to learn from logs.
type Env struct {
	// Name is that of a built-in plant, or of one that a program has registered.
	Name string `yaml:"name,omitempty"`
	// ODE holds, for each signal, a formula for its time derivative in the signals, the actions and the parameters.
	ODE map[string]string `yaml:"ode,omitempty"`
	// Command is a program and its arguments, which no shell sees. The program speaks the protocol of protocol.md.
	Command []string `yaml:"command,omitempty,flow"`
	// Gymnasium is the id of a Gymnasium environment, such as Pendulum-v1.
	Gymnasium string `yaml:"gymnasium,omitempty"`

	// Parameters holds physical constants by name.
	Parameters map[string]float64 `yaml:"parameters,omitempty"`
	// Change gives the parameters other values from a trial on. The learner is not told.
	Change *Change `yaml:"change,omitempty"`
	// Dir is the program's working directory, relative to the experiment file. Left out, it is that file's folder.
	Dir string `yaml:"dir,omitempty"`
	// Timeouts bound the waits for the program.
	Timeouts Timeouts `yaml:"timeouts,omitempty,flow"`
	// Python is the interpreter that has Gymnasium. Left out, it is the python on PATH.
	Python string `yaml:"python,omitempty"`
	// Kwargs holds keyword arguments for gymnasium.make.
	Kwargs map[string]any `yaml:"kwargs,omitempty"`
	// ObservationNames names each entry of the flattened observation. Left out, they are obs0, obs1 and so on.
	ObservationNames []string `yaml:"observation_names,omitempty,flow"`
	// ActionNames names each entry of the flattened action. Left out, they are action0, action1 and so on.
	ActionNames []string `yaml:"action_names,omitempty,flow"`
	// Angles turns pairs of entries of the observation into one signal each.
	Angles []Angle `yaml:"angles,omitempty"`

	// Signals completes or overrides what the plant declares of the signals named. A simulator of equations then
	// behaves as declared. Any other plant stays as it is, and only the learner takes the declaration in.
	Signals []Signal `yaml:"signals,omitempty" max:"100"`
	// Actions does the same for actions.
	Actions []Action `yaml:"actions,omitempty" max:"100"`
	// TimeStep does the same for the time between readings, in seconds.
	TimeStep float64 `yaml:"time_step,omitempty" above:"0"`
	// Observe lists the signals that the learner gets to see. Left out, it sees all.
	Observe []string `yaml:"observe,omitempty,flow"`
	// ActionDelay makes a simulated plant get each action this many time steps late. The learner is not told: it plans
	// for the top-level delay.
	ActionDelay int `yaml:"action_delay,omitempty" min:"0" max:"10000"`
	// Simulated says that the plant repeats a trial from its seed, at no cost. If not, it is probed gently, and the steps
	// of an interrupted trial are learned from. Left out, it is false only for a command, and for a registered plant
	// that is not an envs.Simulator.
	Simulated *bool `yaml:"simulated,omitempty"`
}

// plant is a way to start a plant, before the file's declarations are applied.
type plant struct {
	start func(ctx context.Context, output io.Writer) (envs.Env, error)
	// external says that starting it may take time or move hardware, and so is left until there is work to do.
	external bool
}

const declaredOnly = "declared"

func (e *Experiment) plantKinds() table[Env, plant] {
	runnable := func(keys ...string) []string { return append(keys, "observe", "action_delay", "simulated") }
	return table[Env, plant]{
		"name":    {"a simulator in Go", runnable("parameters", "change"), e.namedPlant},
		"ode":     {"differential equations", runnable("parameters", "change"), equationPlant},
		"command": {"any program", runnable("dir", "timeouts"), e.commandPlant},
		"gymnasium": {"a Gymnasium environment",
			runnable("dir", "timeouts", "python", "kwargs", "observation_names", "action_names", "angles"), e.gymnasiumPlant},
		declaredOnly: {"no plant", nil, declaredPlant},
	}
}

// plantKind returns the key that says where the plant comes from.
func (e *Experiment) plantKind() (string, error) {
	given := slices.DeleteFunc([]string{"name", "ode", "command", "gymnasium"}, func(key string) bool { return !e.source.given("env." + key) })
	if len(given) > 1 {
		return "", faultf("env."+given[1], "cannot go with env.%s; keep one of the two", given[0])
	}
	return append(given, declaredOnly)[0], nil
}

func (e *Experiment) plant() (plant, error) {
	kind, err := e.plantKind()
	if err != nil {
		return plant{}, err
	}
	return e.plantKinds().build(e.source, "env", "kind of plant", kind, &e.Env)
}

func (e *Experiment) namedPlant(s *Env) (plant, error) {
	if factory, ok := e.registry.Envs[s.Name]; ok {
		if s.Parameters != nil {
			return plant{}, faultf("parameters", "the registered plant %q takes none; remove them", s.Name)
		}
		return plant{func(ctx context.Context, _ io.Writer) (envs.Env, error) { return factory(ctx) }, true}, nil
	}
	builtin, err := envs.FindPlant(s.Name)
	if err != nil {
		names := slices.Sorted(maps.Keys(e.registry.Envs))
		for _, p := range envs.Plants() {
			names = append(names, p.Name)
		}
		return plant{}, under("name", suggest.Unknown("plant", s.Name, names))
	}
	values := maps.Clone(builtin.Parameters)
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		if _, ok := values[name]; !ok {
			return plant{}, under(join("parameters", name), suggest.Unknown("parameter", name, slices.Sorted(maps.Keys(values))))
		}
		values[name] = s.Parameters[name]
		if _, err := builtin.New(values); err != nil {
			return plant{}, under(join("parameters", name), err)
		}
	}
	s.Parameters = values
	return plant{start: func(context.Context, io.Writer) (envs.Env, error) { return builtin.New(values) }}, nil
}

// Open starts the plant, with the file's declarations applied. What its program prints goes to output, if that is set.
// The plant runs until it is handed to [Close] or ctx is done.
func (e *Experiment) Open(ctx context.Context, output io.Writer) (envs.Env, error) {
	p, err := e.plant()
	if err != nil {
		return nil, e.source.locate(err)
	}
	env, err := e.open(ctx, p, output)
	if err != nil || e.Env.Change == nil {
		return env, err
	}
	changing, err := e.withChange(ctx, env)
	if err != nil {
		return nil, errors.Join(e.source.locate(under("env.change", err)), Close(env))
	}
	return changing, nil
}

func (e *Experiment) open(ctx context.Context, p plant, output io.Writer) (envs.Env, error) {
	env, err := p.start(ctx, output)
	if err != nil {
		return nil, err
	}
	adapted, err := e.Env.adapt(env, e.Simulated(env))
	if err != nil {
		return nil, errors.Join(e.source.locate(under("env", err)), Close(env))
	}
	return adapted, nil
}

// Close releases a plant that holds resources.
func Close(env envs.Env) error {
	if closer, ok := env.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Simulated reports whether the experiment's plant repeats a trial from its seed, at no cost.
func (e *Experiment) Simulated(env envs.Env) bool {
	_, ok := env.(envs.Simulator)
	return *cmp.Or(e.Env.Simulated, &ok)
}

// Runnable returns an [*Error] if the plant is only declared.
func (e *Experiment) Runnable() error {
	if kind, _ := e.plantKind(); kind == declaredOnly {
		return e.source.locate(under("env", errDeclared))
	}
	return nil
}
