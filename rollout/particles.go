package rollout

import (
	"cmp"
	"fmt"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

const (
	// DefaultParticles is the default number of particles.
	DefaultParticles = 120
	// MaxParticleSteps bounds the particles times the horizon. A gradient holds a kilobyte or so for each.
	MaxParticleSteps = 2_000_000
)

// Particles is the Method that simulates the loop many times over, and so assumes nothing about the state's distribution.
// Its result depends on random numbers, which are the [Trajectory]'s Draws.
type Particles struct {
	// Count is the number of particles. Zero means DefaultParticles.
	Count int
	// Independent draws the model's error afresh at every step. Otherwise each particle follows one whole function
	// from the model, which keeps that error consistent along its path, and costs n rather than n² a step for n data.
	Independent bool
	// Seed decides the first draws.
	Seed uint64
	// FellBack, if set, is told why some of the transition's draws are independent after all.
	FellBack func(reason string)
}

// Fits reports whether the number of particles is allowed over a horizon, so that a run can be refused before it starts.
func (m Particles) Fits(horizon int) error {
	if count, most := cmp.Or(m.Count, DefaultParticles), MaxParticleSteps/max(horizon, 1); count < 2 || count > most {
		return fmt.Errorf("over %d steps the number of particles must be between 2 and %d, not %d", horizon, most, count)
	}
	return nil
}

// Rollout implements Method.
func (m Particles) Rollout(g *autodiff.Graph, l Loop) Trajectory {
	if err := m.Fits(l.Horizon); err != nil {
		autodiff.Failf("rollout: %w", err)
	}
	l.check(g)
	count := cmp.Or(m.Count, DefaultParticles)
	draws := gauss.NewDraws(g, m.Seed)
	start := l.Start.Sample(draws, count)
	if !m.Independent {
		l.Transition.Predict = gauss.Sample(l.Transition.Predict, draws, count)
	}

	// A step's inputs are the plan's, the sensors' errors if there are any, and the model's if a trial step shows any left.
	inputs := l.Plan.inputs(g)
	sensed := len(inputs)
	noise, _ := l.State.sensors()
	if noise != nil {
		inputs = append(inputs, draws.Normal(l.Horizon, count, len(noise)))
	}
	predict := func(x autodiff.Expr, input []autodiff.Expr) (mean, variance autodiff.Expr) {
		if noise != nil {
			x = autodiff.Concat(autodiff.Cols, x, input[sensed].Mul(g.Row(noise...).Sqrt()))
		}
		return l.stages(input).predict.At(x)
	}
	first := firstStep(inputs)
	step, dim, known := l.stages(first), l.State.Dim(), l.State.extended()
	if _, variance := predict(start, first); variance != nil {
		inputs = append(inputs, draws.Normal(l.Horizon, count, variance.Cols()-known))
		if !m.Independent && m.FellBack != nil {
			m.FellBack(cmp.Or(draws.Obstacle, "the transition has noise that cannot be drawn as a function"))
		}
	}

	_, emitted := autodiff.Scan(l.Horizon, []autodiff.Expr{start}, inputs, func(state, input []autodiff.Expr) (next, emit []autodiff.Expr) {
		y, variance := predict(state[0], input)
		if variance != nil {
			variance = variance.Slice(autodiff.Cols, known, y.Cols())
			variance = variance.Mul(gauss.CheckVariances(y.Slice(autodiff.Cols, known, y.Cols()), variance))
			errors := variance.Std().Mul(input[len(input)-1])
			y = y.Add(autodiff.Concat(autodiff.Cols, g.Const(autodiff.Zeros(count, known)), errors))
		}
		after, _ := step.update.At(y)
		return []autodiff.Expr{after.Slice(autodiff.Cols, 0, dim)}, []autodiff.Expr{after}
	})

	paths := emitted[0]
	cost, doubt := step.cost.At(paths.Stack())
	byStep := autodiff.Shape{Batch: l.Horizon, Rows: count, Cols: cost.Cols()}
	costs, states := empirical(cost.Reshape(byStep)), empirical(paths.Slice(autodiff.Cols, 0, dim))
	if doubt != nil {
		costs.Cov = costs.Cov.Add(doubt.Mul(gauss.CheckVariances(cost, doubt)).Reshape(byStep).Mean(autodiff.Rows))
	}
	t := l.trajectory([]autodiff.Expr{l.charge(costs), states.Mean, states.Cov})
	t.Draws = draws
	return t
}

// firstStep returns what a scan deals to its first step.
func firstStep(inputs []autodiff.Expr) (first []autodiff.Expr) {
	for _, input := range inputs {
		first = append(first, input.Slice(autodiff.Batch, 0, 1))
	}
	return first
}

// empirical returns the mean and the unbiased covariance of the rows of each matrix.
func empirical(x autodiff.Expr) gauss.Gaussian {
	mean := x.Mean(autodiff.Rows)
	x = x.Sub(mean)
	return gauss.Gaussian{Mean: mean, Cov: x.T().MatMul(x).Scale(1 / float64(x.Rows()-1))}
}
