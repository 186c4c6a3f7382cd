package envtest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/gopilco/pilco/envs"
)

// trial drives one environment, and checks everything that it returns.
type trial struct {
	probe    *probe
	env      envs.Env
	readings [][]float64
	loans    []loan
	over     bool
}

// loan is a slice that the environment has seen and must now leave alone.
type loan struct {
	what       string
	slice, was []float64
}

func (p *probe) play(ctx context.Context, env envs.Env, seed uint64, actions [][]float64) (*trial, error) {
	t, err := p.begin(ctx, env, seed)
	for k := 0; err == nil && k < len(actions); k++ {
		err = t.step(ctx, actions[k])
	}
	err = cmp.Or(err, failure("End", envs.End(ctx, env)))
	if !reflect.DeepEqual(env.Spec(), p.spec) {
		p.note(BadSpec, "the spec changed during a trial")
	}
	return t, err
}

func (p *probe) begin(ctx context.Context, env envs.Env, seed uint64) (*trial, error) {
	reading, err := env.Reset(ctx, seed)
	if err != nil {
		return nil, failure("Reset", err)
	}
	t := &trial{probe: p, env: env}
	if err := t.record("Reset", reading); err != nil {
		return nil, err
	}
	t.checkStart(reading)
	return t, nil
}

// step does nothing once the trial is over.
func (t *trial) step(ctx context.Context, action []float64) error {
	where := fmt.Sprintf("step %d", len(t.readings))
	if err := ctx.Err(); err != nil || t.over {
		return failure(where, err)
	}
	step, err := t.env.Step(ctx, t.lend("the action of "+where, slices.Clone(action)))
	if err != nil {
		return failure(where, err)
	}
	t.over = step.Terminated || step.Truncated
	p := t.probe
	if p.spec.Reward && (math.IsNaN(step.Reward) || math.IsInf(step.Reward, 0)) {
		p.note(BadReward, "%s: the reward is %v", where, step.Reward)
	} else if !p.spec.Reward && step.Reward != 0 {
		p.note(BadReward, "%s: the reward is %v, and the spec declares none", where, step.Reward)
	}
	if step.Applied != nil {
		t.checkApplied(where, action, t.lend("the applied action of "+where, step.Applied))
	}
	return t.record(where, step.Reading)
}

func (t *trial) record(where string, reading []float64) error {
	spec := t.probe.spec
	if err := spec.CheckReading(reading); err != nil {
		return fault(BadReading, "%s: %v", where, err)
	}
	t.readings = append(t.readings, slices.Clone(t.lend("the reading of "+where, reading)))
	if simulator, ok := t.env.(envs.Simulator); ok {
		if err := spec.CheckReading(t.lend("the true reading of "+where, simulator.TrueReading())); err != nil {
			return fault(BadReading, "TrueReading after %s: %v", where, err)
		}
	}
	for _, l := range t.loans {
		if !slices.EqualFunc(l.slice, l.was, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
			t.probe.note(ReusedSlice, "%s overwrote %s", where, l.what)
		}
	}
	return nil
}

func (t *trial) lend(what string, slice []float64) []float64 {
	t.loans = append(t.loans, loan{what, slice, slices.Clone(slice)})
	return slice
}

// rounding is the relative error that a plant in single precision may have.
const rounding = 1e-6

func (t *trial) checkApplied(where string, commanded, applied []float64) {
	p := t.probe
	if err := p.spec.CheckAction(applied); err != nil {
		p.note(BadApplied, "%s: %v", where, err)
		return
	}
	for i, u := range p.spec.Actions {
		slack := rounding * max(math.Abs(u.Lower), math.Abs(u.Upper))
		// What a command beyond the limits does is checked apart.
		if u.Lower <= commanded[i] && commanded[i] <= u.Upper && (applied[i] < u.Lower-slack || applied[i] > u.Upper+slack) {
			p.note(BadApplied, "%s: %q was applied as %v, outside [%v, %v]", where, u.Name, applied[i], u.Lower, u.Upper)
		}
	}
}

// checkStart notes a first reading more than six standard deviations from its declared mean.
func (t *trial) checkStart(reading []float64) {
	spec := t.probe.spec
	offset := make([]float64, len(reading))
	for i, s := range spec.Signals {
		if s.Start != nil {
			offset[i] = s.Start.Mean
		}
	}
	spec.Difference(offset, reading, offset)
	for i, s := range spec.Signals {
		if s.Start != nil && math.Abs(offset[i]) > 6*math.Hypot(s.Start.Std, s.NoiseStd)+rounding*math.Abs(s.Start.Mean) {
			t.probe.note(WrongStart, "%q starts at %.6g, but is declared with mean %v and std %v", s.Name, reading[i], s.Start.Mean, s.Start.Std)
		}
	}
}

// differsFrom describes the first difference between two trials' readings, or returns "".
func (t *trial) differsFrom(other *trial) string {
	for k := range min(len(t.readings), len(other.readings)) {
		for i, s := range t.probe.spec.Signals {
			if a, b := t.readings[k][i], other.readings[k][i]; a != b {
				return fmt.Sprintf("%q at step %d is first %v and then %v", s.Name, k, a, b)
			}
		}
	}
	if len(t.readings) != len(other.readings) {
		return fmt.Sprintf("the trial lasts first %d steps and then %d", len(t.readings)-1, len(other.readings)-1)
	}
	return ""
}
