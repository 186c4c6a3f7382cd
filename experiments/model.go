package experiments

import (
	"cmp"

	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
)

// Model describes the Gaussian processes that learn the change of each signal over one step.
type Model struct {
	// Kind is the way in which the model keeps its data.
	Kind string `yaml:"kind"`
	// Kernel is the covariance function.
	Kernel string `yaml:"kernel"`
	// Mean holds a known part of the physics: for each signal named, a formula for its change over one step.
	// The model learns what remains. In a formula, an action is the one that takes effect now.
	Mean map[string]string `yaml:"mean,omitempty"`
	// MaxSignalToNoise bounds the ratio of each output's standard deviation to its noise's, because rounding errors
	// grow with it.
	MaxSignalToNoise float64 `yaml:"max_signal_to_noise" above:"1"`
}

func modelKinds() table[Model, gpmodel.Kind] {
	return table[Model, gpmodel.Kind]{
		"auto":  {"exact for few observations, and of bounded cost for many", nil, just[Model, gpmodel.Kind](gpmodel.Auto{})},
		"exact": {"keeps every observation", nil, just[Model, gpmodel.Kind](gpmodel.Exact{})},
	}
}

func kernels() table[Model, kernel.Kernel] {
	return table[Model, kernel.Kernel]{
		"se": {"the squared exponential, with a lengthscale for each input", nil, just[Model, kernel.Kernel](kernel.SE{})},
	}
}

// model returns the kind of model and its settings, all but the mean, which depends on the plant.
func (e *Experiment) model() (kind gpmodel.Kind, fit gpmodel.Settings, err error) {
	m := &e.Model
	m.Kind, m.Kernel = cmp.Or(m.Kind, "auto"), cmp.Or(m.Kernel, "se")
	m.MaxSignalToNoise = cmp.Or(m.MaxSignalToNoise, gpmodel.DefaultMaxSignalToNoise)
	fit.MaxSignalToNoise = m.MaxSignalToNoise
	if fit.Kernel, err = kernels().with(e.registry.Kernels).build(e.source, "model", "kernel", m.Kernel, m); err != nil {
		return nil, fit, err
	}
	kind, err = modelKinds().build(e.source, "model", "kind", m.Kind, m)
	return kind, fit, err
}
