package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"github.com/gopilco/pilco/envs"
)

const seed, otherSeed = 1, 2

// probe is one run of Check. A fault that ends it travels as an error; the others are noted.
type probe struct {
	factory  envs.Factory
	settings Settings
	spec     envs.Spec
	closers  []io.Closer
	faults   []Fault
}

func (p *probe) run(ctx context.Context) error {
	env, err := p.open(ctx)
	if err != nil {
		return err
	}
	p.spec = env.Spec().Clone()
	if err := p.spec.Validate(); err != nil {
		return fault(BadSpec, "%s", strings.ReplaceAll(err.Error(), "\n", ". And "))
	}
	actions := p.actions()
	first, err := p.play(ctx, env, seed, actions)
	if err != nil || p.settings.Gentle {
		return err
	}
	other, err := p.play(ctx, env, otherSeed, actions)
	if err != nil {
		return err
	}
	again, err := p.play(ctx, env, seed, actions)
	if err != nil {
		return err
	}
	if where := first.differsFrom(again); where != "" {
		return fault(NotRepeatable, "with the same seed and actions, %s", where) // all that follows compares trials
	}
	if first.differsFrom(other) == "" && slices.ContainsFunc(p.spec.Signals, declaredRandom) {
		p.note(SeedIgnored, "the spec declares noise or a random start, yet the seeds %d and %d give the same trial", seed, otherSeed)
	}
	for i := range p.spec.Actions {
		if err := p.checkAction(ctx, first, actions, i); err != nil {
			return err
		}
	}
	return p.checkIndependence(ctx, first, actions)
}

func declaredRandom(s envs.Signal) bool { return s.NoiseStd > 0 || s.Start != nil && s.Start.Std > 0 }

func (p *probe) open(ctx context.Context) (envs.Env, error) {
	env, err := p.factory(ctx)
	if err != nil {
		return nil, failure("the factory", err)
	}
	if env == nil {
		return nil, fault(Failure, "the factory returned neither an environment nor an error")
	}
	if closer, ok := env.(io.Closer); ok {
		p.closers = append(p.closers, closer)
	}
	return env, nil
}

// actions returns one random action for each step of a trial.
func (p *probe) actions() [][]float64 {
	steps, gentle := p.settings.Steps, p.settings.Gentle
	if steps <= 0 {
		if steps = 30; gentle {
			steps = 5
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	actions := make([][]float64, steps)
	for k := range actions {
		for _, u := range p.spec.Actions {
			lower, upper := u.Lower, u.Upper
			if gentle {
				rest, reach := min(max(0, lower), upper), (upper-lower)/10
				if k == steps-1 {
					reach = 0
				}
				lower, upper = max(lower, rest-reach), min(upper, rest+reach)
			}
			actions[k] = append(actions[k], lower+(upper-lower)*random.Float64())
		}
	}
	return actions
}

// checkAction repeats the first trial with action i mirrored, and then with its first value at and beyond each limit.
func (p *probe) checkAction(ctx context.Context, first *trial, actions [][]float64, i int) error {
	u := p.spec.Actions[i]
	replay := func(change func(k int, value float64) float64) (*trial, error) {
		changed := make([][]float64, len(actions))
		for k, action := range actions {
			changed[k] = slices.Clone(action)
			changed[k][i] = change(k, action[i])
		}
		return p.play(ctx, first.env, seed, changed)
	}
	openWith := func(opening float64) (*trial, error) {
		return replay(func(k int, value float64) float64 {
			if k == 0 {
				return opening
			}
			return value
		})
	}
	mirrored, err := replay(func(_ int, value float64) float64 { return max(u.Lower, u.Upper-(value-u.Lower)) })
	if err != nil {
		return err
	}
	if first.differsFrom(mirrored) == "" {
		p.faults = append(p.faults, fault(NoEffect, "no signal responds to %q within %d steps", u.Name, len(first.readings)-1))
	}
	for _, side := range []struct{ limit, outward float64 }{{u.Lower, -1}, {u.Upper, 1}} {
		at, err := openWith(side.limit)
		if err != nil {
			return err
		}
		excess := side.limit + side.outward*(u.Upper-u.Lower)/2
		// An error is a refusal, which keeps the limits too.
		if beyond, err := openWith(excess); err == nil && at.differsFrom(beyond) != "" {
			p.note(LimitsIgnored, "%q = %v does not act like its limit %v", u.Name, excess, side.limit)
		}
	}
	return nil
}

// checkIndependence repeats the first trial on a new instance, while the old one runs another trial in between.
func (p *probe) checkIndependence(ctx context.Context, first *trial, actions [][]float64) error {
	env, err := p.open(ctx)
	if err != nil {
		return err
	}
	watched, err := p.begin(ctx, env, seed)
	if err != nil {
		return err
	}
	meddler, err := p.begin(ctx, first.env, otherSeed)
	if err != nil {
		return err
	}
	for _, action := range actions {
		if err = errors.Join(watched.step(ctx, action), meddler.step(ctx, action)); err != nil {
			break
		}
	}
	ended := failure("End", errors.Join(envs.End(ctx, env), envs.End(ctx, first.env)))
	if where := first.differsFrom(watched); where != "" {
		return fault(SharedState, "while another instance runs, %s", where)
	}
	return cmp.Or(err, ended)
}

// guard runs a part of the probe, and records its error or its panic.
func (p *probe) guard(part func() error) {
	defer func() {
		if value := recover(); value != nil {
			p.note(Panic, "%v, at %s", value, panicSite())
		}
	}()
	if f, ok := errors.AsType[Fault](part()); ok {
		p.faults = append(p.faults, f)
	}
}

// panicSite returns the innermost line outside the runtime. The function that recovers calls it.
func panicSite() string {
	var stack [32]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack[:])])
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
	}
}

// note records a fault, unless one of its kind is there already.
func (p *probe) note(kind Kind, format string, args ...any) {
	if !slices.ContainsFunc(p.faults, func(f Fault) bool { return f.Kind == kind }) {
		p.faults = append(p.faults, fault(kind, format, args...))
	}
}

func fault(kind Kind, format string, args ...any) Fault {
	return Fault{Kind: kind, Problem: fmt.Sprintf(format, args...), Mend: mends[kind]}
}

func failure(where string, err error) error {
	if err == nil {
		return nil
	}
	return fault(Failure, "%s: %v", where, err)
}
