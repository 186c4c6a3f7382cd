package formula

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Series is a function that is affine in the signals x and in sines and cosines of them:
//
//	Constant + Slope·x + Σ Re(Amplitude·exp(i Frequency·x))
//
// Its moments for a Gaussian x have a closed form.
type Series struct {
	Constant float64
	Slope    []float64
	Waves    []Wave
}

// Wave is a·cos(Frequency·x) − b·sin(Frequency·x), for the Amplitude a + ib.
// The first entry of Frequency that is not zero is positive.
type Wave struct {
	Frequency []float64
	Amplitude complex128
}

// maxWaves bounds a series, whose length can double with each product.
const maxWaves = 32

// In the methods below a nil series stands for a function that has no such form, and spreads to the result.

func flat(signals int, value float64) *Series {
	return &Series{Constant: value, Slope: make([]float64, signals)}
}

func isZero(v []float64) bool { return floats.Norm(v, 1) == 0 }

func (s *Series) isConstant() bool { return s != nil && len(s.Waves) == 0 && isZero(s.Slope) }

func (s *Series) scale(c float64) *Series {
	if s == nil {
		return nil
	}
	return flat(len(s.Slope), 0).addScaled(c, s)
}

func (s *Series) add(t *Series) *Series { return s.scale(1).addScaled(1, t) }

// addScaled adds c·t to s, in place.
func (s *Series) addScaled(c float64, t *Series) *Series {
	if s == nil || t == nil {
		return nil
	}
	s.Constant += c * t.Constant
	floats.AddScaled(s.Slope, c, t.Slope)
	for _, w := range t.Waves {
		s.addWave(w.Frequency, complex(c, 0)*w.Amplitude)
	}
	return s.checked()
}

// addWave adds a wave to s, in place.
func (s *Series) addWave(frequency []float64, amplitude complex128) {
	first := slices.IndexFunc(frequency, func(f float64) bool { return f != 0 })
	if first < 0 {
		s.Constant += real(amplitude)
		return
	}
	if frequency[first] < 0 {
		frequency, amplitude = floats.ScaleTo(make([]float64, len(frequency)), -1, frequency), cmplx.Conj(amplitude)
	}
	if i := slices.IndexFunc(s.Waves, func(w Wave) bool { return slices.Equal(w.Frequency, frequency) }); i >= 0 {
		s.Waves[i].Amplitude += amplitude
	} else {
		s.Waves = append(s.Waves, Wave{frequency, amplitude})
	}
}

// checked drops the waves that have cancelled, and gives up on a series that is too long or has overflowed.
func (s *Series) checked() *Series {
	s.Waves = slices.DeleteFunc(s.Waves, func(w Wave) bool { return w.Amplitude == 0 })
	size := math.Abs(s.Constant) + floats.Norm(s.Slope, 1)
	for _, w := range s.Waves {
		size += cmplx.Abs(w.Amplitude) + floats.Norm(w.Frequency, 1)
	}
	if len(s.Waves) > maxWaves || !isFinite(size) {
		return nil
	}
	return s
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// wave returns Re(amplitude·exp(i s)).
func (s *Series) wave(amplitude complex128) *Series {
	if s == nil || len(s.Waves) > 0 {
		return nil
	}
	t := flat(len(s.Slope), 0)
	t.addWave(s.Slope, amplitude*cmplx.Rect(1, s.Constant))
	return t.checked()
}

// mul turns products of waves into sums: Re(a)·Re(b) = (Re(ab) + Re(a·conj b))/2.
func (s *Series) mul(t *Series) *Series {
	switch {
	case s.isConstant():
		return t.scale(s.Constant)
	case t.isConstant():
		return s.scale(t.Constant)
	case s == nil || t == nil || !isZero(s.Slope) || !isZero(t.Slope):
		return nil
	}
	n, product := len(s.Slope), t.scale(s.Constant)
	for _, a := range s.Waves {
		if product == nil {
			break
		}
		product.addWave(a.Frequency, a.Amplitude*complex(t.Constant, 0))
		for _, b := range t.Waves {
			product.addWave(floats.AddTo(make([]float64, n), a.Frequency, b.Frequency), a.Amplitude*b.Amplitude/2)
			product.addWave(floats.SubTo(make([]float64, n), a.Frequency, b.Frequency), a.Amplitude*cmplx.Conj(b.Amplitude)/2)
		}
		product = product.checked()
	}
	return product
}

// pow returns sⁿ. Each factor adds waves, so no high power fits in a series.
func (s *Series) pow(n float64) *Series {
	if n < 1 || n > 2*maxWaves || n != math.Trunc(n) {
		return nil
	}
	power := s
	for range int(n) - 1 {
		power = power.mul(s)
	}
	return power
}
