package kernel

import (
	"math"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Spectrum holds independent random frequencies ω of a stationary kernel, each with a power a, such that
//
//	k(x, z) = E[a cos ω·(x − z)]
type Spectrum struct {
	Frequencies autodiff.Expr // one in each row
	Powers      autodiff.Expr // a column
}

// Spectral is a kernel that can draw from its spectrum, which is what whole function samples need.
type Spectral interface {
	Kernel
	// Spectrum draws count frequencies. It returns nil if the spectrum is not known after all.
	Spectrum(d *gauss.Draws, count, inputs int) *Spectrum
}

// SpectrumOf draws from the spectrum of k. It returns nil if that is not known.
func SpectrumOf(k Kernel, d *gauss.Draws, count, inputs int) *Spectrum {
	if k, ok := k.(Spectral); ok {
		return k.Spectrum(d, count, inputs)
	}
	return nil
}

// Spectrum implements Spectral. The spectrum is Gaussian, with standard deviations 1/ℓ. What data leave uncertain lies in
// its tails, so the draws are made s times as wide, and their powers make up for that.
func (k SE) Spectrum(d *gauss.Draws, count, inputs int) *Spectrum {
	g, z, s := d.Graph(), d.Normal(1, count, inputs), math.Sqrt(1+5/float64(inputs))
	logRatio := z.Square().Sum(autodiff.Cols).Scale((1 - s*s) / 2).Shift(float64(inputs) * math.Log(s))
	return &Spectrum{z.Scale(s).Div(g.Var(k.LogLengthscales).Exp()), logRatio.Add(g.Var(k.LogStd).Scale(2)).Exp()}
}

// Spectrum implements Spectral.
func (k Matern32) Spectrum(d *gauss.Draws, count, inputs int) *Spectrum {
	return SE(k).Spectrum(d, count, inputs).student(d, 3)
}

// Spectrum implements Spectral.
func (k Matern52) Spectrum(d *gauss.Draws, count, inputs int) *Spectrum {
	return SE(k).Spectrum(d, count, inputs).student(d, 5)
}

// student turns a Gaussian spectrum into Student's t, which for m = 2ν degrees of freedom is that of Matérn ν. That divides
// each frequency by √u, with u distributed as χ²ₘ/m. To reach the tails u is drawn from χ²₁, and the powers make up for that.
func (s *Spectrum) student(d *gauss.Draws, m float64) *Spectrum {
	u := d.Normal(1, s.Powers.Rows(), 1).Square().Shift(1e-100)
	constant := math.Pow(m/2, m/2) / math.Gamma(m/2) * math.Sqrt(2*math.Pi)
	ratio := u.Log().Sub(u).Scale((m - 1) / 2).Exp().Scale(constant)
	return &Spectrum{s.Frequencies.Div(u.Sqrt()), s.Powers.Mul(ratio)}
}

// Spectrum implements Spectral. Each frequency comes from one of the terms, chosen at random.
func (k Sum) Spectrum(d *gauss.Draws, count, inputs int) (all *Spectrum) {
	terms := spectra(k, d, count, inputs)
	if terms == nil {
		return nil
	}
	all, choice := terms[0], d.Normal(1, count, 1).NormalCDF().Scale(float64(len(k)))
	for i, term := range terms[1:] {
		chosen := choice.Shift(-float64(i + 1)).Positive()
		either := func(old, next autodiff.Expr) autodiff.Expr { return old.Add(next.Sub(old).Mul(chosen)) }
		all = &Spectrum{either(all.Frequencies, term.Frequencies), either(all.Powers, term.Powers)}
	}
	return &Spectrum{all.Frequencies, all.Powers.Scale(float64(len(k)))}
}

// Spectrum implements Spectral. The factors' frequencies add, and their powers multiply.
func (k Product) Spectrum(d *gauss.Draws, count, inputs int) (all *Spectrum) {
	for i, factor := range spectra(k, d, count, inputs) {
		if i > 0 {
			factor = &Spectrum{all.Frequencies.Add(factor.Frequencies), all.Powers.Mul(factor.Powers)}
		}
		all = factor
	}
	return all
}

// spectra draws from each part, and returns nil unless all have a known spectrum.
func spectra(parts []Kernel, d *gauss.Draws, count, inputs int) (all []*Spectrum) {
	for _, part := range parts {
		s := SpectrumOf(part, d, count, inputs)
		if s == nil {
			return nil
		}
		all = append(all, s)
	}
	return all
}

// Spectrum implements Spectral.
func (k Subset) Spectrum(d *gauss.Draws, count, inputs int) *Spectrum {
	k.check(inputs)
	s := SpectrumOf(k.Kernel, d, count, len(k.Inputs))
	if s == nil {
		return nil
	}
	return &Spectrum{s.Frequencies.MatMul(d.Graph().Eye(inputs).Take(autodiff.Rows, k.Inputs...)), s.Powers}
}

// Spectrum implements Spectral.
func (k Fixed) Spectrum(d *gauss.Draws, count, inputs int) *Spectrum {
	return SpectrumOf(k.Kernel, d, count, inputs)
}
