package export

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/gopilco/pilco/policy"
	"gonum.org/v1/gonum/floats"
)

//go:embed header.h.tmpl
var headerText string

var header = template.Must(template.New("header").Funcs(template.FuncMap{
	"comment": comment, "numbers": numbers, "number": number,
}).Parse(headerText))

// C returns the policy as one C99 header, which needs only <math.h>. Every name in it starts with the given one,
// made fit for an identifier. The empty name means "policy".
func C(s *policy.Stored, name string) ([]byte, error) {
	last, err := lastUses(s, cPrinters)
	if err != nil {
		return nil, err
	}
	if name = cmp.Or(strings.ToLower(word(name)), "policy"); name[0] <= '9' {
		name = "policy_" + name
	}
	readings, actions, err := testVectors(s)
	if err != nil {
		return nil, err
	}
	lower, upper, idle := limits(s.Spec)
	body := printC(s.Step, last)
	var text bytes.Buffer
	err = header.Execute(&text, map[string]any{
		"name": name, "NAME": strings.ToUpper(name), "spec": s.Spec, "memory": s.Memory,
		"signals": distinct(s.Spec.SignalNames()), "actions": distinct(s.Spec.ActionNames()),
		"lower": lower, "upper": upper, "idle": idle, "ranges": floats.SubTo(make([]float64, len(upper)), upper, lower),
		"body": body.String(), "work": max(body.work, 1), "result": body.result.name,
		"tests": len(actions) / len(idle), "testReadings": readings, "testActions": actions,
	})
	return text.Bytes(), err
}

// testVectors returns readings around the start, one after another, and what the policy does with them in Go.
func testVectors(s *policy.Stored) (readings, actions []float64, err error) {
	const wanted, attempts = 8, 1000
	c, err := s.Controller()
	if err != nil {
		return nil, nil, err
	}
	random, reading := rand.New(rand.NewPCG(1, 1)), make([]float64, len(s.Spec.Signals))
	for range attempts {
		for i, signal := range s.Spec.Signals {
			if reading[i] = random.NormFloat64(); signal.Start != nil {
				reading[i] = signal.Start.Mean + 3*cmp.Or(signal.Start.Std, 0.1)*reading[i]
			}
		}
		var action []float64
		if action, err = c.Act(reading); err != nil {
			continue
		}
		if readings, actions = append(readings, reading...), append(actions, action...); len(actions) == wanted*len(action) {
			break
		}
	}
	if actions == nil {
		return nil, nil, fmt.Errorf("no reading near the start can serve as a test: %w", err)
	}
	return readings, actions, nil
}

var (
	notWord = regexp.MustCompile(`[^A-Za-z0-9]+`)
	// These could close or open a comment, join lines, form a trigraph, or upset a compiler that reads only ASCII.
	notComment = regexp.MustCompile(`[^ -~]|[*?\\]`)
)

// word returns the letters and digits of a text, in capitals, with an underscore between their runs.
func word(text string) string {
	return strings.ToUpper(strings.Trim(notWord.ReplaceAllString(text, "_"), "_"))
}

// distinct returns the word of each name, with its position added where needed to tell them apart.
func distinct(names []string) (words []string) {
	for i, name := range names {
		w := word(name)
		for w == "" || slices.Contains(words, w) {
			w = word(fmt.Sprint(w, " ", i))
		}
		words = append(words, w)
	}
	return words
}

// comment returns a text in a form that is safe between "/* " and " */".
func comment(text string) string {
	return notComment.ReplaceAllStringFunc(text, func(c string) string { return fmt.Sprintf("<%U>", []rune(c)[0]) })
}

// number returns a literal that reads back as the same double.
func number(x float64) string {
	text := strconv.FormatFloat(x, 'g', -1, 64)
	switch {
	case math.IsNaN(x):
		return "NAN"
	case math.IsInf(x, 0):
		return text[:1] + "HUGE_VAL"
	case !strings.ContainsAny(text, ".e"):
		return text + ".0"
	}
	return text
}

func numbers(xs []float64) string { return initializer(xs, 4, number) }

func initializer[T any](xs []T, perLine int, literal func(T) string) string {
	var lines []string
	for chunk := range slices.Chunk(xs, perLine) {
		var literals []string
		for _, x := range chunk {
			literals = append(literals, literal(x))
		}
		lines = append(lines, strings.Join(literals, ", "))
	}
	if len(lines) == 1 {
		return "{" + lines[0] + "}"
	}
	return "{\n        " + strings.Join(lines, ",\n        ") + "}"
}
