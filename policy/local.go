package policy

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Local blends linear laws, each of which holds near its own centre:
//
//	v(x) = Σ wᵢ (Outputsᵢ + (x − Centersᵢ) Gainsᵢ) / Σ wᵢ    wᵢ = (ε + ‖x − Centersᵢ‖²)⁻⁴
//
// With the centres along a planned path it follows that path, and needs no clock: the state says how far it has come.
type Local struct {
	Centers *autodiff.Variable // a row for each law
	Outputs *autodiff.Variable // a row for each law, and a column for each action
	Gains   *autodiff.Variable // a matrix for each law, with a row for each feature
}

// blending is ε. Laws much closer than its root to a point, in standard deviations, count alike there.
const blending = 0.01

// NewLocal returns the Kind of local policy with the given number of laws.
// It starts with its centres at random samples, small random outputs and no gains.
func NewLocal(laws int) Kind {
	return func(s Setup) Policy {
		centers := nearSamples(laws, s)
		gains := autodiff.Zeros(laws*centers.Cols, s.Actions)
		gains.Batch, gains.Rows = laws, centers.Cols
		return Local{centers, randomVariable("outputs", laws, s.Actions, 0.1, s.Random), autodiff.NewVariable("gains", gains)}
	}
}

// Variables implements Policy.
func (p Local) Variables() []*autodiff.Variable {
	return []*autodiff.Variable{p.Centers, p.Outputs, p.Gains}
}

// At implements gauss.Map.
func (p Local) At(x autodiff.Expr) (mean, variance autodiff.Expr) {
	g, actions := x.Graph(), p.Outputs.Cols
	centers, gains := g.Var(p.Centers), g.Var(p.Gains)
	offsets := g.Var(p.Outputs).Unstack().Sub(centers.Unstack().MatMul(gains))
	laws := autodiff.Concat(autodiff.Rows, gains, offsets).Reshape(autodiff.Shape{Batch: 1, Rows: centers.Rows(), Cols: (x.Cols() + 1) * actions})

	distances := x.MatMul(centers.T().Scale(-2)).Add(centers.Square().Sum(autodiff.Cols).T().Shift(blending)).Add(x.Square().Sum(autodiff.Cols))
	weights := distances.Reciprocal().Square().Square()
	law := weights.MatMul(laws).Div(weights.Sum(autodiff.Cols)).Reshape(autodiff.Shape{Batch: x.Rows(), Rows: x.Cols() + 1, Cols: actions})
	lifted := autodiff.Concat(autodiff.Cols, x, g.Fill(autodiff.Shape{Batch: 1, Rows: x.Rows(), Cols: 1}, 1))
	return Clip(law.Mul(lifted.Unstack().T()).Sum(autodiff.Rows).Stack()), nil
}

// Clip stops outputs at ±π/2, past which a [Squash] would turn back.
var Clip = gauss.Func(func(v autodiff.Expr) autodiff.Expr {
	return v.Min(v.Graph().Row(math.Pi / 2)).Max(v.Graph().Row(-math.Pi / 2))
})
