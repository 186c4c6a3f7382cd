package experiments

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/experiments/learn"
)

// Error is a fault in what the user gave, as opposed to a failure of the work.
type Error struct {
	Place string // such as "cartpole.yaml:12"
	Key   string // the path of the setting, such as "cost.0.of.1", if there is one
	Err   error
}

func (e *Error) Error() string {
	// The line tells the entries of a list apart, so their positions are left out.
	key := slices.DeleteFunc(strings.Split(e.Key, "."), func(part string) bool { return strings.Trim(part, "0123456789") == "" })
	parts := []string{e.Place, strings.Join(key, "."), strings.ReplaceAll(e.Err.Error(), "\n", "; ")}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func (e *Error) Unwrap() error { return e.Err }

// Refusef returns an [*Error] at a place, such as a file or an option.
func Refusef(place, format string, args ...any) error {
	return &Error{Place: place, Err: fmt.Errorf(format, args...)}
}

// faultf returns a fault in a setting, whose place is yet to be found.
func faultf(key, format string, args ...any) error {
	return &Error{Key: key, Err: fmt.Errorf(format, args...)}
}

// under returns err as a fault in the setting at path, or in the part of it that err already names.
func under(path string, err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*Error](err); ok {
		return &Error{fault.Place, join(path, fault.Key), fault.Err}
	}
	return &Error{Key: path, Err: err}
}

func join(path string, key any) string { return strings.Trim(fmt.Sprint(path, ".", key), ".") }

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// asFault translates the learner's complaint about a field into one about a key. Other errors pass through.
func asFault(err error) error {
	setting, ok := errors.AsType[*learn.SettingError](err)
	if !ok {
		return err
	}
	key := strings.ToLower(wordStart.ReplaceAllString(setting.Field, "${1}_${2}"))
	if key == "structure" {
		key = "model.structure"
	}
	term, ok := errors.AsType[*cost.Error](err)
	if !ok {
		return &Error{Key: key, Err: setting.Err}
	}
	if key == "cost" {
		key = join(key, term.Term)
	}
	if term.Field != "cost" {
		key = join(key, term.Field)
	}
	if term.Entry >= 0 {
		key = join(key, term.Entry)
	}
	return &Error{Key: key, Err: term.Err}
}
