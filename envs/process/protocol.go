package process

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gopilco/pilco/envs"
)

const version = 1

type request struct {
	ID      int64     `json:"id"`
	Op      string    `json:"op"`
	Version int       `json:"version,omitempty"`
	Seed    *uint64   `json:"seed,omitempty"`
	Action  []float64 `json:"action,omitempty"`
}

type reply struct {
	To    int64  `json:"reply_to"`
	Error string `json:"error"`

	Version int `json:"version"`
	Spec    struct {
		envs.Spec
		Actions []struct {
			envs.Action
			Discrete bool `json:"discrete"`
		} `json:"actions"`
	} `json:"spec"`

	Reading    []number `json:"reading"`
	Applied    []number `json:"applied"`
	Reward     *number  `json:"reward"`
	Terminated bool     `json:"terminated"`
	Truncated  bool     `json:"truncated"`

	unreadable error
}

// spec returns the declaration in a reply to hello.
func (r reply) spec() (envs.Spec, error) {
	if r.Version != version {
		return envs.Spec{}, fmt.Errorf(`the program speaks version %d of the protocol; it must answer with "version": %d`, r.Version, version)
	}
	spec := r.Spec.Spec
	for _, u := range r.Spec.Actions {
		if u.Discrete {
			return envs.Spec{}, errors.New("the plant has discrete actions; only continuous ones, between two limits, can be learned")
		}
		spec.Actions = append(spec.Actions, u.Action)
	}
	return spec, spec.Validate()
}

// step returns the outcome in a reply to the action that was sent.
func (r reply) step(spec envs.Spec, sent []float64) (envs.Step, error) {
	step := envs.Step{Reading: floats(r.Reading), Applied: sent, Terminated: r.Terminated, Truncated: r.Truncated}
	if err := spec.CheckReading(step.Reading); err != nil {
		return envs.Step{}, fmt.Errorf("reading: %w", err)
	}
	if r.Applied != nil {
		step.Applied = floats(r.Applied)
		if err := spec.CheckAction(step.Applied); err != nil {
			return envs.Step{}, fmt.Errorf("applied: %w", err)
		}
	}
	if r.Reward != nil {
		step.Reward = float64(*r.Reward)
	}
	if spec.Reward && (r.Reward == nil || math.IsNaN(step.Reward) || math.IsInf(step.Reward, 0)) {
		return envs.Step{}, errors.New(`the spec declares a reward, so every step needs a finite "reward"`)
	}
	return step, nil
}

// number is a float64 that may be written in any of the ways that programs write NaN and infinity,
// so that an error can name the signal in place of a byte offset.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	word := strings.ToLower(strings.Trim(string(text), `"`))
	if word == "null" || word == "-nan" {
		word = "nan"
	}
	x, err := strconv.ParseFloat(word, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return fmt.Errorf("%.40s is not a number", text)
	}
	*n = number(x)
	return nil
}

func floats(numbers []number) []float64 {
	values := make([]float64, len(numbers))
	for i, n := range numbers {
		values[i] = float64(n)
	}
	return values
}

var (
	marker            = []byte(`"reply_to"`)
	stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\b(?i:nan|inf|infinity)\b`)
)

// findReply returns the reply that ends a line, and the unfinished print before it.
// A line that holds no reply comes back whole, with nil.
func findReply(line []byte) (printed []byte, found *reply) {
	key := bytes.LastIndex(line, marker)
	if key < 0 {
		return line, nil
	}
	// The reply opens at the line's first brace or, after a print with braces, at the last one before its key.
	for _, start := range []int{bytes.IndexByte(line[:key], '{'), bytes.LastIndexByte(line[:key], '{')} {
		if start < 0 {
			continue
		}
		text := line[start:]
		if !json.Valid(text) {
			text = stringOrNonFinite.ReplaceAllFunc(text, quote)
		}
		if json.Valid(text) {
			return line[:start], decode(text)
		}
	}
	if bytes.HasPrefix(line, []byte(`{"`)) {
		return nil, &reply{unreadable: fmt.Errorf("the reply is not valid JSON: %.200q", line)}
	}
	return line, nil
}

func quote(word []byte) []byte {
	if word[0] == '"' {
		return word
	}
	return strconv.AppendQuote(nil, string(word))
}

func decode(text []byte) *reply {
	var r reply
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		r.unreadable = fmt.Errorf("cannot read the reply %.200q: %w; docs/protocol.md lists its fields", text, err)
	}
	return &r
}
