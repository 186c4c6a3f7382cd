package learn

import (
	"errors"
	"fmt"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"github.com/gopilco/pilco/rollout"
)

// Structure is what the model takes from the plant's declaration, and so need not learn.
type Structure string

// The structures. The zero value chooses Mechanics where that suits, and otherwise Trapezoid.
const (
	// Mechanics learns equations of motion (see package mechanics), and leaves to the GPs what they miss.
	Mechanics Structure = "mechanics"
	// Trapezoid integrates each declared rate by the trapezoid rule, and leaves to the GPs the rest.
	Trapezoid Structure = "trapezoid"
	// Plain gives each signal's whole change to a GP, with no prior on its hyperparameters, as the PILCO toolbox does.
	Plain Structure = "plain"
)

// structure returns the structure for a plant: the one configured, or else the one that suits.
func (c *Config) structure(spec envs.Spec) (Structure, error) {
	recursive, isRecursive := c.Model.(gpmodel.Recursive)
	var obstacle error
	switch {
	case !mechanics.Suits(spec):
		obstacle = errors.New("it needs a signal that is declared as the rate of another, and at most about 25 signals")
	case c.History > 0 || c.Fit.Mean != nil || recursive.Forgetting:
		obstacle = errors.New("it does not work with a history, a prior mean or forgetting")
	}
	_, gaussian := c.Rollout.(rollout.Gaussian)
	switch c.Structure {
	case "":
		// Equations have no exact moments, and refitting them takes all the data, which a recursive model does not keep.
		if obstacle != nil || gaussian || isRecursive && c.Planner == nil {
			return Trapezoid, nil
		}
		return Mechanics, nil
	case Mechanics:
		return Mechanics, obstacle
	case Trapezoid, Plain:
		return c.Structure, nil
	}
	return "", fmt.Errorf("%q is none of %q, %q and %q", c.Structure, Mechanics, Trapezoid, Plain)
}

// Structure returns the structure in use: the one configured, or else the one that suits the plant.
func (l *Learner) Structure() Structure { return l.config.Structure }
