package ekf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/minimize"
)

// Scan is the formula for a filter's pass over the rows of some data, from the prior. It returns each step's
// innovation y − h and log-likelihood in a row, and can be differentiated for any variable that the model reads.
// The inputs are nil for a model that has none.
//
// A gradient keeps up to two covariances for each step, which is 8·N²·steps bytes. More than 1 GiB of them is refused.
func (m Model) Scan(inputs, measured autodiff.Expr) (innovations, logLikelihoods autodiff.Expr) {
	require(measured != nil, "there are no measurements")
	s, steps, data := m.in(measured.Graph()), measured.Rows(), []expr{measured.Unstack()}
	if err := checkRecord(s.size, steps); err != nil {
		autodiff.Failf("%w", err)
	}
	if m.Inputs > 0 || inputs != nil {
		requireShape(inputs, steps, m.Inputs, "the matrix of inputs")
		data = append(data, inputs.Unstack())
	}
	start := s.start()
	_, emitted := autodiff.Scan(steps, []expr{start.mean, start.cov, start.steps}, data, func(state, row []expr) (next, emit []expr) {
		input := cmp.Or(row[1:]...)
		c := s.correct(belief{state[0], state[1], state[2]}, input, row[0])
		x := s.step(c.belief, s.motion(c.belief, input))
		return []expr{x.mean, x.cov, x.steps}, []expr{c.innovation, c.logLikelihood}
	})
	return emitted[0].Stack(), emitted[1].Stack()
}

// Tune moves the variables to a maximum of the data's log-likelihood, with exact gradients, and returns that maximum.
// After an error the variables are as they were.
func (m Model) Tune(ctx context.Context, inputs, measured mat.Matrix, variables ...*autodiff.Variable) (logLikelihood float64, err error) {
	if _, err := countSteps(inputs, measured); err != nil {
		return 0, err
	}
	if len(variables) == 0 || slices.Contains(variables, nil) {
		return 0, errors.New("ekf: Tune needs the variables to tune, and none may be nil")
	}
	objective, err := autodiff.NewObjective(variables, func(g *autodiff.Graph) expr {
		var u expr
		if inputs != nil {
			u = g.Var(autodiff.NewVariable("inputs", autodiff.FromMatrix(inputs)))
		}
		_, logLikelihoods := m.Scan(u, g.Var(autodiff.NewVariable("measurements", autodiff.FromMatrix(measured))))
		return logLikelihoods.Sum().Neg()
	})
	if err != nil {
		return 0, err
	}
	start := objective.Point()
	best, err := minimize.BFGS(ctx, objective.Evaluate, objective.Point(), minimize.Settings{Evaluations: 300, Gain: 1e-8, Patience: 3})
	if err != nil {
		objective.Set(start)
		return 0, fmt.Errorf("ekf: tuning: %w", cmp.Or(ctx.Err(), objective.Trace(), err))
	}
	objective.Set(best.X)
	return -best.Value, nil
}
