package rollout

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/floats"
)

// Start is a distribution of the first state.
type Start interface {
	// Gaussian returns its mean and covariance.
	Gaussian(g *autodiff.Graph) gauss.Gaussian
	// Sample returns independent states, one in each row.
	Sample(d *gauss.Draws, count int) autodiff.Expr
}

// Normal is a Gaussian start. Its mean and covariance are inputs of the graph, so they can change between runs.
type Normal struct{ Mean, Cov *autodiff.Variable }

// NewNormal returns the start whose coordinates are independent, with the given means and standard deviations.
func NewNormal(mean, std []float64) Normal {
	cov := autodiff.Zeros(len(std), len(std))
	for i, s := range std {
		cov.Dense().Set(i, i, s*s)
	}
	return Normal{autodiff.NewVariable("start_mean", autodiff.Row(mean...)), autodiff.NewVariable("start_cov", cov)}
}

// Gaussian implements Start.
func (n Normal) Gaussian(g *autodiff.Graph) gauss.Gaussian {
	return gauss.Gaussian{Mean: g.Var(n.Mean), Cov: g.Var(n.Cov).Symmetric()}
}

// Sample implements Start.
func (n Normal) Sample(d *gauss.Draws, count int) autodiff.Expr {
	x := n.Gaussian(d.Graph())
	return d.Normal(1, count, x.Dim()).MatMul(x.Cov.Root().T()).Add(x.Mean)
}

// Marginals is a start whose coordinates are independent, and each Gaussian or uniform.
type Marginals []envs.Start

func (m Marginals) rows(g *autodiff.Graph) (mean, std, uniform autodiff.Expr) {
	means, stds, flags := make([]float64, len(m)), make([]float64, len(m)), make([]float64, len(m))
	for i, s := range m {
		if means[i], stds[i] = s.Mean, s.Std; s.Uniform {
			flags[i] = 1
		}
	}
	return g.Row(means...), g.Row(stds...), g.Row(flags...)
}

// Gaussian implements Start.
func (m Marginals) Gaussian(g *autodiff.Graph) gauss.Gaussian {
	mean, std, _ := m.rows(g)
	return gauss.Gaussian{Mean: mean, Cov: std.Square().Diagonal()}
}

// Sample implements Start. For a normal z, √12 (Φ(z) − ½) is uniform with the same mean and variance.
func (m Marginals) Sample(d *gauss.Draws, count int) autodiff.Expr {
	mean, std, uniform := m.rows(d.Graph())
	z := d.Normal(1, count, len(m))
	flat := z.NormalCDF().Shift(-0.5).Scale(math.Sqrt(12))
	return z.Add(flat.Sub(z).Mul(uniform)).Mul(std).Add(mean)
}

// Mixture is a start that is one of several, each with a chance in proportion to its weight.
type Mixture []Component

// Component is one part of a Mixture.
type Component struct {
	Weight float64
	Start  Start
}

func (m Mixture) chances() (chances []float64) {
	for i, c := range m {
		if !(c.Weight > 0) || math.IsInf(c.Weight, 1) || c.Start == nil {
			autodiff.Failf("rollout: component %d of the start needs a distribution and a finite weight above 0; its weight is %v", i, c.Weight)
		}
		chances = append(chances, c.Weight)
	}
	if len(m) == 0 {
		autodiff.Failf("rollout: the start is a mixture of nothing")
	}
	floats.Scale(1/floats.Sum(chances), chances)
	return chances
}

// Gaussian implements Start, by the law of total covariance.
func (m Mixture) Gaussian(g *autodiff.Graph) (x gauss.Gaussian) {
	chances := m.chances()
	for i, chance := range chances {
		x.Mean = autodiff.Total(x.Mean, m[i].Start.Gaussian(g).Mean.Scale(chance))
	}
	for i, chance := range chances {
		part := m[i].Start.Gaussian(g)
		offset := part.Mean.Sub(x.Mean)
		x.Cov = autodiff.Total(x.Cov, part.Cov.Add(offset.T().MatMul(offset)).Scale(chance))
	}
	return x
}

// Sample implements Start. Each component gets its share of the rows, rounded up or down at random.
func (m Mixture) Sample(d *gauss.Draws, count int) (x autodiff.Expr) {
	rows := floats.Span(make([]float64, count+1), 0, float64(count))[:count]
	ticket := d.Graph().Row(rows...).T().Add(d.Normal(1, 1, 1).NormalCDF()).Scale(1 / float64(count))
	below := 0.0
	for i, chance := range m.chances() {
		part := m[i].Start.Sample(d, count)
		if i > 0 {
			part = x.Add(part.Sub(x).Mul(ticket.Shift(-below).Positive()))
		}
		x, below = part, below+chance
	}
	return x
}
