package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
)

// Score is how well a controller did, on average over some episodes.
type Score struct {
	Episodes int
	// Cost is the discounted sum over the horizon. An episode that ends early keeps paying its last cost.
	Cost float64
	// SuccessRate is the share of episodes that met the criterion. It is zero if there is none.
	SuccessRate float64
	// Return is the sum of the plant's rewards, if it gives any.
	Return float64
	Solved bool
}

// Evaluate runs a controller from fresh starts, which no trial and no evaluation during learning has used.
// A Simulator is scored on its true state. The model learns nothing from it.
func (l *Learner) Evaluate(ctx context.Context, c Controller, episodes int) (Score, error) {
	return l.evaluate(ctx, c, episodes, stream(l.config.Seed, 0, "fresh starts"))
}

func (l *Learner) evaluate(ctx context.Context, c Controller, episodes int, seeds *rand.Rand) (Score, error) {
	var total Score
	for k := range episodes {
		l.report("evaluating", k, episodes)
		_, truth, err := l.watch(ctx, c, seeds.Uint64(), func(*Episode) error { return nil })
		if err != nil {
			return total, fmt.Errorf("evaluation episode %d: %w", k+1, err)
		}
		l.judge.add(&total, truth)
	}
	return l.judge.mean(total), nil
}

// watch is drive, and also returns the episode to score: with a Simulator's true readings, or else as it was measured.
func (l *Learner) watch(ctx context.Context, c Controller, seed uint64, measured func(*Episode) error) (e, truth *Episode, err error) {
	simulator, simulated := l.env.(envs.Simulator)
	var readings [][]float64
	e, err = l.drive(ctx, c, seed, func(e *Episode) error {
		if simulated {
			readings = append(readings, slices.Clone(simulator.TrueReading()))
		}
		return measured(e)
	})
	if truth = e; simulated && err == nil {
		truth = new(*e)
		truth.Readings = readings
	}
	return e, truth, err
}

// judge scores episodes.
type judge struct {
	config  Config
	spec    envs.Spec
	point   *autodiff.Variable // the signals and the action
	program *autodiff.Program  // the cost there, and the squared distance from success
}

func newJudge(c Config, spec envs.Spec, charge gauss.Map) (j *judge, err error) {
	maps := gauss.Stack{charge}
	if c.Success != nil {
		if maps, err = c.Success.withDistance(maps, spec); err != nil {
			return nil, err
		}
	}
	j = &judge{config: c, spec: spec, point: autodiff.NewVariable("signals", autodiff.Zeros(1, len(spec.Signals)+len(spec.Actions)))}
	j.program, err = autodiff.Compile(func(g *autodiff.Graph) []autodiff.Expr {
		y, _ := maps.At(g.Var(j.point))
		return []autodiff.Expr{y}
	})
	return j, err
}

// withDistance checks the criterion, and appends the squared distance from its target if it has one.
func (s *Success) withDistance(maps gauss.Stack, spec envs.Spec) (gauss.Stack, error) {
	switch {
	case s.Return != nil && !spec.Reward:
		return nil, &SettingError{"Success.Return", errors.New("the plant gives no reward")}
	case s.Return != nil && len(s.Of) == 0:
		return maps, within("Success.Return", *s.Return, -math.MaxFloat64, math.MaxFloat64)
	case len(s.Of) == 0:
		return nil, &SettingError{"Success", errors.New("it needs formulas and a distance, or a return")}
	case !(s.Within > 0):
		return nil, &SettingError{"Success.Within", fmt.Errorf("the distance is %v, and must be above 0", s.Within)}
	}
	distance, err := cost.New(costSignals(spec), cost.Term{Of: s.Of, Cost: cost.Quadratic{Target: s.Target}})
	if err != nil {
		return nil, &SettingError{"Success", err}
	}
	return append(maps, distance), cmp.Or(within("Success.Seconds", s.Seconds, 0, math.MaxFloat64), within("Success.Rate", s.Rate, 0, 1))
}

func costSignals(spec envs.Spec) (signals []cost.Signal) {
	for _, s := range spec.Signals {
		signals = append(signals, cost.Signal{Name: s.Name, Angle: s.Angle})
	}
	for _, a := range spec.Actions {
		signals = append(signals, cost.Signal{Name: a.Name})
	}
	return signals
}

// add adds an episode to a total.
func (j *judge) add(total *Score, e *Episode) {
	readings, criterion := Unwrap(j.spec, e.Readings), j.config.Success
	discount, held, longest := 1.0, 0, 0
	for t := range j.config.Horizon {
		if t < len(e.Actions) {
			copy(j.point.Data, slices.Concat(readings[t+1], e.Actions[t]))
			j.program.Run()
		}
		y := j.program.Outputs[0].Data
		discount *= cmp.Or(j.config.Discount, 1)
		total.Cost += discount * y[0]
		if held++; len(y) > 1 && !(y[1] <= criterion.Within*criterion.Within) {
			held = 0
		}
		longest = max(longest, held)
	}
	if criterion != nil && criterion.Anytime {
		held = longest
	}
	gained := floats.Sum(e.Rewards)
	total.Episodes, total.Return = total.Episodes+1, total.Return+gained
	if criterion != nil && held >= j.stepsToHold() && (criterion.Return == nil || gained >= *criterion.Return) {
		total.SuccessRate++
	}
}

func (j *judge) stepsToHold() int {
	return int(min(max(1, math.Round(j.config.Success.Seconds/j.spec.TimeStep)), float64(j.config.Horizon)))
}

// mean turns a total into a score.
func (j *judge) mean(s Score) Score {
	n := float64(max(s.Episodes, 1))
	s.Cost, s.SuccessRate, s.Return = s.Cost/n, s.SuccessRate/n, s.Return/n
	if criterion := j.config.Success; criterion != nil && s.Episodes > 0 {
		s.Solved = (len(criterion.Of) == 0 || s.SuccessRate >= cmp.Or(criterion.Rate, DefaultRate)) &&
			(criterion.Return == nil || s.Return >= *criterion.Return)
	}
	return s
}
