package sweep

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/gopilco/pilco/experiments/folder"
)

// A table's cells are a user's text as string, counts as integers, and figures as float64 or percent.
// A figure that is not finite is missing.
type table struct {
	title   string
	columns []column
	rows    [][]any
}

// column has a name for programs, and a heading for people.
type column struct{ name, heading string }

// percent is a share between 0 and 1, which people read as a percentage.
type percent float64

// runName is the name of a run's folder, which the page links to.
type runName string

// format returns the header and the rows as text.
func (t table) format(header func(column) string, cell func(any) string) [][]string {
	lines := make([][]string, 1+len(t.rows))
	for _, c := range t.columns {
		lines[0] = append(lines[0], cell(header(c)))
	}
	for i, row := range t.rows {
		for _, value := range row {
			lines[1+i] = append(lines[1+i], cell(value))
		}
	}
	return lines
}

func (t table) readable() [][]string {
	return t.format(func(c column) string { return c.heading }, readableCell)
}

func (t table) text() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, line := range t.readable() {
		_, _ = fmt.Fprintln(w, strings.Join(line, "\t")) // a buffer cannot fail
	}
	_ = w.Flush()
	return t.title + "\n" + text.String()
}

func (t table) csv() []byte {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(t.format(func(c column) string { return c.name }, csvCell)) // a buffer cannot fail
	return text.Bytes()
}

func missing(value any) bool {
	if p, ok := value.(percent); ok {
		value = float64(p)
	}
	x, ok := value.(float64)
	return ok && math.IsNaN(x-x)
}

func readableCell(value any) string {
	if missing(value) {
		return "-"
	}
	switch x := value.(type) {
	case percent:
		return fmt.Sprintf("%.0f%%", 100*x)
	case float64:
		if math.Abs(x) >= 100 && math.Abs(x) < 1e9 {
			return fmt.Sprintf("%.0f", x)
		}
		return fmt.Sprintf("%.3g", x)
	}
	return strings.Join(strings.FieldsFunc(fmt.Sprint(value), unicode.IsControl), " ")
}

func csvCell(value any) string {
	if missing(value) {
		return ""
	}
	text := fmt.Sprint(value)
	if _, err := strconv.ParseFloat(text, 64); err == nil { // so that -1 stays a number
		return text
	}
	return folder.TextCell(text)
}
