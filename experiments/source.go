package experiments

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gopilco/pilco/internal/files"
)

// Limits on an experiment file, well above what a real one needs.
const (
	maxBytes    = 1 << 20
	maxText     = 256 << 10 // of the keys and values, with aliases expanded
	maxValues   = 100_000   // likewise
	maxNesting  = 20
	maxList     = 1000 // entries of a list or a map
	maxFormulas = 200  // in all the terms of the cost
	maxState    = 200  // coordinates of the state and the action
)

// source knows where each setting was given.
type source struct {
	file string
	sets []string
	// lines holds the line of each key that was given. −k stands for the k-th of the sets.
	lines map[string]int
}

func (s *source) given(key string) bool {
	_, ok := s.lines[key]
	return ok
}

func (s *source) place(line int) string {
	switch {
	case line < 0:
		return fmt.Sprintf("--set %.80s", s.sets[-line-1])
	case line == 0:
		return s.file
	}
	return fmt.Sprintf("%s:%d", s.file, line)
}

// locate gives a fault the place of its key, or else of the nearest section around it that was given.
func (s *source) locate(err error) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok || fault.Place != "" {
		return err
	}
	key := fault.Key
	for key != "" && !s.given(key) {
		key = key[:max(0, strings.LastIndex(key, "."))]
	}
	return &Error{s.place(s.lines[key]), fault.Key, fault.Err}
}

// tree parses the file and applies the sets to it.
func (s *source) tree(text []byte) (*yaml.Node, error) {
	root, line, err := parse(text)
	if err == nil && root.Kind != yaml.MappingNode {
		line, err = root.Line, errors.New("this is not an experiment, which has keys such as env, horizon and cost; see `pilco show cartpole`")
	}
	if err != nil {
		return nil, &Error{Place: s.place(line), Err: err}
	}
	for k, set := range s.sets {
		if err := apply(root, set, -k-1); err != nil {
			return nil, &Error{Place: s.place(-k - 1), Err: err}
		}
	}
	return root, nil
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func mendSyntax(complaint string) string {
	if strings.Contains(complaint, "cannot start any token") {
		return "indent with spaces and not tabs, remove any ``` around the text, and put a value that starts with ` or @ in quotes"
	}
	return "check the brackets and quotes, use plain spaces and not tabs or no-break ones, and save it as UTF-8"
}

// parse returns the one document in a text, with its aliases expanded, or else an error and its line.
func parse(text []byte) (root *yaml.Node, line int, err error) {
	if len(text) > maxBytes {
		return nil, 0, files.TooLarge(maxBytes)
	}
	root = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			root, err = expand(root, 0, new(tally))
			return root, 0, err
		case err != nil:
			parts := syntaxError.FindStringSubmatch(err.Error())
			line, _ = strconv.Atoi(parts[1])
			return nil, line, fmt.Errorf("this is not YAML: %s; %s", parts[2], mendSyntax(parts[2]))
		case isNull(document.Content[0]):
		case !isNull(root):
			return nil, document.Line, errors.New("a second document starts here; keep one experiment in a file")
		default:
			root = document.Content[0]
		}
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// tally counts what a tree holds.
type tally struct{ values, bytes int }

// expand returns a copy of a tree in which no node is shared, so that a set changes one place only.
func expand(n *yaml.Node, depth int, seen *tally) (_ *yaml.Node, err error) {
	seen.values, seen.bytes = seen.values+1, seen.bytes+len(n.Value)
	if seen.values > maxValues || seen.bytes > maxText || depth > maxNesting {
		return nil, fmt.Errorf("with its aliases expanded, it is past the limit of %d KiB in %d values, nested %d deep; write it more plainly",
			maxText>>10, maxValues, maxNesting)
	}
	if n.Kind == yaml.AliasNode {
		return expand(n.Alias, depth+1, seen)
	}
	copied := *n
	copied.Content = slices.Clone(n.Content)
	for i, child := range n.Content {
		if copied.Content[i], err = expand(child, depth+1, seen); err != nil {
			return nil, err
		}
	}
	return &copied, nil
}

// apply carries out one key=value, and marks what it adds with the given line.
func apply(root *yaml.Node, set string, line int) error {
	key, text, _ := strings.Cut(set, "=")
	path := strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune(".[] ", r) })
	if len(path) == 0 || strings.TrimSpace(text) == "" {
		return errors.New("write key=value, such as search.starts=8; the value null removes a key")
	}
	if len(path) > maxNesting {
		return fmt.Errorf("the key is nested past the limit of %d", maxNesting)
	}
	value, _, err := parse([]byte(text))
	if err != nil {
		return err
	}
	mark(value, line)
	return put(root, path, value)
}

func mark(n *yaml.Node, line int) {
	n.Line = line
	for _, child := range n.Content {
		mark(child, line)
	}
}

// put sets the value at a path below n. A null value removes what is there.
func put(n *yaml.Node, path []string, value *yaml.Node) error {
	at, width := 0, 1 // of the entry in n.Content, whose last node is its value
	switch n.Kind {
	case yaml.SequenceNode:
		var err error
		if at, err = strconv.Atoi(path[0]); err != nil && len(n.Content) == 1 {
			return put(n.Content[0], path, value)
		} else if err != nil || at < 0 || at >= len(n.Content) {
			return fmt.Errorf("%q is not a position in a list of %d; count from 0, as in cost.0.width", path[0], len(n.Content))
		}
	case yaml.MappingNode:
		for width = 2; at < len(n.Content) && n.Content[at].Value != path[0]; {
			at += width
		}
		if at == len(n.Content) {
			n.Content = append(n.Content,
				&yaml.Node{Kind: yaml.ScalarNode, Value: path[0], Line: value.Line}, &yaml.Node{Kind: yaml.MappingNode, Line: value.Line})
			if isNull(value) {
				return fmt.Errorf("there is no key %q to remove", path[0])
			}
		}
	default:
		return fmt.Errorf("there is no %q inside the single value %.80q; set that value as a whole", path[0], n.Value)
	}
	switch last := at + width - 1; {
	case len(path) > 1:
		return put(n.Content[last], path[1:], value)
	case isNull(value):
		n.Content = slices.Delete(n.Content, at, at+width)
	default:
		n.Content[at].Line, n.Content[last] = value.Line, value
	}
	return nil
}
