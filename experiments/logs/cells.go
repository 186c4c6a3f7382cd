package logs

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// missing holds the ways to write that there is no value, in lower case.
var missing = []string{"", "-", "na", "n/a", "#n/a", "null", "none"}

// overload is the size from which a number is no measurement, but an instrument's mark of a fault, such as 9.9e37.
const overload = 1e30

var (
	// grouped matches a number with both marks, such as 1.234,5.
	grouped = regexp.MustCompile(`^[-+]?\d{1,3}((,\d{3})+\.|(\.\d{3})+,)\d*$`)
	// spaced matches one whose thousands are set apart by a space or an apostrophe.
	spaced = regexp.MustCompile(`^[-+]?\d{1,3}([\p{Zs}'’]\d{3})+([.,]\d*)?$`)
	spaces = regexp.MustCompile(`[\p{Zs}'’]`)
	// doubtful matches a number whose one mark might be that of thousands.
	doubtful = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
)

// mayBeSpace spares most cells the slower test of spaced.
func mayBeSpace(r rune) bool { return r == ' ' || r == '\'' || r >= utf8.RuneSelf }

// numbers reads the cells of one file, and keeps the evidence on its decimal mark.
type numbers struct {
	point, comma usage

	layout string    // of the last timestamp
	epoch  time.Time // the first timestamp
}

// usage is the first cell in which a mark was taken as the decimal one, and whether any cell proved it to be.
type usage struct {
	line   int
	cell   string
	proved bool
}

// number returns a cell's value, which is NaN if there is none or it marks a fault. It is not ok if the cell holds text.
func (n *numbers) number(cell string, line int) (x float64, ok bool) {
	cell = strings.Replace(strings.TrimSpace(cell), "−", "-", 1)
	if strings.ContainsFunc(cell, mayBeSpace) && spaced.MatchString(cell) {
		cell = spaces.ReplaceAllString(cell, "")
	}
	plain, mark := cell, strings.LastIndexAny(cell, ".,")
	if mark >= 0 {
		whole := cell[:mark]
		if strings.ContainsAny(whole, ".,") && grouped.MatchString(cell) {
			whole = strings.ReplaceAll(strings.ReplaceAll(whole, ".", ""), ",", "")
		}
		plain = whole + "." + cell[mark+1:]
	}
	x, err := strconv.ParseFloat(plain, 64)
	if err != nil || !(math.Abs(x) < overload) {
		return math.NaN(), err == nil || slices.Contains(missing, strings.ToLower(cell))
	}
	if mark >= 0 {
		used := &n.point
		if cell[mark] == ',' {
			used = &n.comma
		}
		if used.line == 0 {
			used.line, used.cell = line, cell
		}
		used.proved = used.proved || !doubtful.MatchString(cell)
	}
	return x, true
}

// checkMarks refuses a file that leaves its decimal mark in doubt.
func (p *parser) checkMarks(n *numbers) error {
	first, second := n.point, n.comma
	if second.line < first.line {
		first, second = second, first
	}
	switch {
	case first.line > 0:
		return p.errorf(second.line, "%.40q and %.40q in line %d have different decimal marks; use one, and no mark for thousands",
			second.cell, first.cell, first.line)
	case second.line > 0 && !second.proved && (n.comma.line > 0 || p.header.separator == ';'):
		return p.errorf(second.line, "the mark in %q may be a decimal one or one of thousands, and no other number shows which; "+
			"save the file with commas between cells, decimal points, and no mark for thousands", second.cell)
	}
	return nil
}

// layouts holds the forms of a timestamp. Any of them may have a fraction after its seconds. To mistake day for month
// changes only a step across midnight, which then shows as a gap or as time going back.
var layouts = func() (all []string) {
	for _, date := range []string{"2006-01-02T", "2006-01-02 ", "2006/1/2 ", "2.1.2006 ", "1/2/2006 ", "2/1/2006 ", "2 Jan 2006 ", "2-Jan-2006 ", ""} {
		for _, clock := range []string{"15:04:05", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05 MST", "3:04:05 PM", "15:04"} {
			if date+clock != "15:04" { // that might as well be minutes and seconds
				all = append(all, date+clock)
			}
		}
	}
	return append(all, "2006-01-02")
}()

// seconds is number for the time, which may also be a timestamp.
func (n *numbers) seconds(cell string, line int, tick float64) (float64, bool) {
	if x, ok := n.number(cell, line); ok {
		return x * tick, true
	}
	cell = strings.TrimSpace(cell)
	at, err := time.Parse(n.layout, cell)
	for i := 0; err != nil && i < len(layouts) && strings.ContainsAny(cell, ":-"); i++ {
		if at, err = time.Parse(layouts[i], cell); err == nil {
			if n.layout == "" {
				n.epoch = at
			}
			n.layout = layouts[i]
		}
	}
	if err != nil {
		return math.NaN(), false
	}
	return at.Sub(n.epoch).Seconds(), true
}
