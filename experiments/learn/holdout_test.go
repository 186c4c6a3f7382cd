package learn_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/rollout"
)

// swing is a noisy pendulum that is only declared. Its episodes come from swings.
type swing struct{ envs.Env }

func (swing) Spec() envs.Spec {
	return envs.Spec{
		Signals:  []envs.Signal{{Name: "angle", Angle: true}, {Name: "rate"}},
		Actions:  []envs.Action{{Name: "torque", Lower: -5, Upper: 5}},
		TimeStep: 0.1,
	}
}

func swingLearner(t *testing.T, delay int) *learn.Learner {
	t.Helper()
	l, err := learn.New(t.Context(), learn.Config{
		Env:  func(context.Context) (envs.Env, error) { return swing{}, nil },
		Cost: []cost.Term{{Of: []string{"rate"}, Cost: cost.Quadratic{}}}, Horizon: 10, Delay: delay,
		Search: learn.Search{Evaluations: 1, Starts: 1},
	})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// swings records the pendulum under feedback with some dither, with its angle wrapped.
func swings(seed uint64, count, delay int, dither float64) (episodes []*learn.Episode) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		angle, rate, pending := 6*random.Float64()-3, 4*random.NormFloat64(), make([]float64, delay)
		e := &learn.Episode{Readings: [][]float64{{angle, rate}}}
		for t := range 40 {
			pending = append(pending, math.Sin(angle)-0.2*rate+dither*random.NormFloat64())
			rate += 0.1*(pending[t]-9*math.Sin(angle)-0.05*rate*math.Abs(rate)) + 0.01*random.NormFloat64()
			angle = math.Remainder(angle+0.1*rate, 2*math.Pi)
			e.Readings, e.Actions = append(e.Readings, []float64{angle, rate}), append(e.Actions, []float64{pending[t+delay]})
		}
		episodes = append(episodes, e)
	}
	return episodes
}

func TestHeldOutForecastsBeatTheBaselinesAndCover(t *testing.T) {
	episodes := swings(1, 25, 1, 2)
	h, err := swingLearner(t, 1).HoldOut(t.Context(), episodes[:15], episodes[15:], 10, 200)
	if err != nil {
		t.Fatal(err)
	}
	for _, steps := range []int{1, 10} {
		model, linear, still := learn.AccuracyAt(steps, h.Model), learn.AccuracyAt(steps, h.Linear), learn.AccuracyAt(steps, h.Persistence)
		for i := range 2 {
			if !(model.Error[i] < linear.Error[i] && linear.Error[i] < still.Error[i]) || model.Coverage[i] < 0.8 {
				t.Errorf("signal %d: model %+v, linear %+v, persistence %+v", i, model, linear, still)
			}
		}
	}
}

func TestAccuracyOfKnownForecasts(t *testing.T) {
	one := func(miss float64) learn.Forecast {
		return learn.Forecast{Measured: [][]float64{{miss}}, Means: [][]float64{{0}}, Stds: [][]float64{{1}}}
	}
	forecasts := []learn.Forecast{one(1), one(-7)}
	if a := learn.AccuracyAt(1, forecasts); a.Count != 2 || a.Error[0] != 5 || a.Coverage[0] != 0.5 {
		t.Errorf("got %+v", a)
	}
	if a := learn.AccuracyAt(2, forecasts); a.Count != 0 {
		t.Errorf("beyond their end, got %+v", a)
	}
}

func TestTheDelayIsFoundUnderFeedback(t *testing.T) {
	for _, c := range []struct {
		actual, declared int
		dither           float64
	}{{0, 0, 1}, {0, 0, 0}, {0, 1, 1}, {2, 0, 1}, {1, 1, 0}} {
		test, err := swingLearner(t, c.declared).TestDelay(t.Context(), swings(2, 3, c.actual, c.dither))
		if err != nil || test.Suggested != c.actual {
			t.Errorf("%+v: got %+v, %v", c, test, err)
		}
	}
}

func TestAMidwayEpisodeIsNoStartAndHasNoPast(t *testing.T) {
	episodes, l := swings(3, 2, 1, 2), swingLearner(t, 1)
	episodes[0].Readings[0], episodes[1].Readings[0], episodes[1].Midway = []float64{0, 0}, []float64{0, 10}, true
	if err := l.Add(episodes[1]); err != nil {
		t.Fatal(err)
	}
	trial, err := l.Learn(t.Context(), episodes[0])
	if err != nil {
		t.Fatal(err)
	}
	if rate := trial.Prediction.Means[0][1]; math.Abs(rate) > 1 {
		t.Errorf("one step from rest, the predicted rate is %v", rate)
	}
	for i, e := range episodes {
		if forecasts, err := l.Forecasts(t.Context(), e, 5, 1); err != nil || forecasts[0].From != i {
			t.Errorf("episode %d: got %+v, %v", i, forecasts, err)
		}
	}
}

func TestSplitLast(t *testing.T) {
	for _, c := range []struct{ episodes, train, test int }{{0, 0, 0}, {1, 30, 10}, {2, 40, 40}, {7, 240, 40}, {9, 280, 80}} {
		train, test := learn.SplitLast(swings(1, c.episodes, 0, 1))
		if learn.Steps(train) != c.train || learn.Steps(test) != c.test || c.episodes == 1 && !test[0].Midway {
			t.Errorf("%+v: got %d and %d steps", c, learn.Steps(train), learn.Steps(test))
		}
	}
}

func TestNoRivalBeatsTheRightLayoutOfAPlantWithoutNoise(t *testing.T) {
	spec := swing{}.Spec()
	spec.Signals[0].Angle = false
	states := []rollout.State{{Spec: spec}, {Spec: spec, Delay: 1}, {Spec: spec, History: 1}}
	for seed := range uint64(6) {
		random, e := rand.New(rand.NewPCG(seed, 0)), &learn.Episode{Readings: [][]float64{{1, 0}}}
		for range 80 {
			x, u := e.Readings[len(e.Actions)], random.NormFloat64()
			e.Readings, e.Actions = append(e.Readings, []float64{x[0] + 0.1*x[1], 0.97*x[1] + 0.1*(u-x[0])}), append(e.Actions, []float64{u})
		}
		rivals, err := learn.CompareStates(t.Context(), []*learn.Episode{e}, states, 0)
		if err != nil || len(rivals) != 3 || rivals[1].Clear || rivals[2].Clear {
			t.Errorf("seed %d: %+v, %v", seed, rivals, err)
		}
	}
}
