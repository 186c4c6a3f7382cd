package process

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
)

const (
	maxLine  = 1 << 20 // bytes
	tailSize = 2000    // bytes of each stream that an error shows
)

// sorter is the program's standard output. It picks out the awaited reply and passes the rest on.
// It never blocks, so a program may print at any time.
type sorter struct {
	awaited atomic.Int64 // the id of the open request, or 0
	replies chan reply   // has room for the answer to it
	prints  io.Writer
	line    []byte
	// overlong says that the line has passed the limit. The rest of it is dropped, and one request is told.
	overlong, told bool
}

func newSorter(prints io.Writer) *sorter {
	return &sorter{replies: make(chan reply, 1), prints: prints}
}

func (s *sorter) Write(text []byte) (int, error) {
	for piece := range bytes.Lines(text) {
		if s.overlong = s.overlong || len(s.line)+len(piece) > maxLine; s.overlong {
			s.told = s.told || s.deliver(reply{unreadable: fmt.Errorf("a line of its output, which starts %.40q, is longer than the %d MiB allowed; "+
				"end each reply and each print with a newline", s.line, maxLine>>20)})
		} else {
			s.line = append(s.line, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			s.endLine()
		}
	}
	return len(text), nil
}

func (s *sorter) endLine() {
	if !s.overlong {
		printed, r := findReply(s.line)
		if r == nil || !s.deliver(*r) {
			printed = s.line
		}
		s.print(printed)
	}
	s.line, s.overlong, s.told = s.line[:0], false, false
}

// deliver hands over r if it answers the open request, or is too broken to say what it answers.
func (s *sorter) deliver(r reply) bool {
	id := r.To
	if id == 0 && r.unreadable != nil {
		id = s.awaited.Load()
	}
	if id == 0 || !s.awaited.CompareAndSwap(id, 0) {
		return false
	}
	s.replies <- r
	return true
}

func (s *sorter) print(text []byte) {
	if len(text) > 0 {
		_, _ = s.prints.Write(text) // a tail cannot fail
	}
}

// tail keeps the end of a stream, and copies all of it to a log.
type tail struct {
	title string
	mutex *sync.Mutex // shared by the tails that share the log
	log   io.Writer   // may be nil
	end   []byte
}

func (t *tail) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.log != nil {
		_, _ = t.log.Write(text) // a broken log must not stop the plant
	}
	t.end = append(t.end, text...)
	t.end = t.end[max(0, len(t.end)-tailSize):]
	return len(text), nil
}

// String returns an indented block for the end of an error, without characters that would steer a terminal.
func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text := strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, string(t.end)))
	if text == "" {
		return ""
	}
	return "\nits " + t.title + " ended with:" + strings.ReplaceAll("\n"+text, "\n", "\n    ")
}
