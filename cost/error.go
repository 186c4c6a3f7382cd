package cost

import (
	"fmt"
	"math"
)

// Error says which setting of which term is wrong.
type Error struct {
	Term int // counted from 0
	// Field is "weight", "of" or "cost" for the fields of a Term; "target", "width", "slope", "lower" or "upper"
	// for those of its Cost; and "matrix" for the Weight of a Saturating or a Quadratic.
	Field string
	Entry int // the position in the field (the row of a matrix), counted from 0, or −1 for the whole field
	Err   error
}

const whole = -1

func (e *Error) Error() string { return fmt.Sprintf("cost[%d].%s: %v", e.Term, e.place(), e.Err) }

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) place() string {
	if e.Entry == whole {
		return e.Field
	}
	return fmt.Sprintf("%s[%d]", e.Field, e.Entry)
}

func invalid(field string, entry int, format string, args ...any) *Error {
	return &Error{Field: field, Entry: entry, Err: fmt.Errorf(format, args...)}
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// vector checks a setting that has a finite entry for each of n inputs. If it is empty, every entry is fill.
func vector(field string, entries []float64, n int, fill float64) ([]float64, *Error) {
	if len(entries) != 0 && len(entries) != n {
		return nil, invalid(field, whole, "has length %d; give one entry for each formula, %d in all", len(entries), n)
	}
	checked := make([]float64, n)
	for i := range checked {
		if checked[i] = fill; len(entries) > 0 {
			checked[i] = entries[i]
		}
		if !isFinite(checked[i]) {
			return nil, invalid(field, i, "is %v; give a finite number", checked[i])
		}
	}
	return checked, nil
}
