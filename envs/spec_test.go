package envs

import (
	"math"
	"testing"

	"github.com/gopilco/pilco/internal/reference"
)

func validSpec() Spec {
	return Spec{
		Signals:  []Signal{{Name: "θ, \"wrapped\"", Angle: true, Start: &Start{}}, {Name: "rate", RateOf: "θ, \"wrapped\""}},
		Actions:  []Action{{Name: "u", Lower: 0, Upper: 1}},
		TimeStep: 0.1,
	}
}

func TestValidateNamesEachMistake(t *testing.T) {
	if err := validSpec().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*Spec){
		"no signals":             func(s *Spec) { s.Signals = nil },
		"no actions":             func(s *Spec) { s.Actions = nil },
		"time step is 0":         func(s *Spec) { s.TimeStep = 0 },
		"time step is +Inf":      func(s *Spec) { s.TimeStep = math.Inf(1) },
		"signal 2 has no name":   func(s *Spec) { s.Signals[1].Name = "" },
		`"rate" is used twice`:   func(s *Spec) { s.Actions[0].Name = "rate" },
		`the rate of "rate"`:     func(s *Spec) { s.Signals[1].RateOf = "rate" },
		`the rate of "u"`:        func(s *Spec) { s.Signals[1].RateOf = "u" },
		"noise std -1":           func(s *Spec) { s.Signals[1].NoiseStd = -1 },
		"mean NaN":               func(s *Spec) { s.Signals[0].Start.Mean = math.NaN() },
		"std -2":                 func(s *Spec) { s.Signals[0].Start.Std = -2 },
		`"u" has the limits [1,`: func(s *Spec) { s.Actions[0].Lower = 1 },
		"limits [0, +Inf]":       func(s *Spec) { s.Actions[0].Upper = math.Inf(1) },
	} {
		spec := validSpec()
		spoil(&spec)
		wantError(t, spec.Validate(), want)
	}
}

func TestDifferenceWrapsOnlyAngles(t *testing.T) {
	for _, c := range []struct{ to, from, want float64 }{
		{-3.13, 3.13, 2*math.Pi - 6.26},
		{0, math.Pi, math.Pi},
		{math.Pi, 0, math.Pi},
		{math.Pi, -math.Pi, 0},
		{20*math.Pi + 0.5, 1, -0.5},
	} {
		got := []float64{c.to, c.to}
		validSpec().Difference(got, got, []float64{c.from, c.from})
		reference.Near(t, "difference", got, []float64{c.want, c.to - c.from}, 1e-13)
	}
}

func TestCloneSharesNothing(t *testing.T) {
	spec := validSpec()
	clone := spec.Clone()
	clone.Signals[0].Start.Std, clone.Signals[1].Name, clone.Actions[0].Upper = -1, "", -1
	if err := spec.Validate(); err != nil {
		t.Error(err)
	}
}
