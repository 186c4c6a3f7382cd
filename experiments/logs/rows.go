package logs

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
)

// row is a line of data. A cell with no value is NaN.
type row struct {
	line            int
	time            float64
	reading, action []float64
	// first says that a run begins here: at the top, or under the header of another file that was joined on.
	first bool
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }

// filled returns the number of cells up to the last one that is not blank.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && blank(cells[n-1]) {
		n--
	}
	return n
}

// rows returns the data under the header.
func (p *parser) rows(text string) (rows []row, err error) {
	if text, err = p.findHeader(text); err != nil {
		return nil, err
	}
	h, values := &p.header, &numbers{}
	source := &io.LimitedReader{R: strings.NewReader(text)}
	reader, first, width := newReader(source, h.separator), true, 0
	rows = make([]row, 0, strings.Count(text, "\n"))
	for {
		source.N = 2 * maxLineBytes // quotes can join lines into one row; the reader also looks ahead
		cells, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, p.errorf(h.line-1+fault.StartLine, "%v; put a cell that holds a quote in quotes, and double the one inside", fault.Err)
		} else if source.N == 0 {
			before := strings.Count(text[:max(0, reader.InputOffset()-maxLineBytes)], "\n")
			return nil, p.errorf(h.line+before, "no row ends within the %d KiB allowed; remove the empty lines or stray quotes around here", maxLineBytes>>10)
		} else if errors.Is(err, io.EOF) {
			return rows, p.checkMarks(values)
		}
		line, _ := reader.FieldPos(0)
		line += h.line - 1
		if filled(cells) == 0 {
			continue
		}
		if p.isHeader(cells) {
			first = true
			continue
		}
		if cells[len(cells)-1] == "terminated" && len(rows) > 0 && !rows[len(rows)-1].first {
			continue // a run does not learn from the step that ended its task, unless that is the only one
		}
		r, ok, err := p.row(cells, line, values)
		if err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		if len(rows) == 0 {
			width = min(len(cells), filled(h.cells)) // some programs leave out empty cells at the end
		}
		if len(cells) < width {
			// Which cells are missing is unknown, unless the line stops between the reading and the action.
			if fill(r.action); slices.Max(h.columns[:len(r.reading)]) >= len(cells)-1 || reader.InputOffset() < int64(len(text)) {
				fill(r.reading)
				p.notef(line, "the row has %d cells, and the header %d; it is left out", len(cells), filled(h.cells))
			}
		}
		r.first, first = first, false
		rows = append(rows, r)
	}
}

func fill(values []float64) {
	for i := range values {
		values[i] = math.NaN()
	}
}

func (p *parser) isHeader(cells []string) bool {
	h := &p.header
	return !slices.ContainsFunc(h.columns, func(i int) bool {
		return i >= len(cells) || strings.TrimLeft(cells[i], "# \ufeff") != strings.TrimLeft(h.cells[i], "# \ufeff")
	})
}

// row reads a line's cells. It is not ok if the line is only a remark, with words and no number where numbers belong.
func (p *parser) row(cells []string, line int, n *numbers) (r row, ok bool, err error) {
	h := &p.header
	cell := func(i int) string {
		if i < 0 || i >= len(cells) {
			return ""
		}
		return cells[i]
	}
	values, numeric, words := make([]float64, len(h.columns)), false, -1
	for k, i := range h.columns {
		if values[k], ok = n.number(cell(i), line); !ok {
			words = i
		}
		numeric = numeric || !math.IsNaN(values[k])
	}
	signals := len(p.spec.Signals)
	r = row{line: line, reading: values[:signals:signals], action: values[signals:]}
	r.time, ok = n.seconds(cell(h.time), line, h.tick)
	switch {
	case strings.HasPrefix(cells[0], "# "), !numeric && math.IsNaN(r.time) && (words >= 0 || !ok):
		p.notef(line, "the line %.60q holds no data, and is passed over", strings.Join(cells, string(h.separator)))
		return r, false, nil
	case filled(cells) > len(h.cells):
		return r, false, p.errorf(line, "the row has %d cells, and the header %d; if commas are also its decimal mark, save it with semicolons between cells",
			filled(cells), len(h.cells))
	case words >= 0:
		return r, false, p.errorf(line, "%.40q in column %.40q is not a number; correct it, or empty the cell", cells[words], h.cells[words])
	case !ok:
		return r, false, p.errorf(line, "%.40q in column %.40q is not a time; give seconds, or a timestamp such as 2024-05-31 14:30:00.250",
			cells[h.time], h.cells[h.time])
	}
	return r, true, nil
}
