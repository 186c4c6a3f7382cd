package report

import (
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/report/page"
)

// mostPoints bounds the points of one path.
const mostPoints = 400

// panel is the part of the page for one trial.
type panel struct {
	Number                 int
	Random, Logged, Latest bool
	Measured               bool
	Charts                 []page.Chart
	Motion                 *motion
}

// motion is what report.js needs to draw a built-in plant.
type motion struct {
	Plant      string               `json:"plant"`
	Parameters map[string]float64   `json:"parameters"`
	Seconds    float64              `json:"seconds"`
	Signals    map[string][]float32 `json:"signals"`
}

// poses lists the signals from which report.js draws each built-in plant.
var poses = map[string][]string{
	"pendulum":             {"theta"},
	"cartpole":             {"x", "theta"},
	"double-pendulum":      {"theta1", "theta2"},
	"pendubot":             {"theta1", "theta2"},
	"cart-double-pendulum": {"x", "theta1", "theta2"},
	"unicycle":             {"x_c", "y_c", "theta", "phi", "psi_f"},
}

// panel draws trial k over the prediction made after trial k − 1. For the trial that has not been run,
// the episode is one that the latest policy ran on the side, or nil.
func (r run) panel(k int, e *learn.Episode) (template.HTML, error) {
	p := panel{Number: k, Random: k <= r.Experiment.RandomTrials, Logged: r.FromLogs(k), Latest: k > len(r.Trials), Measured: e != nil}
	var predicted learn.Prediction
	if k > 1 && (r.Driven(k) || p.Latest) {
		predicted = r.trials[k-2].lesson.Prediction
	}
	if e == nil {
		e = &learn.Episode{}
	}
	spec := r.Spec
	spec.TimeStep = r.Step()
	readings := learn.Unwrap(spec, e.Readings)
	chart := func(name, unit string, include []float64, series ...page.Series) {
		p.Charts = append(p.Charts, page.Chart{
			X: page.Axis{Label: "time (s)", Include: []float64{0}}, Y: page.Axis{Label: labelled(name, unit), Include: include},
			Series: series, NoLegend: true,
		})
	}
	for i, signal := range spec.Signals {
		measured := page.Series{Color: page.Black, X: r.times(0, len(readings)), Y: column(readings, i), Runaway: e.Terminated}
		band := r.band(predicted, i)
		if signal.Angle && len(measured.Y) > 1 && len(band.Y) > 0 {
			turns := math.Round((band.Y[0] - readings[1][i]) / (2 * math.Pi))
			for t := range measured.Y {
				measured.Y[t] += 2 * math.Pi * turns
			}
		}
		if len(readings) > 0 {
			band.Cropped, measured.Name = true, "measured"
		}
		chart(signal.Name, signal.Unit, nil, band, measured)
	}
	for i, a := range spec.Actions {
		if len(e.Actions) > 0 {
			held := append(slices.Clone(e.Actions), e.Actions[len(e.Actions)-1])
			chart(a.Name, a.Unit, []float64{a.Lower, a.Upper}, page.Series{Color: page.Orange, X: r.times(0, len(held)), Y: column(held, i), Held: true})
		}
	}
	p.Motion = r.motion(readings)
	var html strings.Builder
	err := runPage.ExecuteTemplate(&html, "panel", p)
	return template.HTML(html.String()), err //nolint:gosec // the template has escaped it
}

// band returns the prediction of a reading of signal i, with the sensor's noise.
func (r run) band(p learn.Prediction, i int) page.Series {
	s := page.Series{Color: page.Blue, X: r.times(1, len(p.Means)), Y: column(p.Means, i)}
	for t, std := range column(p.Stds, i) {
		half := 1.96 * math.Hypot(std, r.Spec.Signals[i].NoiseStd)
		s.Name, s.Lower, s.Upper = "predicted, with 95% band", append(s.Lower, s.Y[t]-half), append(s.Upper, s.Y[t]+half)
	}
	return s
}

// motion returns nil unless the plant is built in, and its pose is measured.
func (r run) motion(readings [][]float64) *motion {
	env := r.Experiment.Env
	if poses[env.Name] == nil || env.Parameters == nil || len(readings) < 2 {
		return nil
	}
	m := &motion{env.Name, env.Parameters, slices.Max(r.times(0, len(readings))), map[string][]float32{}}
	for _, name := range poses[env.Name] {
		i := slices.Index(r.Spec.SignalNames(), name)
		if i < 0 {
			return nil
		}
		for _, x := range column(readings, i) {
			m.Signals[name] = append(m.Signals[name], float32(min(max(x, -1e9), 1e9)))
		}
	}
	return m
}

// stride returns the spacing at which n points are drawn.
func stride(n int) int { return 1 + n/(mostPoints+2) }

// times returns the times of those that are drawn of n steps, from the first.
func (r run) times(first, n int) (times []float64) {
	for t := 0; t < n; t += stride(n) {
		times = append(times, float64(first+t)*r.Step())
	}
	return times
}

// column returns the entries that are drawn of column i.
func column(rows [][]float64, i int) (values []float64) {
	for t := 0; t < len(rows); t += stride(len(rows)) {
		values = append(values, rows[t][i])
	}
	return values
}

func labelled(name, unit string) string {
	if unit == "" {
		return name
	}
	return name + " (" + unit + ")"
}
