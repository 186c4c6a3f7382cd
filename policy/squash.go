package policy

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Squash maps each coordinate v into its own limits, smoothly and with exact moments:
//
//	u = (upper + lower)/2 + (upper − lower)/2 · (9 sin v + sin 3v)/8
type Squash struct{ Lower, Upper []float64 }

// At implements gauss.Map.
func (s Squash) At(x autodiff.Expr) (mean, variance autodiff.Expr) { return s.stages(x.Graph()).At(x) }

// Moments implements gauss.Analytic.
func (s Squash) Moments(x gauss.Gaussian, parts gauss.Integrator) gauss.Moments {
	return parts.Integrate(s.stages(x.Graph()), x)
}

func (s Squash) stages(g *autodiff.Graph) gauss.Map {
	lower, upper, eye := g.Row(s.Lower...), g.Row(s.Upper...), g.Eye(len(s.Lower))
	sixteenth := upper.Sub(lower).Scale(1.0 / 16).Diagonal()
	return gauss.Chain{
		gauss.Affine{A: autodiff.Concat(autodiff.Cols, eye, eye.Scale(3))},
		gauss.Sine{},
		gauss.Affine{A: autodiff.Concat(autodiff.Rows, sixteenth.Scale(9), sixteenth), B: upper.Add(lower).Scale(0.5)},
	}
}
