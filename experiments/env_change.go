package experiments

import (
	"context"
	"maps"
	"slices"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/suggest"
)

// Change describes how a simulated plant changes during a run.
type Change struct {
	// Trial is the first trial on the changed plant. The policy learned from it is evaluated there too.
	Trial int `yaml:"trial" min:"1" max:"1000000" need:"the first trial that runs on the changed plant"`
	// Parameters holds the new values. The rest stay as they were.
	Parameters map[string]float64 `yaml:"parameters,flow" need:"the new values of some of env.parameters"`
}

// withChange returns the plant that is before until the trial of the change.
func (e *Experiment) withChange(ctx context.Context, before envs.Env) (envs.Env, error) {
	change, changed := e.Env.Change, e.Env
	simulator, ok := before.(envs.Simulator)
	switch {
	case !ok:
		return nil, faultf("", "only a simulated plant can be changed; remove it")
	case len(change.Parameters) == 0:
		return nil, faultf("parameters", "is empty; give the new values of some of env.parameters")
	}
	changed.Parameters = map[string]float64{}
	maps.Copy(changed.Parameters, e.Env.Parameters)
	for _, name := range slices.Sorted(maps.Keys(change.Parameters)) {
		if _, ok := changed.Parameters[name]; !ok {
			return nil, under(join("parameters", name), suggest.Unknown("parameter", name, slices.Sorted(maps.Keys(e.Env.Parameters))))
		}
		changed.Parameters[name] = change.Parameters[name]
	}
	kind, _ := e.plantKind() // the first plant came from it
	p, err := e.plantKinds()[kind].build(&changed)
	if err != nil {
		return nil, err
	}
	after, err := e.open(ctx, p, nil)
	if err != nil {
		return nil, err
	}
	return envs.Switch(simulator, after.(envs.Simulator), change.Trial), nil
}
