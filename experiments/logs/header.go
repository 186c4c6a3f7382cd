package logs

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/gopilco/pilco/envs"
)

// header says how a file is laid out.
type header struct {
	line      int
	separator rune
	cells     []string
	// columns holds the position of each signal and then each action.
	columns []int
	// time is the position of the time, or −1. A number there counts ticks of this many seconds.
	time int
	tick float64
}

func newReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = separator, -1, true
	r.TrimLeadingSpace = separator != '\t' // there it would swallow empty cells
	return r
}

// fold drops what differs between people's spellings of a name: case, spacing, and the marks that start a comment
// or keep a spreadsheet from seeing a formula.
func fold(name string) string {
	words := strings.FieldsFunc(strings.TrimLeft(name, " #'\ufeff"), func(r rune) bool { return r == '_' || unicode.IsSpace(r) })
	return strings.ToLower(norm.NFC.String(strings.Join(words, " ")))
}

// column is a declared name.
type column struct{ name, unit string }

func columnsOf(spec envs.Spec) (columns []column) {
	for _, s := range spec.Signals {
		columns = append(columns, column{s.Name, s.Unit})
	}
	for _, a := range spec.Actions {
		columns = append(columns, column{a.Name, a.Unit})
	}
	return columns
}

// spellings returns the folded headings that mean this column. One with another unit does not.
func (c column) spellings() []string {
	return []string{fold(c.name), fold(c.name + " (" + c.unit + ")"), fold(c.name + " [" + c.unit + "]")}
}

// headings maps each folded cell of a line to its positions.
type headings map[string][]int

func headingsOf(cells []string) headings {
	h := headings{}
	for i, cell := range cells {
		name := fold(cell)
		h[name] = append(h[name], i)
	}
	return h
}

func (h headings) find(c column) (positions []int) {
	for _, spelling := range c.spellings() {
		positions = append(positions, h[spelling]...)
	}
	return positions
}

// findHeader looks for the first line and separator that give the most declared names, and returns the text from that line on.
func (p *parser) findHeader(text string) (rest string, err error) {
	declared, most, line := columnsOf(p.spec), 0, 0
	for ; text != "" && line <= maxTitle && most < len(declared); _, text, _ = strings.Cut(text, "\n") {
		line++
		start := strings.TrimPrefix(text, "# ")
		for _, separator := range ",;\t| " {
			cells, _ := newReader(strings.NewReader(start[:min(len(start), maxLineBytes)]), separator).Read() // a title need not be CSV
			h, found := headingsOf(cells), 0
			for _, c := range declared {
				found += min(len(h.find(c)), 1)
			}
			if found > most && text[0] != '\n' {
				most, rest, p.header = found, start, header{line: line, separator: separator, cells: cells}
			}
		}
	}
	if most == 0 {
		return "", fmt.Errorf("%s: none of the first %d lines is a header; a log is CSV text in UTF-8 or UTF-16, with a line that names the columns %q",
			p.name, maxTitle, slices.Concat(p.spec.SignalNames(), p.spec.ActionNames()))
	}
	return rest, p.findColumns(declared)
}

func (p *parser) findColumns(declared []column) error {
	h, all := &p.header, headingsOf(p.header.cells)
	for _, c := range declared {
		found := all.find(c)
		exact := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return strings.TrimSpace(h.cells[i]) != c.name })
		if len(exact) > 0 {
			found = exact
		}
		switch {
		case len(found) == 0:
			return p.errorf(h.line, "the header lacks the column %q, and has %.400s; rename the column, or change the declaration", c.name, fmt.Sprintf("%q", h.cells))
		case len(found) > 1:
			return p.errorf(h.line, "columns %d and %d could both be %q; rename one", found[0]+1, found[1]+1, c.name)
		case slices.Contains(h.columns, found[0]):
			return p.errorf(h.line, "column %d fits two declared names; give %q a column of its own", found[0]+1, c.name)
		}
		h.columns = append(h.columns, found[0])
	}
	h.time, h.tick = findTime(all, h.columns)
	return nil
}

// findTime returns the position of the time among the columns that are not taken, and its unit in seconds.
func findTime(all headings, taken []int) (position int, tick float64) {
	for _, name := range []string{"time", "timestamp", "time stamp", "datetime", "date time", "t", "elapsed", "seconds", "date"} {
		for i, unit := range []string{"s", "ms", "us", "ns"} {
			found := slices.Concat(all[name+" "+unit], all.find(column{name, unit}))
			if found = slices.DeleteFunc(found, func(i int) bool { return slices.Contains(taken, i) }); len(found) > 0 {
				return found[0], []float64{1, 1e-3, 1e-6, 1e-9}[i]
			}
		}
	}
	return -1, 0
}
