package logs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gopilco/pilco/experiments/learn"
)

// The usual time between rows may differ from the declared one by the first share, and any one step by the second.
const (
	usualTolerance = 0.1
	stepTolerance  = 0.5
)

// episodes cuts the rows into unbroken stretches.
func (p *parser) episodes(rows []row) (episodes []*learn.Episode, err error) {
	stride, err := p.stride(rows)
	if err != nil {
		return nil, err
	}
	step := p.spec.TimeStep * float64(p.repeat/stride)
	var stretch []row
	var began, last *row // the first reading of this run, and the last row with a time
	end := func() {
		if e := p.episode(stretch, stride, len(stretch) > 0 && stretch[0].line != began.line); e != nil {
			episodes = append(episodes, e)
		}
		stretch = nil
	}
	for i := range rows {
		r := &rows[i]
		if r.first {
			end()
			began, last = nil, nil
		}
		if !math.IsNaN(r.time) {
			if last != nil {
				switch elapsed := r.time - last.time; {
				case elapsed < 0 && (r.time == 0 || began != nil && math.Abs(r.time-began.time) < stepTolerance*step):
					p.notef(r.line, "the time starts again, so a new trial begins here")
					end()
					began = nil
				case elapsed <= 0:
					return nil, p.errorf(r.line, "the time is no later than in line %d; sort the rows by time, remove repeated ones, and log times to a fraction of a step", last.line)
				case math.Abs(elapsed-step) > stepTolerance*step && stretch != nil:
					p.notef(r.line, "%.4g s have passed since the last row, and a step is %.4g s; the episode is split here", elapsed, step)
					end()
				}
			}
			last = r
		}
		gap := p.firstGap(r)
		if gap == "" || !floats.HasNaN(r.reading) && (p.header.time < 0 || last == r) {
			if stretch = append(stretch, *r); began == nil {
				began = r
			}
		}
		if gap != "" {
			if i+1 < len(rows) && !rows[i+1].first { // the last action of a run is never needed
				p.notef(r.line, "column %.40q has no value; the episode is split here", gap)
			}
			end()
		}
	}
	if end(); episodes == nil {
		fault := fmt.Sprintf("%s: there is no whole step under the header in line %d; a step takes %d complete rows in succession", p.name, p.header.line, stride+1)
		return nil, errors.New(strings.Join(append([]string{fault}, p.told()...), "\n")) // the notes say what broke the rows up
	}
	p.checkValues(rows)
	return episodes, nil
}

// firstGap returns the heading of the first column in which a row has no value, or else "".
func (p *parser) firstGap(r *row) string {
	h := &p.header
	if i := slices.IndexFunc(slices.Concat(r.reading, r.action), math.IsNaN); i >= 0 {
		return h.cells[h.columns[i]]
	} else if h.time >= 0 && math.IsNaN(r.time) {
		return h.cells[h.time]
	}
	return ""
}

// stride returns the number of rows in a step of the controller. A log has a row for each time step of the plant or,
// as a run folder's own trials do, for each step of the controller.
func (p *parser) stride(rows []row) (int, error) {
	if p.header.time < 0 {
		p.notef(p.header.line, `no column is named "time", so the rows are taken to be %.4g s apart, with no gaps`, p.spec.TimeStep)
	}
	var steps []float64
	for i := 1; i < len(rows); i++ {
		if elapsed := rows[i].time - rows[i-1].time; elapsed > 0 {
			steps = append(steps, elapsed)
		}
	}
	if len(steps) == 0 {
		return p.repeat, nil
	}
	slices.Sort(steps)
	usual := steps[(len(steps)-1)/2]
	for _, stride := range []int{p.repeat, 1} {
		if math.Abs(usual/(p.spec.TimeStep*float64(p.repeat/stride))-1) <= usualTolerance {
			return stride, nil
		}
	}
	i := 1
	for rows[i].time-rows[i-1].time != usual {
		i++
	}
	return 0, p.errorf(rows[i].line, `rows are usually %.4g s apart, as here, but the declared time step is %.4g s; `+
		`set env.time_step to the log's or, if its time is not in seconds, convert it or name its unit, as in "time_ms"`, usual, p.spec.TimeStep)
}

// episode returns the whole steps in a stretch of rows, or nil if there are none.
func (p *parser) episode(rows []row, stride int, midway bool) *learn.Episode {
	if midway { // it may begin in the middle of a step: line up with the first change of action
		rows = rows[max(0, slices.IndexFunc(rows, func(r row) bool { return !slices.Equal(r.action, rows[0].action) }))%stride:]
	}
	if len(rows) <= stride {
		return nil
	}
	e := &learn.Episode{Readings: [][]float64{rows[0].reading}, Done: true, Midway: midway, Logged: true}
	for ; len(rows) > stride; rows = rows[stride:] {
		action := rows[0].action
		if i := slices.IndexFunc(rows[:stride], func(r row) bool { return !slices.Equal(r.action, action) }); i >= 0 {
			p.notef(rows[i].line, "the action changes within a step of %d rows; its mean over the step is used", stride)
			action = make([]float64, len(action))
			for _, r := range rows[:stride] {
				floats.AddScaled(action, 1/float64(stride), r.action)
			}
		}
		e.Readings, e.Actions = append(e.Readings, rows[stride].reading), append(e.Actions, action)
	}
	return e
}

// checkValues notes what suggests that the log's units are not the declared ones.
func (p *parser) checkValues(rows []row) {
	for _, r := range rows {
		for i, a := range p.spec.Actions {
			if r.action[i] < a.Lower || r.action[i] > a.Upper {
				p.notef(r.line, "%.40q is %.4g, outside its limits [%v, %v]; it is taken as applied", a.Name, r.action[i], a.Lower, a.Upper)
			}
		}
	}
	for i, s := range p.spec.Signals {
		var leaps []int
		for t := 1; s.Angle && t < len(rows); t++ {
			if math.Cos(rows[t].reading[i]-rows[t-1].reading[i]) < -0.5 {
				leaps = append(leaps, rows[t].line)
			}
		}
		if len(leaps) > 2+len(rows)/20 {
			p.notef(leaps[0], "the angle %.40q often turns by over 2 rad in one step; check that it is in radians, not degrees", s.Name)
		}
	}
}
