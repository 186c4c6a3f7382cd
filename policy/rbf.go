package policy

import (
	"cmp"
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
)

// RBF is a network of Gaussian bumps that passes close to a target at each centre:
//
//	v(x) = k(x, Z) (k(Z, Z) + Ridge·I)⁻¹ targets
//
// Learning the targets in place of the weights keeps the problem well conditioned, and
// the ridge keeps it defined when two centres meet.
type RBF struct {
	Centers         *autodiff.Variable // Z, one row for each basis function
	Targets         *autodiff.Variable // a row for each centre, and a column for each action
	LogLengthscales *autodiff.Variable // one row for each action
	Ridge           float64            // zero means 10⁻⁴
}

// noisyRidge is the ridge for a noisy search. Noise in the targets of close centres is magnified by up to 1/(2√Ridge).
const noisyRidge = 0.03

// NewRBF returns the Kind of RBF policy with the given number of basis functions.
// It starts with its centres near random samples, lengthscales of 2 and small random targets.
func NewRBF(basis int) Kind {
	return func(s Setup) Policy {
		centers := nearSamples(basis, s)
		lengthscales := autodiff.Zeros(s.Actions, centers.Cols)
		floats.AddConst(math.Ln2, lengthscales.Data)
		p := RBF{
			Centers:         centers,
			Targets:         randomVariable("targets", basis, s.Actions, 0.1, s.Random),
			LogLengthscales: autodiff.NewVariable("log_lengthscales", lengthscales),
		}
		if s.Noisy {
			p.Ridge = noisyRidge
		}
		return p
	}
}

// Variables implements Policy.
func (p RBF) Variables() []*autodiff.Variable {
	return []*autodiff.Variable{p.Centers, p.Targets, p.LogLengthscales}
}

// At implements gauss.Map.
func (p RBF) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return p.in(x.Graph()).At(x) }

// Moments implements gauss.Analytic.
func (p RBF) Moments(x gauss.Gaussian, parts gauss.Integrator) gauss.Moments {
	return p.in(x.Graph()).Moments(x, parts)
}

func (p RBF) in(g *autodiff.Graph) gauss.Expansion {
	centers, lengthscales := g.Var(p.Centers), g.Var(p.LogLengthscales).Exp().Unstack()
	logVariance := g.Fill(autodiff.Shape{Batch: p.Targets.Cols, Rows: 1, Cols: 1}, 0)
	gram := gauss.SquaredExponential(centers, centers, lengthscales, logVariance).Add(g.Eye(centers.Rows()).Scale(cmp.Or(p.Ridge, 1e-4)))
	weights := gram.Solve(g.Var(p.Targets).T().Unstack().T()).T()
	return gauss.Expansion{Centers: centers, Lengthscales: lengthscales, LogVariance: logVariance, Weights: weights}
}
