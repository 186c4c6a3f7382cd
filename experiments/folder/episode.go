package folder

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/internal/files"
)

// A row of an episode's file holds the time, a reading, the action chosen after it, that action's reward if the plant
// gives one, and a last cell that is empty until the episode ends. A reading is written as soon as it is measured,
// so while a trial is under way its file stops in mid-row, at the comma after a reading.

// TextCell returns text in a form that a spreadsheet does not take for a formula: with an apostrophe before it,
// if it starts like one or with an apostrophe. Dropping one leading apostrophe undoes it.
func TextCell(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@'\t\r\n") == 0 {
		return "'" + text
	}
	return text
}

func (f *Folder) header() []byte {
	names := slices.Concat([]string{"time_s"}, f.Spec.SignalNames(), f.Spec.ActionNames())
	if f.Spec.Reward {
		names = append(names, "reward")
	}
	for i, name := range names {
		names[i] = TextCell(name)
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll([][]string{append(names, "end")}) // a buffer cannot fail
	return text.Bytes()
}

// outcomes returns the number of cells between a reading and the last cell of its row.
func (f *Folder) outcomes() int {
	if f.Spec.Reward {
		return len(f.Spec.Actions) + 1
	}
	return len(f.Spec.Actions)
}

// appendReading appends what reading t adds to an episode's file.
func (f *Folder) appendReading(text []byte, e *learn.Episode, t int) []byte {
	cells := func(values ...float64) {
		for _, x := range values {
			text = append(strconv.AppendFloat(text, x, 'g', -1, 64), ',')
		}
	}
	if t == 0 {
		text = append(text, f.header()...)
	} else {
		if cells(e.Actions[t-1]...); f.Spec.Reward {
			cells(e.Rewards[t-1])
		}
		text = append(text, '\n')
	}
	text = fmt.Appendf(text, "%.12g,", float64(t)*f.Step())
	if cells(e.Readings[t]...); e.Done && t == len(e.Actions) {
		end := "done"
		if e.Terminated {
			end = "terminated"
		}
		text = fmt.Appendln(text, strings.Repeat(",", f.outcomes())+end)
	}
	return text
}

// recorder returns the learn.Config.Record that writes each trial's file.
func (f *Folder) recorder() func(trial int, e *learn.Episode) error {
	written := 0
	return func(trial int, e *learn.Episode) error {
		if len(e.Actions) == 0 {
			written = 0
		}
		text := f.appendReading(nil, e, len(e.Actions))
		written += len(text)
		return extend(f.trialPath(trial, ".csv"), written-len(text), text, e.Done || !f.Simulated) // a simulator can repeat what a power cut loses
	}
}

// Episode returns what was measured in trial k. If the trial was interrupted, that is as far as it came.
// If it stands for logs, that is their first episode.
func (f *Folder) Episode(k int) (*learn.Episode, error) {
	if f.FromLogs(k) {
		episodes, err := f.logEpisodes(k)
		if err != nil {
			return nil, err
		}
		return episodes[0], nil
	}
	path := f.trialPath(k, ".csv")
	e, err := f.readEpisode(path)
	switch learned := k <= len(f.Trials); {
	case learned && errors.Is(err, fs.ErrNotExist):
		return nil, experiments.Refusef(path, "the trial is missing, though it was learned from; restore the file from a copy")
	case learned && err == nil && !e.Done:
		return nil, experiments.Refusef(path, "the trial is cut short, though it was learned from; restore the file from a copy")
	}
	return e, err
}

// Extras returns the episodes that are not trials, and were first learned from with trial k:
// the interrupted attempts at that trial on a plant that is not simulated, and the rest of its logs.
func (f *Folder) Extras(k int) (extras []*learn.Episode, err error) {
	if f.FromLogs(k) {
		if extras, err = f.logEpisodes(k); err != nil {
			return nil, err
		}
		extras = extras[1:]
	}
	for attempt := 1; !f.Simulated; attempt++ {
		e, err := f.readEpisode(f.attemptPath(k, attempt))
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(e.Actions) > 0 {
			extras = append(extras, e)
		}
	}
	return extras, nil
}

func (f *Folder) attemptPath(k, attempt int) string {
	return f.trialPath(k, fmt.Sprintf("-interrupted-%d.csv", attempt))
}

// setAside moves the file of an interrupted trial out of the way of the next attempt.
func (f *Folder) setAside(k int) error {
	for attempt := 1; ; attempt++ {
		if _, err := os.Stat(f.attemptPath(k, attempt)); errors.Is(err, fs.ErrNotExist) {
			return os.Rename(f.trialPath(k, ".csv"), f.attemptPath(k, attempt))
		} else if err != nil {
			return err
		}
	}
}

// readEpisode reads an episode's file, which may have been cut off at any byte.
func (f *Folder) readEpisode(path string) (*learn.Episode, error) {
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	text = files.Plain(bytes.TrimRight(text, "\x00")) // what a file system may leave after a power cut
	e, header := &learn.Episode{}, files.Plain(f.header())
	body, ok := bytes.CutPrefix(text, header)
	if bytes.HasPrefix(header, text) {
		return e, nil
	} else if !ok {
		return nil, experiments.Refusef(path+":1", "the header should be %q; restore the file as the run wrote it", header)
	}
	line := bytes.Count(header, []byte("\n"))
	for row := range strings.Lines(string(body)) {
		line++
		if err := f.readRow(e, row); err != nil {
			return nil, experiments.Refusef(fmt.Sprint(path, ":", line), "%v; restore the file as the run wrote it", err)
		}
	}
	steps := max(0, len(e.Readings)-1)
	e.Actions, e.Rewards = e.Actions[:steps], e.Rewards[:min(steps, len(e.Rewards))]
	return e, nil
}

func (f *Folder) readRow(e *learn.Episode, row string) error {
	row, whole := strings.CutSuffix(row, "\n")
	commas, measured := strings.Count(row, ","), 1+len(f.Spec.Signals)
	switch want := measured + f.outcomes(); {
	case e.Done:
		return errors.New("a row follows the end of the episode")
	case commas > want, whole && commas < want:
		return fmt.Errorf("the row has %d cells, and the header %d", commas+1, want+1)
	case commas < measured:
		return nil
	}
	cells := strings.Split(row, ",")
	end, cells := cells[len(cells)-1], cells[:len(cells)-1] // a cell that no comma follows may be cut short
	if whole && !slices.Contains([]string{"", "done", "terminated"}, end) {
		return fmt.Errorf("%.40q is not an end of an episode", end)
	} else if whole && end != "" && len(e.Actions) == 0 {
		return errors.New("the episode ends before its first step")
	}
	if e.Done, e.Terminated = whole && end != "", whole && end == "terminated"; e.Done || !whole {
		cells = cells[:measured]
	}
	values := make([]float64, len(cells))
	for i, cell := range cells {
		var err error
		if values[i], err = strconv.ParseFloat(cell, 64); err != nil || math.IsNaN(values[i]-values[i]) {
			return fmt.Errorf("%.40q is not a finite number", cell)
		}
	}
	if due := float64(len(e.Readings)) * f.Step(); math.Abs(values[0]-due) > f.Step()/2 {
		return fmt.Errorf("the time is %g, and should be %.12g", values[0], due)
	}
	if e.Readings = append(e.Readings, values[1:measured:measured]); len(values) > measured {
		acted := measured + len(f.Spec.Actions)
		e.Actions, e.Rewards = append(e.Actions, values[measured:acted:acted]), append(e.Rewards, values[acted:]...)
	}
	return nil
}
