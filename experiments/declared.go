package experiments

import (
	"context"
	"errors"

	"github.com/gopilco/pilco/envs"
)

// Declared is a plant that is only described, and cannot be run. A learner on it learns from recorded episodes.
type Declared envs.Spec

var errDeclared = errors.New("the plant is only declared, so it cannot be run; give one of name, ode, command and gymnasium, or learn from logs")

// Spec implements envs.Env.
func (d Declared) Spec() envs.Spec { return envs.Spec(d).Clone() }

// Reset implements envs.Env. It fails.
func (Declared) Reset(context.Context, uint64) ([]float64, error) { return nil, errDeclared }

// Step implements envs.Env. It fails.
func (Declared) Step(context.Context, []float64) (envs.Step, error) { return envs.Step{}, errDeclared }
