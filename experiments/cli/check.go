package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/envs/envtest"
	"github.com/gopilco/pilco/experiments/learn"
)

type checkCommand struct{ experimentArgs }

// gradientTolerance is looser than that of a single operation, since finite differences of a whole rollout
// on a fitted model are noisy. A wrong gradient is off by far more.
const gradientTolerance = 1e-3

func (c checkCommand) Run(ctx context.Context, a *app) error {
	e, err := c.load(a.registry)
	if err != nil {
		return err
	}
	d := newDisplay(a.stderr)
	defer d.close()
	env, err := e.Open(ctx, d)
	if err != nil {
		return err
	}
	l, err := e.Learner(ctx, env, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(e.CheckLearnable(l.State()), l.Close()); err != nil {
		return err
	}
	spec, simulated := env.Spec(), e.Simulated(env)
	printf(a.stdout, "file: ok; signals %q, actions %q, time step %g s\n", spec.SignalNames(), spec.ActionNames(), spec.TimeStep)

	open := func(ctx context.Context) (envs.Env, error) { return e.Open(ctx, d) }
	if e.Runnable() != nil {
		printf(a.stdout, "plant: only declared, so not probed\n")
	} else if err := probe(ctx, a, open, !simulated); err != nil {
		return err
	}
	// The gradient needs a trial of random actions, which a real plant is spared.
	if simulated {
		env, err = open(ctx)
	} else {
		env = newStandIn(spec)
	}
	if err != nil {
		return err
	}
	if l, err = e.Learner(ctx, env, func(c *learn.Config) { c.Logger = d.logger() }); err != nil {
		return err
	}
	return errors.Join(checkGradient(ctx, a, l, simulated), l.Close())
}

func probe(ctx context.Context, a *app, open envs.Factory, gently bool) error {
	faults := envtest.Check(ctx, open, envtest.Settings{Gentle: gently})
	for _, fault := range faults {
		printf(a.stdout, "plant: %v\n", fault)
	}
	switch {
	case len(faults) > 0:
		return errors.New("the plant has faults")
	case gently:
		printf(a.stdout, "plant: ok, in a few gentle steps\n")
	default:
		printf(a.stdout, "plant: ok\n")
	}
	return nil
}

func checkGradient(ctx context.Context, a *app, l *learn.Learner, simulated bool) error {
	worst, err := l.CheckGradient(ctx)
	if err != nil {
		return fmt.Errorf("gradient: %w", err)
	}
	if worst.Relative > gradientTolerance && worst.Absolute < 3*worst.Rounding {
		printf(a.stdout, "gradient: not confirmed, since finite differences are only good to about %.1e here; it is within %.1e of them\n", worst.Rounding, worst.Absolute)
		return nil
	}
	if !(worst.Relative <= gradientTolerance) {
		return fmt.Errorf("gradient: it disagrees with finite differences: %v; look for a kink or a jump in the cost, "+
			"or lower model.max_signal_to_noise", worst)
	}
	data := "a random trial"
	if !simulated {
		data = "made-up data"
	}
	printf(a.stdout, "gradient: ok on %s; the worst relative error is %.1e\n", data, worst.Relative)
	return nil
}
