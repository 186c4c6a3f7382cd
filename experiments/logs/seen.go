package logs

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/gopilco/pilco/experiments/learn"
)

// Seen remembers episodes by their numbers, so that none is learned from twice, however its file is named or saved.
// The zero value has seen nothing.
type Seen struct {
	hash maphash.Hash
	// beginnings holds the hash of every beginning of every episode, and whether an episode ended there.
	beginnings map[uint64]bool
}

// Add remembers an episode, and returns what is new in it: all of it, nil, or, if it carries on
// from where a known one ended, the rest.
func (s *Seen) Add(e *learn.Episode) *learn.Episode {
	if s.beginnings == nil {
		s.beginnings = map[uint64]bool{}
	}
	s.hash.Reset()
	s.write(e.Readings[0])
	old, known := 0, true
	for t, action := range e.Actions {
		s.write(slices.Concat(action, e.Readings[t+1]))
		var ended bool
		if ended, known = s.beginnings[s.hash.Sum64()]; ended {
			old = t + 1
		}
		s.beginnings[s.hash.Sum64()] = ended || t+1 == len(e.Actions)
	}
	switch {
	case known:
		return nil
	case old > 0:
		return s.Add(e.Part(old, len(e.Actions)))
	}
	return e
}

func (s *Seen) write(values []float64) {
	for _, x := range values {
		_, _ = s.hash.Write(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), math.Float64bits(x+0))) // −0 + 0 is 0
	}
}
