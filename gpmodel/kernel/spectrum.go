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
