package experiments

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gopilco/pilco/internal/files"
	"github.com/gopilco/pilco/internal/suggest"
)

// Load reads the experiment in a file or, if there is no such file, the shipped or registered one of that name.
// It then acts as [Parse].
func Load(name string, r Registry, sets ...string) (*Experiment, error) {
	text, err := files.Read(name, maxBytes)
	if err == nil {
		return Parse(name, text, r, sets...)
	}
	if slices.Contains(r.Names(), name) {
		return Named(name, r, sets...)
	}
	if meant := withExtension(name); meant != "" && errors.Is(err, fs.ErrNotExist) {
		return nil, Refusef(name, "there is no experiment of this name; did you mean %q?", meant)
	}
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return Named(name, r, sets...)
	}
	return nil, &Error{Err: err}
}

// withExtension returns another file whose name differs only by the extension of YAML, or by the one that Notepad adds.
func withExtension(name string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, ".yaml"), ".yml")
	for _, other := range []string{stem + ".yaml", stem + ".yml", name + ".txt"} {
		if _, err := os.Stat(other); err == nil {
			return other
		}
	}
	return ""
}

// Named is [Parse] for a shipped or a registered experiment.
func Named(name string, r Registry, sets ...string) (*Experiment, error) {
	text, ok := r.texts()[name]
	if !ok {
		return nil, &Error{Err: suggest.Unknown("file or experiment", name, r.Names())}
	}
	return Parse(name+".yaml", []byte(text), r, sets...)
}

// Parse reads the text of the named file, changes it by each set, fills in the defaults, and checks all that can be
// checked without starting a process or a registered plant. Any error is an [*Error].
//
// A set is key=value, such as "search.starts=8" or "cost.0.target=[0, 1]". The value is YAML, and null removes the key.
func Parse(file string, text []byte, r Registry, sets ...string) (*Experiment, error) {
	d := decoder{source: &source{file: file, sets: sets, lines: map[string]int{}}}
	root, err := d.tree(text)
	if err != nil {
		return nil, err
	}
	e := &Experiment{Seed: 1, name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), source: d.source, registry: r}
	if err = d.decode(root, "", reflect.ValueOf(e).Elem(), ""); err == nil {
		err = e.resolve()
	}
	if err == nil {
		err = d.checkZeros()
	}
	if err != nil {
		return nil, d.locate(under("", err))
	}
	return e, nil
}
