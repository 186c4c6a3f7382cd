package experiments

import (
	"cmp"
	"context"
	"errors"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/rollout"
)

// config fills in the defaults, and returns all of the learner's configuration that does not depend on the plant.
func (e *Experiment) config(env envs.Env) (c learn.Config, err error) {
	e.Stop, e.Discount = cmp.Or(e.Stop, "solved"), cmp.Or(e.Discount, 1)
	c = learn.Config{
		Env:     func(context.Context) (envs.Env, error) { return env, nil },
		Horizon: e.Horizon, PlanningHorizon: e.PlanningHorizon, Discount: e.Discount, Exploration: e.Exploration, ProcessNoise: e.ProcessNoise,
		Delay: e.Delay, History: e.History, Repeat: e.Repeat, Search: e.Search, Structure: learn.Structure(e.Model.Structure),
		Trials: e.Trials, RandomTrials: e.RandomTrials, RandomRange: e.RandomRange, KeepGoing: e.Stop == "never", Episodes: e.Episodes, Seed: e.Seed,
	}
	var errs [5]error
	c.Cost, errs[0] = e.costTerms()
	c.Success, errs[1] = e.success()
	c.Model, c.Fit, errs[2] = e.model()
	c.Policy, c.Planner, errs[3] = e.policy()
	c.Rollout, errs[4] = e.rollout()
	if err := cmp.Or(errs[:]...); err != nil {
		return c, err
	}

	completed, err := c.WithDefaults()
	e.Repeat, e.Search, e.Trials, e.RandomTrials = completed.Repeat, completed.Search, completed.Trials, completed.RandomTrials
	return c, asFault(err)
}

func (e *Experiment) success() (*learn.Success, error) {
	s := e.Success
	if s == nil {
		return nil, nil
	}
	if s.Of != nil {
		if s.Within == 0 {
			return nil, faultf("success.within", "is missing; give the greatest distance from the target that counts as success")
		}
		s.Rate = cmp.Or(s.Rate, learn.DefaultRate)
	}
	for _, key := range []string{"success.target", "success.within", "success.seconds", "success.anytime", "success.rate"} {
		if s.Of == nil && e.source.given(key) {
			return nil, faultf(key, "has no formulas to apply to; give them in success.of")
		}
	}
	return &learn.Success{Of: s.Of, Target: s.Target, Within: s.Within, Seconds: s.Seconds, Anytime: s.Anytime, Rate: s.Rate, Return: s.Return}, nil
}

// resolve fills in the defaults and checks the settings, against the plant too if that is known without starting it.
func (e *Experiment) resolve() error {
	p, err := e.plant()
	if err != nil {
		return err
	}
	if p.external {
		_, err := e.config(nil)
		return err
	}
	ctx := context.Background()
	env, err := e.Open(ctx, nil)
	if err != nil {
		return err
	}
	if _, ok := env.(envs.Simulator); ok && !e.Plans() {
		e.Episodes = cmp.Or(e.Episodes, learn.DefaultEpisodes)
	}
	_, err = e.Learner(ctx, env, nil)
	return err
}

// Learner returns a learner of the experiment on a plant from [Experiment.Open] or [Declared]. It takes over the plant,
// and closes it on failure. adjust, if set, may change the configuration first: to give it a logger, for instance.
func (e *Experiment) Learner(ctx context.Context, env envs.Env, adjust func(*learn.Config)) (*learn.Learner, error) {
	c, err := e.config(env)
	state := rollout.State{Spec: env.Spec(), Delay: e.Delay, History: e.History}
	if err == nil && state.Dim()+len(state.Spec.Actions) > maxState {
		err = faultf("", "the signals and actions, with their history and delay, make %d numbers, past the limit of %d; "+
			"shorten the history, or choose signals with env.observe", state.Dim()+len(state.Spec.Actions), maxState)
	}
	if err == nil {
		c.Fit.Kernel, err = e.kernel(&state)
	}
	if method, ok := c.Rollout.(rollout.Gaussian); ok && err == nil {
		err = under("rollout.method", method.Check(state))
	}
	if err == nil {
		c.Fit.Mean, err = e.priorMean(state)
	}
	if err != nil {
		return nil, errors.Join(e.source.locate(err), Close(env))
	}
	if adjust != nil {
		adjust(&c)
	}
	l, err := learn.New(ctx, c)
	return l, e.source.locate(asFault(err))
}
