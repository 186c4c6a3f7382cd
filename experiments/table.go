package experiments

import (
	"maps"
	"slices"

	"github.com/gopilco/pilco/internal/suggest"
)

// choice is one way to make a T from a section of settings S, such as one kind of policy.
type choice[S, T any] struct {
	summary string
	// keys are those of S that it reads, apart from those that every choice reads. A key that only
	// other choices list is refused. Such a key's field is omitempty.
	keys []string
	// build fills in the defaults of those keys, and makes the thing. It reports a fault with faultf.
	build func(s *S) (T, error)
}

// table holds the choices by name.
type table[S, T any] map[string]choice[S, T]

// just is the build of a choice that has no settings.
func just[S, T any](thing T) func(*S) (T, error) { return func(*S) (T, error) { return thing, nil } }

// with adds what a program registered, in place of any choice of the same name.
func (t table[S, T]) with(registered map[string]T) table[S, T] {
	for name, thing := range registered {
		t[name] = choice[S, T]{build: just[S](thing)}
	}
	return t
}

// build makes the choice that the section at path names under key.
func (t table[S, T]) build(from *source, path, key, name string, s *S) (thing T, err error) {
	chosen, ok := t[name]
	if !ok {
		return thing, under(join(path, key), suggest.Unknown(key, name, slices.Sorted(maps.Keys(t))))
	}
	for _, other := range slices.Sorted(maps.Keys(t)) {
		for _, k := range t[other].keys {
			if from.given(join(path, k)) && !slices.Contains(chosen.keys, k) {
				return thing, faultf(join(path, k), "does not apply to the %s %q; remove it, or choose %q", key, name, other)
			}
		}
	}
	thing, err = chosen.build(s)
	return thing, under(path, err)
}
