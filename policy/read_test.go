package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const specText = `{"signals":[{"name":"x"}],"actions":[{"name":"u","lower":-1,"upper":1}],"time_step":1}`

func policyText(spec, steps string) string {
	return `{"format":1,"spec":` + spec + `,"step":[{"op":"input","shape":[1,1,1]}` + steps + `]}`
}

func TestOversizedAndMisshapenFilesAreRefusedCheaply(t *testing.T) {
	wide := `,{"op":"broadcast","shape":[1,%[1]d,%[1]d],"args":[0],"attr":[1,%[1]d,%[1]d]}`
	for want, text := range map[string]string{
		"16 MiB":              strings.Repeat(" ", maxBytes+1),
		"256 KiB":             policyText(`{"signals":[`+strings.Repeat("{},", 1e5)+`{}]}`, ""),
		"at most 1000":        policyText(`{"signals":[`+strings.Repeat("{},", 2e4)+`{}]}`, ""),
		"used twice":          policyText(`{"signals":[`+strings.Repeat(`{"name":"x","rate_of":"y"},`, 499)+`{}]}`, ""),
		"20000 instructions":  policyText(specText, strings.Repeat(",{}", 1e5)),
		"256 arguments":       policyText(specText, `,{"op":"concat","shape":[1,1,257],"attr":[2],"args":[0`+strings.Repeat(",0", 256)+`]}`),
		"numbers allowed":     policyText(specText, fmt.Sprintf(wide, 20_000)),
		"reads and writes":    policyText(specText, fmt.Sprintf(wide, 1000)+strings.Repeat(`,{"op":"sum","shape":[1,1000,1],"args":[1],"attr":[2]}`, 100)),
		"2 numbers for a 1×1": policyText(specText, `,{"op":"constant","shape":[1,1,1],"data":[1,2]}`),
		`field "uper"`:        policyText(strings.Replace(specText, "upper", "uper", 1), ""),
		"has format 2":        `{"format":2,"new":1}`,
		"refers to":           policyText(specText, `,{"op":"sin","shape":[1,1,1],"args":[1]}`),
	} {
		path := filepath.Join(t.TempDir(), "policy.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(path)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 200<<20 {
			t.Errorf("want %q; got %.300v, with %d bytes allocated", want, err, used)
		}
	}
}

func TestAnEditedLimitIsKept(t *testing.T) {
	s, err := parse([]byte(policyText(specText, "")))
	if err != nil {
		t.Fatal(err)
	}
	c, _ := s.Controller()
	if action, err := c.Act([]float64{7}); err != nil || action[0] != 1 {
		t.Errorf("got %v, %v", action, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(policyText(specText, `,{"op":"constant","shape":[1,1,2],"data":[1,2]},{"op":"matmul","shape":[1,1,2],"args":[0,1],"attr":[0,0]},`+
		`{"op":"take","shape":[1,1,1],"args":[2],"attr":[2,1]}`))
	f.Fuzz(func(_ *testing.T, text string) {
		if s, err := parse([]byte(text)); err == nil {
			c, _ := s.Controller()
			_, _ = c.Act(make([]float64, len(s.Spec.Signals)))
		}
	})
}

func TestAPolicySavedByNotepadIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.json")
	if err := os.WriteFile(path, []byte("\ufeff"+policyText(specText, "")+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err != nil {
		t.Error(err)
	}
}
