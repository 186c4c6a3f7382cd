package process

import (
	"bytes"
	"slices"
	"testing"

	"github.com/gopilco/pilco/envs"
)

// FuzzSorter checks that no output panics or blocks, that what is accepted is valid, and that a reply still gets through.
func FuzzSorter(f *testing.F) {
	for _, text := range []string{
		`{"reply_to": 1, ` + rigSpec + "}\n",
		`{"reading": [1, 2], "applied": [3], "reward": 4, "truncated": true, "reply_to": 1}` + "\r\n",
		`{print} {"reply_to": 1, "reading": [NaN, -inf], "error": "\""}` + "\n",
		`{"reply_to": {"reply_to"` + "\n\xff",
	} {
		f.Add([]byte(text), uint8(7))
	}
	spec := envs.Spec{Signals: make([]envs.Signal, 2), Actions: make([]envs.Action, 1)}
	f.Fuzz(func(t *testing.T, output []byte, chunk uint8) {
		s := newSorter(new(bytes.Buffer))
		s.awaited.Store(1)
		for piece := range slices.Chunk(append(slices.Clip(output), '\n'), int(chunk)+1) {
			must(s.Write(piece))(t)
		}
		if len(s.replies) > 0 {
			r := <-s.replies
			if declared, err := r.spec(); err == nil {
				must(0, declared.Validate())(t)
			}
			if step, err := r.step(spec, []float64{0}); err == nil {
				must(0, spec.CheckReading(step.Reading))(t)
			}
		}
		s.awaited.Store(2)
		output = output[:min(len(output), maxLine/2)]
		must(s.Write(bytes.ReplaceAll(output, []byte("\n"), nil)))(t)
		must(s.Write([]byte(`{"reply_to": 2, "reading": [0.25]}` + "\n")))(t)
		if len(s.replies) == 0 || !slices.Equal((<-s.replies).Reading, []number{0.25}) {
			t.Error("the reply after an unfinished print was lost")
		}
	})
}
