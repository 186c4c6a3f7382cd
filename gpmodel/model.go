package gpmodel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Model learns a function from a stream of observations. What it gives depends only on the calls made to it.
type Model interface {
	// Observe takes in one observation. After an error the model is as it was.
	Observe(x, y []float64) error
	// Update refits what is too costly to refit at every observation, and returns the posterior.
	Update(ctx context.Context) (*Posterior, error)
}

// Kind is a way to learn, with its settings.
type Kind interface {
	// New returns a model that has seen nothing.
	New(inputNames, outputNames []string, s Settings) Model
}

// Exact is the Kind that keeps every observation, and fits and conditions on all of them.
type Exact struct{}

// New implements Kind.
func (Exact) New(inputNames, outputNames []string, s Settings) Model {
	return &exact{observations{inputNames: inputNames, outputNames: outputNames}, s}
}

type exact struct {
	observations
	settings Settings
}

func (e *exact) Update(ctx context.Context) (*Posterior, error) {
	if len(e.x) == 0 {
		return nil, errors.New("gpmodel: there are no data")
	}
	prior, err := Fit(ctx, e.data(), e.settings)
	if err != nil {
		return nil, err
	}
	return prior.Condition(e.data())
}

// observations collects rows.
type observations struct {
	inputNames, outputNames []string
	x, y                    []float64
}

func (o *observations) Observe(x, y []float64) error {
	if len(x) != len(o.inputNames) || len(y) != len(o.outputNames) {
		return fmt.Errorf("gpmodel: got %d inputs and %d outputs, and the model has %d and %d", len(x), len(y), len(o.inputNames), len(o.outputNames))
	}
	if err := o.over(x, y).check(); err != nil {
		return err
	}
	o.x, o.y = append(o.x, x...), append(o.y, y...)
	return nil
}

func (o *observations) data() Data { return o.over(slices.Clip(o.x), slices.Clip(o.y)) }

func (o *observations) over(x, y []float64) Data {
	n := len(x) / len(o.inputNames)
	return Data{mat.NewDense(n, len(o.inputNames), x), mat.NewDense(n, len(o.outputNames), y), o.inputNames, o.outputNames}
}
