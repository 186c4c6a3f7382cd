package experiments

import (
	"cmp"

	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/gpmodel"
)

// Model describes the Gaussian processes that learn the change of each signal over one step.
type Model struct {
	// Kind is the way in which the model keeps its data.
	Kind string `yaml:"kind"`
	// Structure is what the model takes from the plant's declared rates: equations of motion to learn, the trapezoid rule,
	// or nothing. Left out, it is mechanics where that suits, and otherwise trapezoid, as for a plant that is only declared.
	Structure string `yaml:"structure,omitempty" oneof:"mechanics,trapezoid,plain"`
	// Basis is the most points through which the model predicts. Planning time grows with its square.
	Basis int `yaml:"basis,omitempty" min:"1" max:"2000"`
	// Subset is the most observations to which the hyperparameters are fitted.
	Subset int `yaml:"subset,omitempty" min:"1" max:"2000"`
	// Evaluations is the most gradients spent on moving the basis points.
	Evaluations int `yaml:"evaluations,omitempty" min:"1" max:"100000"`
	// Memory is the most observations kept from earlier trials.
	Memory int `yaml:"memory,omitempty" min:"1" max:"1000000"`
	// Forgetting finds out after each trial whether the plant has changed, and gives up old data accordingly.
	Forgetting bool `yaml:"forgetting,omitempty"`
	// Kernel is the covariance function. Kernels can be added and multiplied, and each can name the signals that it
	// reads, as in `se(x, theta) * linear(force) + matern52`.
	Kernel string `yaml:"kernel"`
	// Mean holds a known part of the physics: for each signal named, a formula for its change over one step.
	// The model learns what remains. In a formula, an action is the one that takes effect now.
	Mean map[string]string `yaml:"mean,omitempty"`
	// MaxSignalToNoise bounds the ratio of each output's standard deviation to its noise's, because rounding errors
	// grow with it. Left out, it is 30 for a plant that is only declared.
	MaxSignalToNoise float64 `yaml:"max_signal_to_noise" above:"1"`
}

func modelKinds() table[Model, gpmodel.Kind] {
	return table[Model, gpmodel.Kind]{
		"auto": {"as good as exact for few observations, and of bounded cost for many", []string{"basis", "subset"},
			func(m *Model) (gpmodel.Kind, error) { return m.bounded(), nil }},
		"sparse": {"auto, with its basis points moved to fit the data", []string{"basis", "subset", "evaluations"},
			func(m *Model) (gpmodel.Kind, error) {
				k := m.bounded()
				m.Evaluations = cmp.Or(m.Evaluations, gpmodel.DefaultEvaluations)
				return gpmodel.Sparse{Basis: k.Basis, Subset: k.Subset, Evaluations: m.Evaluations}, nil
			}},
		"recursive": {"learns at every step, and can follow a plant that changes", []string{"basis", "subset", "memory", "forgetting"},
			func(m *Model) (gpmodel.Kind, error) {
				k := m.bounded()
				m.Memory = cmp.Or(m.Memory, gpmodel.DefaultMemory)
				return gpmodel.Recursive{Basis: k.Basis, Subset: k.Subset, Memory: m.Memory, Forgetting: m.Forgetting}, nil
			}},
		"exact": {"keeps every observation", nil, just[Model, gpmodel.Kind](gpmodel.Exact{})},
	}
}

// bounded fills in the budgets that all kinds but the exact one share.
func (m *Model) bounded() gpmodel.Auto {
	m.Basis, m.Subset = cmp.Or(m.Basis, gpmodel.DefaultBasis), cmp.Or(m.Subset, gpmodel.DefaultSubset)
	return gpmodel.Auto{Basis: m.Basis, Subset: m.Subset}
}

// loggedSignalToNoise is the bound for a plant known only by its logs. A real logger's time step wanders by a few
// percent, and each change with it, however quiet the sensors are at rest.
const loggedSignalToNoise = 30

// model returns the kind of model and its settings, all but the kernel and the mean, which depend on the plant.
func (e *Experiment) model() (kind gpmodel.Kind, fit gpmodel.Settings, err error) {
	m := &e.Model
	if e.Plans() {
		m.Kind = cmp.Or(m.Kind, "recursive")
	}
	m.Kind, m.Kernel = cmp.Or(m.Kind, "auto"), cmp.Or(m.Kernel, "se")
	if plant, _ := e.plantKind(); plant == declaredOnly {
		m.MaxSignalToNoise = cmp.Or(m.MaxSignalToNoise, loggedSignalToNoise)
		m.Structure = cmp.Or(m.Structure, string(learn.Trapezoid)) // it predicts real logs better; see logs.md
	}
	m.MaxSignalToNoise = cmp.Or(m.MaxSignalToNoise, gpmodel.DefaultMaxSignalToNoise)
	fit.MaxSignalToNoise = m.MaxSignalToNoise
	if _, err = e.kernel(nil); err != nil {
		return nil, fit, err
	}
	kind, err = modelKinds().build(e.source, "model", "kind", m.Kind, m)
	return kind, fit, err
}
