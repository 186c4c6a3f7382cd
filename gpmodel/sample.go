package gpmodel

import (
	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/rollout/gauss"
)

// A prior sample has this many random frequencies, which it shares with a group of at most groupSize samples.
// Frequencies are drawn with the rest, so the covariance of the samples is exact on average, however few they are.
const (
	frequencies = 32
	groupSize   = 40
)

// Sample implements gauss.Sampler. Each function is a draw g from the prior, bent by an update on the basis
// (Wilson, Borovitskiy, Terenin, Mostowsky and Deisenroth, 2020):
//
//	f(x) = m(x) + g(x) + v k(Z, x)
//
// If a kernel is not [kernel.Spectral], there is no g, and Sample returns p itself.
func (p *Posterior) Sample(d *gauss.Draws, rows int) gauss.Map {
	g := d.Graph()
	prior, ok := p.priorSample(d, rows)
	if !ok {
		d.Obstacle = "the model's kernel has no known spectrum"
		return p
	}
	weights := p.update(d, prior.on(g.Var(p.Basis), rows))
	return p.aroundMean(gauss.Func(prior.at), p.weighted(weights))
}

// Expected implements gauss.Sampler.
func (p *Posterior) Expected() gauss.Map {
	return gauss.Lazy(func(g *autodiff.Graph) gauss.Map { return p.aroundMean(p.weighted(g.Var(p.Weights))) })
}

// aroundMean adds the prior mean to some functions.
func (p *Posterior) aroundMean(terms ...gauss.Map) gauss.Sum {
	if p.Prior.Mean != nil {
		return append(terms, p.Prior.Mean)
	}
	return terms
}

// waves holds samples of the prior, laid out as for [autodiff.Waves].
type waves struct {
	omega, a, b autodiff.Expr
	outputs     int
}

func (p *Posterior) priorSample(d *gauss.Draws, rows int) (w waves, ok bool) {
	ceilDiv := func(a, b int) int { return (a + b - 1) / b }
	size := ceilDiv(rows, ceilDiv(rows, groupSize))
	groups, inputs := ceilDiv(rows, size), p.Basis.Cols
	var omega, a, b []autodiff.Expr
	for _, output := range p.Prior.Outputs {
		drawn := kernel.SpectrumOf(output.Kernel, d, groups*frequencies, inputs)
		if drawn == nil {
			return w, false
		}
		omega = append(omega, drawn.Frequencies.Reshape(autodiff.Shape{Batch: groups, Rows: frequencies, Cols: inputs}).T())
		std := drawn.Powers.Reshape(autodiff.Shape{Batch: groups, Rows: 1, Cols: frequencies}).Scale(1.0 / frequencies).Sqrt()
		a, b = append(a, d.Normal(groups, size, frequencies).Mul(std)), append(b, d.Normal(groups, size, frequencies).Mul(std))
	}
	return waves{stacked(omega), stacked(a), stacked(b), len(omega)}, true
}

func stacked(outputs []autodiff.Expr) autodiff.Expr {
	return autodiff.Concat(autodiff.Batch, outputs...)
}

// at returns each sample at its own row of x.
func (w waves) at(x autodiff.Expr) autodiff.Expr { return autodiff.Waves(x, w.omega, w.a, w.b) }

// on returns every sample at every row of z, as E×n×samples.
func (w waves) on(z autodiff.Expr, samples int) autodiff.Expr {
	phases := w.omega.T().MatMul(z.T())
	values := w.a.MatMul(phases.Sin()).Add(w.b.MatMul(phases.Cos()))
	padded := autodiff.Shape{Batch: w.outputs, Rows: values.Shape().Batch / w.outputs * values.Rows(), Cols: z.Rows()}
	return values.Reshape(padded).Slice(autodiff.Rows, 0, samples).T()
}

// update returns the weights v, as E×samples×n, given the prior samples on the basis. With LLᵀ = k(Z, Z) + τI
// for a τ far below the noise, and ε standard normal,
//
//	v = β + L⁻ᵀ(Sε − L⁻¹g(Z))    SSᵀ = I + τL⁻¹L⁻ᵀ − (RL)ᵀ(RL)
//
// gives the posterior's covariance. The term in g(Z) takes out of g all that the basis can express, and Sε puts
// back the posterior's share of that exactly. So the few frequencies serve only for what the basis cannot see.
func (p *Posterior) update(d *gauss.Draws, prior autodiff.Expr) autodiff.Expr {
	g := d.Graph()
	z, eye := g.Var(p.Basis), g.Eye(p.Basis.Rows)
	var grams, jitters []autodiff.Expr
	for _, output := range p.Prior.Outputs {
		k := output.Kernel.Cov(z, z)
		grams, jitters = append(grams, k), append(jitters, output.noise(g).Scale(1e-3).Max(k.Trace().Scale(1e-13)))
	}
	tau := stacked(jitters).Slow() // the factors take n³ work, and change only when β and R do
	l := stacked(grams).Slow().Add(eye.Mul(tau)).Cholesky()
	inverse, rl := l.InverseLower(), g.Var(p.Root).MulLower(l)
	s := eye.Add(inverse.MulLower(inverse.T()).Mul(tau)).Sub(rl.T().MatMul(rl)).Root()
	white := s.MulLower(d.Normal(len(grams), prior.Rows(), prior.Cols())).Sub(inverse.MulLower(prior))
	return l.SolveLowerT(white).T().Add(g.Var(p.Weights))
}

// weighted returns the map x ↦ v k(Z, x), with one row of weights v for all points or one for each.
func (p *Posterior) weighted(v autodiff.Expr) gauss.Map {
	g := v.Graph()
	if f, ok := p.expansion(g); ok {
		f.Weights, f.Root = v, nil
		return gauss.NoisyFunc(f.At)
	}
	return gauss.Func(func(x autodiff.Expr) autodiff.Expr {
		var cross []autodiff.Expr
		for _, output := range p.Prior.Outputs {
			cross = append(cross, output.Kernel.Cov(x, g.Var(p.Basis)))
		}
		return stacked(cross).Mul(v).Sum(autodiff.Cols).T().Stack().T()
	})
}
