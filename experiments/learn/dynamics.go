package learn

import (
	"context"
	"fmt"
	"slices"

	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

// dynamics learns how the signals change, beyond what the declaration implies:
//
//   - a signal whose rate v is measured changes by Δt (v + v′)/2, by the trapezoid rule;
//   - with a history, any other signal changes as it did in the last step.
//
// What the trapezoid rule misses is small, so it has a model of its own, which needs few basis points.
type dynamics struct {
	*observer
	repeats  bool
	implied  *mat.Dense // from the state and the changes, to the implied part of each change
	parts    []part
	features [][]float64 // of every step so far
	novelty  novelty

	models     []Model // nil until the first fit
	transition rollout.Transition
}

// part learns some of the signals.
type part struct {
	signals []int
	learner gpmodel.Model
}

// Model is what has been learned about some of the signals.
type Model struct {
	// Signals holds the position of the signal behind each output.
	Signals []int
	// Posterior maps [rollout.State.ModelInputs] to the part of their changes that is not implied by the declaration.
	Posterior *gpmodel.Posterior
}

func newDynamics(s rollout.State, c Config) (*dynamics, error) {
	o, err := newObserver(s)
	if err != nil {
		return nil, err
	}
	n := len(s.Spec.Signals)
	d := &dynamics{observer: o, repeats: c.Repeat > 1, implied: mat.NewDense(s.Dim()+n, n, nil)}
	var direct, integrated []int
	for i := range n {
		switch rate := rateOf(s.Spec, i); {
		case c.Fit.Mean != nil: // the user's physics takes the place of ours
			direct = append(direct, i)
		case rate >= 0:
			d.implied.Set(rate, i, s.Spec.TimeStep)
			d.implied.Set(s.Dim()+rate, i, s.Spec.TimeStep/2)
			integrated = append(integrated, i)
		default:
			if s.History > 0 {
				d.implied.Set(n+i, i, 1)
			}
			direct = append(direct, i)
		}
	}
	for _, signals := range [][]int{direct, integrated} {
		if settings := c.Fit; len(signals) > 0 {
			if settings.Mean == nil {
				settings.Mean = gauss.Constant{Mean: make([]float64, len(signals))}
			}
			settings.Smooth, settings.MinNoiseStd = true, nil
			for _, i := range signals {
				settings.MinNoiseStd = append(settings.MinNoiseStd, s.Spec.Signals[i].NoiseStd)
			}
			d.parts = append(d.parts, part{signals, c.Model.New(s.Names(s.ModelInputs()), s.Names(signals), settings)})
		}
	}
	return d, nil
}

// observe hands the model step t of an episode.
func (d *dynamics) observe(e *Episode, t int) error {
	s := d.sample(e, t)
	mayBeShort := d.repeats && e.Done && !e.Logged && t > 0 && t == len(e.Actions)-1 // the plant can end within a held action
	if t < e.firstKnown(d.state) || mayBeShort || e.Logged && !d.novelty.moved(s.Input) {
		return nil
	}
	d.features = append(d.features, s.Features)
	known := mat.NewVecDense(len(s.State)+len(s.Change), slices.Concat(s.State, s.Change))
	for _, part := range d.parts {
		var targets []float64
		for _, i := range part.signals {
			targets = append(targets, s.Change[i]-mat.Dot(known, d.implied.ColView(i)))
		}
		if err := part.learner.Observe(s.Input, targets); err != nil {
			return fmt.Errorf("step %d: %w", t+1, err)
		}
	}
	return nil
}

// refit brings the posteriors and the transition up to date.
func (d *dynamics) refit(ctx context.Context) error {
	var models []Model
	var stack gauss.Apart
	var signals []int
	for _, part := range d.parts {
		posterior, err := part.learner.Update(ctx)
		if err != nil {
			return err
		}
		models, stack, signals = append(models, Model{part.signals, posterior}), append(stack, posterior), append(signals, part.signals...)
	}
	// The changes c solve c = (state, c)·implied + outputs.
	dim, n := d.state.Dim(), len(signals)
	given, coupling := mat.NewDense(dim+n, n, nil), mat.NewDense(n, n, nil)
	given.Copy(d.implied.Slice(0, dim, 0, n))
	coupling.Scale(-1, d.implied.Slice(dim, dim+n, 0, n))
	for k, i := range signals {
		given.Set(dim+k, i, 1)
		coupling.Set(i, i, coupling.At(i, i)+1)
	}
	var changes mat.Dense
	if err := changes.Solve(coupling.T(), given.T()); err != nil {
		return fmt.Errorf("the declared rates contradict one another: %w", err)
	}
	d.models, d.transition = models, d.state.Linear(stack, changes.T())
	return nil
}

// withNoise returns the transition, disturbed at each step by a share of the noise variance that the models found.
func (d *dynamics) withNoise(share float64) rollout.Transition {
	if share == 0 {
		return d.transition
	}
	var noise gauss.Constant
	for _, model := range d.models {
		for _, output := range model.Posterior.Prior.Outputs {
			noise.Mean, noise.Variance = append(noise.Mean, 0), append(noise.Variance, share*output.NoiseVariance())
		}
	}
	return rollout.Transition{Predict: gauss.Sum{d.transition.Predict, noise}, Update: d.transition.Update}
}
