// Package logs reads a plant's CSV logs as episodes to learn from.
//
// A row holds a reading and the action chosen after it. Columns are found by the names that the plant declares,
// and those names also show which line is the header and what separates its cells. docs/logs.md gives the rules.
package logs

import (
	"errors"
	"fmt"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/internal/files"
)

// Limits on a log.
const (
	maxBytes     = 128 << 20
	maxRows      = 2_000_000
	maxLineBytes = 64 << 10
	maxTitle     = 200 // lines above the header
)

// Log is what one file holds.
type Log struct {
	Name string
	// Text is the file, byte for byte.
	Text []byte
	// Episodes holds the unbroken stretches, in steps of the controller. Angles are as logged, wrapped or not.
	Episodes []*learn.Episode
	// Notes tell of splits, of rows left out and of doubts. Each kind is told once, with its first line and its count.
	Notes []string
}

// Read is [Parse] for a file.
func Read(path string, spec envs.Spec, repeat int) (*Log, error) {
	text, err := files.Read(path, maxBytes)
	if _, ok := errors.AsType[files.TooLarge](err); ok {
		return nil, fmt.Errorf("%w; split it", err)
	} else if err != nil {
		return nil, err
	}
	return Parse(path, text, spec, repeat)
}

// Parse reads the log of a plant whose controller holds each action for repeat time steps, where zero means 1.
// An error starts with the name, and the line if there is one.
func Parse(name string, text []byte, spec envs.Spec, repeat int) (*Log, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	p := &parser{name: name, spec: spec, repeat: max(repeat, 1)}
	lines, err := p.lines(text)
	if err != nil {
		return nil, err
	}
	rows, err := p.rows(lines)
	if err != nil {
		return nil, err
	}
	episodes, err := p.episodes(rows)
	if err != nil {
		return nil, err
	}
	return &Log{name, text, episodes, p.told()}, nil
}

// parser holds what is known of one file.
type parser struct {
	name   string
	spec   envs.Spec
	repeat int
	header header
	notes  []*note
}

type note struct {
	kind, text  string
	line, count int
}

func (p *parser) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", p.name, line, fmt.Sprintf(format, args...))
}

// notef keeps the first note of each format, and counts the rest.
func (p *parser) notef(line int, format string, args ...any) {
	for _, n := range p.notes {
		if n.kind == format {
			n.count++
			return
		}
	}
	p.notes = append(p.notes, &note{format, fmt.Sprintf(format, args...), line, 1})
}

func (p *parser) told() (notes []string) {
	for _, n := range p.notes {
		text := fmt.Sprintf("%s:%d: %s", p.name, n.line, n.text)
		if n.count > 1 {
			text += fmt.Sprintf(" (and %d more like it)", n.count-1)
		}
		notes = append(notes, text)
	}
	return notes
}
