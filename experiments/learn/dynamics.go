package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

// dynamics learns how the signals change, beyond what its structure implies:
//
//   - with equations of motion, each signal changes as they predict;
//   - a signal whose rate v is measured changes by Δt (v + v′)/2, by the trapezoid rule, which with equations
//     applies only to what they miss;
//   - with a history, any other signal changes as it did in the last step.
//
// What the trapezoid rule misses is small, so it has a model of its own, which needs few basis points.
type dynamics struct {
	*observer
	config  Config
	implied *mat.Dense // from the state and the changes, to the implied part of each change
	changes *mat.Dense // see solveChanges
	parts   []part
	samples []Sample // of every step so far
	novelty novelty

	equations equations // zero without that structure, and until the first fit
	models    []Model   // nil until the first fit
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
	// Posterior maps [rollout.State.ModelInputs] to the part of their changes that the structure does not imply.
	Posterior *gpmodel.Posterior

	idle bool // it found nothing but noise in what the equations miss, so predictions as last fitted leave it out
}

func newDynamics(s rollout.State, c Config) (*dynamics, error) {
	o, err := newObserver(s)
	if err != nil {
		return nil, err
	}
	n := len(s.Spec.Signals)
	d := &dynamics{observer: o, config: c, implied: mat.NewDense(s.Dim()+n, n, nil)}
	var direct, integrated []int
	for i := range n {
		switch rate := rateOf(s.Spec, i); {
		case c.Fit.Mean != nil || c.Structure == Plain: // the user's physics takes the place of ours
			direct = append(direct, i)
		case rate >= 0:
			if c.Structure != Mechanics {
				d.implied.Set(rate, i, s.Spec.TimeStep)
			}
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
		if len(signals) > 0 {
			d.parts = append(d.parts, d.newPart(signals))
		}
	}
	d.changes, err = d.solveChanges()
	return d, err
}

func (d *dynamics) newPart(signals []int) part {
	s, settings := d.state, d.config.Fit
	if settings.Mean == nil {
		settings.Mean = gauss.Constant{Mean: make([]float64, len(signals))}
	}
	if d.config.Structure != Plain {
		settings.Smooth, settings.MinNoiseStd = true, make([]float64, len(signals))
		for k, i := range signals {
			settings.MinNoiseStd[k] = s.Spec.Signals[i].NoiseStd
			if given := d.config.Fit.MinNoiseStd; given != nil {
				settings.MinNoiseStd[k] = max(settings.MinNoiseStd[k], given[i])
			}
		}
	}
	return part{signals, d.config.Model.New(s.Names(s.ModelInputs()), s.Names(signals), settings)}
}

// observe hands the model step t of an episode.
func (d *dynamics) observe(e *Episode, t int) error {
	s := d.sample(e, t)
	// A plant can end within a held action, and the step that ends its task, such as a crash, is unlike the others.
	broken := (d.config.Repeat > 1 || e.Terminated) && e.Done && !e.Logged && t > 0 && t == len(e.Actions)-1
	if t < e.firstKnown(d.state) || broken || e.Logged && !d.novelty.moved(s.Input) {
		return nil
	}
	d.samples = append(d.samples, s)
	if err := cmp.Or(d.equations.observe(s), d.teach([]Sample{s})); err != nil {
		return fmt.Errorf("step %d: %w", t+1, err)
	}
	return nil
}

// teach hands each part what is left of the changes of some steps.
func (d *dynamics) teach(samples []Sample) error {
	for _, s := range d.equations.missed(samples) {
		known := mat.NewVecDense(len(s.State)+len(s.Change), slices.Concat(s.State, s.Change))
		for _, part := range d.parts {
			var targets []float64
			for _, i := range part.signals {
				targets = append(targets, s.Change[i]-mat.Dot(known, d.implied.ColView(i)))
			}
			if err := part.learner.Observe(s.Input, targets); err != nil {
				return err
			}
		}
	}
	return nil
}

// refit brings the equations, the posteriors and the transition up to date.
func (d *dynamics) refit(ctx context.Context) (err error) {
	if d.config.Structure == Mechanics && len(d.samples) > 0 {
		if d.equations, err = fitEquations(ctx, d.state.Spec, d.samples, d.config.Planner != nil && d.isOnline()); err != nil {
			return err
		}
		// New equations miss other things, so the parts start again.
		d.parts = slices.Clone(d.parts)
		for k, part := range d.parts {
			d.parts[k] = d.newPart(part.signals)
		}
		if err := d.teach(d.samples); err != nil {
			return err
		}
	}
	models, err := d.posteriors(func(m gpmodel.Model) (*gpmodel.Posterior, error) { return m.Update(ctx) })
	if err != nil {
		return err
	}
	for k := range models {
		if d.config.Structure == Mechanics {
			if models[k].idle, err = isIdle(models[k].Posterior); err != nil {
				return err
			}
		}
	}
	d.models = models
	return nil
}

// isIdle reports whether every output's prior has under a hundredth of its noise's variance, all over the basis.
func isIdle(p *gpmodel.Posterior) (bool, error) {
	shares, err := autodiff.Evaluate(func(g *autodiff.Graph) (shares []autodiff.Expr) {
		for _, output := range p.Prior.Outputs {
			shares = append(shares, kernel.Variance(output.Kernel, g.Var(p.Basis)).Scale(1/output.NoiseVariance()))
		}
		return shares
	})
	return !slices.ContainsFunc(shares, func(v autodiff.Value) bool { return slices.Max(v.Data) > 0.01 }), err
}

func (d *dynamics) posteriors(of func(gpmodel.Model) (*gpmodel.Posterior, error)) (models []Model, _ error) {
	for _, part := range d.parts {
		posterior, err := of(part.learner)
		if err != nil {
			return nil, err
		}
		models = append(models, Model{Signals: part.signals, Posterior: posterior})
	}
	return models, nil
}

// transition returns the transition as it was last fitted.
func (d *dynamics) transition(noise float64) rollout.Transition {
	return d.transitionOf(d.models, d.equations.fitted, noise)
}

// transitionOf returns the transition of some models, and of equations of motion unless they are nil. Each step is
// disturbed by a share of the noise variance that the models found.
func (d *dynamics) transitionOf(models []Model, motion *mechanics.Model, noise float64) rollout.Transition {
	var stack gauss.Apart
	var disturbance gauss.Constant
	for _, model := range models {
		if stack = append(stack, model.Posterior); model.idle {
			stack[len(stack)-1] = gauss.Constant{Mean: make([]float64, len(model.Signals))}
		}
		for _, output := range model.Posterior.Prior.Outputs {
			disturbance.Mean, disturbance.Variance = append(disturbance.Mean, 0), append(disturbance.Variance, noise*output.NoiseVariance())
		}
	}
	t := d.state.Linear(stack, d.changes)
	if noise > 0 {
		t.Predict = gauss.Sum{t.Predict, disturbance}
	}
	if motion != nil {
		t.Predict = gauss.Apart{t.Predict, gauss.Chain{d.state.Cause(), gauss.Named{Name: "equations of motion", Map: motion}}}
	}
	return t
}

// solveChanges returns the matrix that gives the changes c from the state, the parts' outputs, and the equations'
// changes if there are any. What the equations miss solves c = (state, c)·implied + outputs.
func (d *dynamics) solveChanges() (*mat.Dense, error) {
	dim, n := d.state.Dim(), len(d.state.Spec.Signals)
	given, coupling := mat.NewDense(dim+n, n, nil), mat.NewDense(n, n, nil)
	given.Copy(d.implied.Slice(0, dim, 0, n))
	coupling.Scale(-1, d.implied.Slice(dim, dim+n, 0, n))
	output := dim
	for _, part := range d.parts {
		for _, i := range part.signals {
			given.Set(output, i, 1)
			coupling.Set(i, i, coupling.At(i, i)+1)
			output++
		}
	}
	var solved, both mat.Dense
	if err := solved.Solve(coupling.T(), given.T()); err != nil {
		return nil, fmt.Errorf("the declared rates contradict one another: %w", err)
	}
	if d.config.Structure != Mechanics {
		return mat.DenseCopyOf(solved.T()), nil
	}
	both.Stack(solved.T(), mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)))
	return &both, nil
}
