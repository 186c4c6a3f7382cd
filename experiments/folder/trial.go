package folder

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/gpmodel/mechanics"
	"github.com/gopilco/pilco/internal/files"
	"github.com/gopilco/pilco/rollout"
)

// Trial is a line of trials.jsonl.
type Trial struct {
	// Number counts the trials seen, the random ones included. The first is 1.
	Number int `json:"trial"`
	// Interaction is the plant's time used so far, and Elapsed the wall time, both in seconds.
	Interaction float64 `json:"interaction_s"`
	Elapsed     float64 `json:"elapsed_s"`
	// PredictedCost is the model's expected cost for the new policy.
	PredictedCost float64 `json:"predicted_cost"`
	// Score is of the new policy on fresh starts, or of the trial itself if there is no evaluation.
	Score
	Timing Timing              `json:"timing"`
	Search learn.SearchSummary `json:"search"`
}

// Score is a [learn.Score] as it is stored and printed.
type Score struct {
	Cost        float64  `json:"cost"`
	SuccessRate float64  `json:"success_rate"`
	MeanReturn  *float64 `json:"mean_return,omitempty"` // nil if the plant gives no reward
	Episodes    int      `json:"episodes"`
	Solved      bool     `json:"solved"`
}

// newScore returns the stored form of a score on a plant. A cost that is not finite becomes the largest number.
func newScore(s learn.Score, spec envs.Spec) Score {
	score := Score{Cost: s.Cost, SuccessRate: s.SuccessRate, Episodes: s.Episodes, Solved: s.Solved}
	if math.IsNaN(s.Cost - s.Cost) {
		score.Cost = math.MaxFloat64
	}
	if spec.Reward {
		score.MeanReturn = &s.Return
	}
	return score
}

// Timing says where the wall time of a trial went, in seconds.
type Timing struct {
	Acting     float64 `json:"acting_s"`
	Fitting    float64 `json:"fitting_s"`
	Searching  float64 `json:"searching_s"`
	Evaluating float64 `json:"evaluating_s"`
	// Decisions holds the time that a planner took to choose each action.
	Decisions []float64 `json:"decisions_s,omitempty"`
}

func newTiming(t learn.Timing) Timing {
	timing := Timing{t.Acting.Seconds(), t.Fitting.Seconds(), t.Searching.Seconds(), t.Evaluating.Seconds(), nil}
	for _, took := range t.Decisions {
		timing.Decisions = append(timing.Decisions, took.Round(time.Microsecond).Seconds())
	}
	return timing
}

// Lesson is what was learned from one trial.
type Lesson struct {
	Checkpoint learn.Checkpoint `json:"checkpoint"`
	// Prediction is of the new policy, which acts in the next trial.
	Prediction learn.Prediction `json:"prediction"`
	Model      Model            `json:"model"`
	Review     learn.Review     `json:"review"`
}

// Model describes a fitted model. Only model.json holds the basis and the weights.
type Model struct {
	Inputs  []string `json:"inputs"`
	Outputs []Output `json:"outputs"`
	// Equations holds the terms of the equations of motion, if the model has them.
	Equations []mechanics.Term `json:"equations,omitempty"`
}

// Output is the Gaussian process of one signal's change, less the part that the structure implies.
type Output struct {
	Name     string  `json:"name"`
	NoiseStd float64 `json:"noise_std"`
	// Kernel holds the logarithms of the kernel's hyperparameters.
	Kernel  []Hyperparameter `json:"kernel"`
	Basis   [][]float64      `json:"basis,omitempty"`
	Weights []float64        `json:"weights,omitempty"`
}

// Hyperparameter is one row of a kernel's hyperparameters.
type Hyperparameter struct {
	Name   string    `json:"name"`
	Values []float64 `json:"values"`
}

func describe(models []learn.Model, s rollout.State) Model {
	m := Model{Inputs: s.Names(s.ModelInputs()), Outputs: make([]Output, len(s.Spec.Signals))}
	ones := slices.Repeat([]float64{1}, len(m.Inputs))
	for _, model := range models {
		for k, i := range model.Signals {
			o := model.Posterior.Prior.Outputs[k]
			m.Outputs[i] = Output{Name: s.Spec.Signals[i].Name, NoiseStd: math.Sqrt(o.NoiseVariance())}
			_, hyperparameters := o.Kernel.Adapt(kernel.Scales{Center: ones, Spread: ones, Output: 1}) // it keeps what is set
			for _, h := range hyperparameters {
				m.Outputs[i].Kernel = append(m.Outputs[i].Kernel, Hyperparameter{h.Name, h.Data})
			}
		}
	}
	return m
}

func rows(v *autodiff.Variable) [][]float64 { return slices.Collect(slices.Chunk(v.Data, v.Cols)) }

// save stores what was learned from a trial. Its line in trials.jsonl comes last: until then the trial does not count.
func (f *Folder) save(t learn.Trial, s rollout.State, elapsed float64) error {
	model := describe(t.Models, s)
	if t.Equations != nil {
		model.Equations = t.Equations.Terms()
	}
	if err := writeJSON(f.trialPath(t.Number, ".json"), Lesson{*t.Checkpoint, t.Prediction, model, t.Review}); err != nil {
		return err
	}
	for _, part := range t.Models {
		for k, i := range part.Signals {
			model.Outputs[i].Basis, model.Outputs[i].Weights = rows(part.Posterior.Basis), rows(part.Posterior.Weights)[k]
		}
	}
	if err := writeJSON(f.path(modelFile), model); err != nil {
		return err
	}
	if t.Policy != nil {
		text, err := json.Marshal(t.Policy)
		if err != nil {
			return err
		}
		if err := files.Replace(f.path(policyFile), append(text, '\n'), 0o666); err != nil {
			return err
		}
	}
	return f.addTrial(Trial{
		t.Number, math.Round(t.Interaction*1e9) / 1e9, elapsed, t.Prediction.Cost, newScore(t.Score, f.Spec),
		newTiming(t.Timing), t.Search,
	})
}
