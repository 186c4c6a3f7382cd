package logs

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/learn"
)

var rod = envs.Spec{
	Signals:  []envs.Signal{{Name: "theta", Unit: "rad", Angle: true}, {Name: "theta_dot"}},
	Actions:  []envs.Action{{Name: "u", Lower: -5, Upper: 5}},
	TimeStep: 0.1,
}

const (
	top   = "time,theta,theta_dot,u\n"
	clean = top + "0,3.13,1.5,-2\n0.1,-3.13,1250.25,0.5\n0.2,-3,0.001,1\n"
)

// brief shows episodes, with a tilde before one that begins midway.
func brief(episodes ...*learn.Episode) string {
	var parts []string
	for _, e := range episodes {
		if e != nil {
			parts = append(parts, map[bool]string{true: "~"}[e.Midway]+fmt.Sprint(e.Readings, e.Actions))
		}
	}
	return strings.Join(parts, " | ")
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edited(",", "\t", "\n", "\r\n"))
	stamped := func(format string) string {
		return edited("\n0,", fmt.Sprintf(format, 0), "\n0.1,", fmt.Sprintf(format, 1), "\n0.2,", fmt.Sprintf(format, 2))
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"a run's crash":   edited("u\n", "u,end\n") + "0.3,9,5000,,terminated\n",
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            edited("\n", "\r\n"),
		"CR":              edited("\n", "\r"),
		"decimal commas":  edited(",", ";", ".", ","),
		"quoted commas":   top + `0,"3,13","1,5",-2` + "\n" + `"0,1","-3,13","1.250,25","0,5"` + "\n" + `"0,2",-3,"0,001",1`,
		"tabs":            edited(",", "\t"),
		"spaces":          "# " + edited(",", "  "),
		"padding":         edited(",", " , "),
		"title":           "Rig 4, the 12\" rod\ntheta,was zeroed\n\nsep=,\n" + clean,
		"empty rows":      edited("\n", "\n\n,,,\n \n"),
		"trailing commas": edited("\n", ",,\n"),
		"names":           edited(top, `"Time (s)","THETA [rad]", Theta Dot,'u`+"\n"),
		"other columns":   edited(top, "time,theta,theta_dot,u,remark\n", "0.5\n", "0.5,\"it \"\"shook\"\",\ntwice\"\n"),
		"thousands":       edited(",", ";", "1250.25", "1\u00a0250,25", ".", ","),
		"exponents":       edited("0.001", "1E-03", "-3,", "−3,"),
		"no last action":  edited(",1\n", ",\n"),
		"interrupted":     edited(top, "time,theta,theta_dot,u,end\n", ",1\n", ",", "\n", ",\n"),
		"milliseconds":    edited("time", "time_ms", "\n0.1", "\n100", "\n0.2", "\n200"),
		"Unix time":       stamped("\n1700000000.%d,"),
		"ISO timestamps":  stamped("\n2024-05-31T14:30:00.%d+02:00,"),
		"local times":     stamped("\n31/05/2024 14:30:00.%d,"),
		"uneven steps":    edited("\n0.1,", "\n0.104,"),
	} {
		l, err := Parse("a.csv", []byte(text), rod, 1)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := brief(l.Episodes...); got != "[[3.13 1.5] [-3.13 1250.25] [-3 0.001]] [[-2] [0.5]]" || l.Notes != nil {
			t.Errorf("%s: got %s, with notes %q", name, got, l.Notes)
		}
	}
}

func TestSplitsAndNotes(t *testing.T) {
	const two, apart = top + "0,1,1,1\n.1,2,2,2\n", "[[1 1] [2 2]] [[1]] | ~[[4 4] [5 5]] [[4]]"
	const twice = "[[1 1] [2 2]] [[1]] | [[4 4] [5 5]] [[4]]"
	for _, c := range []struct {
		text       string
		repeat     int
		want, note string
	}{
		{two + ".2,3,3,3\n.7,4,4,4\n.8,5,5,5\n", 1, "[[1 1] [2 2] [3 3]] [[1] [2]] | ~[[4 4] [5 5]] [[4]]", "a.csv:5: 0.5 s have passed"},
		{two + ".2,3,,3\n.3,4,4,4\n.4,5,5,5\n", 1, apart, `a.csv:4: column "theta_dot" has no value`},
		{two + ".2,NaN,3,3\n.3,4,4,4\n.4,5,5,5\n", 1, apart, `a.csv:4: column "theta" has no value`},
		{two + ",3,3,3\n.3,4,4,4\n.4,5,5,5\n", 1, apart, `a.csv:4: column "time" has no value`},
		{two + ".2,3,3\n.3,4,4,4\n.4,5,5,5\n", 1, apart, "a.csv:4: the row has 3 cells"},
		{top + "0,1,1,1\n.1,2,2,\n.2,4,4,4\n.3,5,5,5\n", 1, apart, `a.csv:3: column "u" has no value`},
		{two + ".2,3,3", 1, "[[1 1] [2 2]] [[1]]", "a.csv:4: the row has 3 cells"},
		{two + "0,4,4,4\n.1,5,5,5\n", 1, twice, "a.csv:4: the time starts again"},
		{two + top + "7,4,4,4\n7.1,5,5,5\n", 1, twice, ""},
		{top + "0,0,,0\n.1,1,1,1\n.2,2,2,2\n", 1, "[[1 1] [2 2]] [[1]]", "a.csv:2: column"},
		{top + "s,rad,rad/s,N m\n0,1,1,1\n.1,2,2,2\n", 1, "[[1 1] [2 2]] [[1]]", `a.csv:2: the line "s,rad`},
		{"u,theta_dot,theta\n9,1,1\n9,2,2\n", 1, "[[1 1] [2 2]] [[9]]", `a.csv:2: "u" is 9, outside its limits [-5, 5]; it is taken as applied (and 1 more`},
		{"u,theta_dot,theta\n1,1,1\n1,2,2\n", 1, "[[1 1] [2 2]] [[1]]", `a.csv:1: no column is named "time"`},
		{top + "0,0,1,1\n.1,3,1,1\n.2,6,1,1\n.3,9,1,1\n", 1, "[[0 1] [3 1] [6 1] [9 1]] [[1] [1] [1]]", "not degrees"},
		{top + "0,1,1,1\n.1,2,2,1\n.2,3,3,3\n.3,4,4,3\n", 2, "[[1 1] [3 3]] [[1]]", ""},
		{top + "0,1,1,1\n.2,2,2,2\n", 2, "[[1 1] [2 2]] [[1]]", ""},
		{two + ".2,3,3,3\n", 2, "[[1 1] [3 3]] [[1.5]]", "a.csv:3: the action changes within a step"},
		{top + "0,0,0,0\n.3,1,1,1\n.4,2,2,2\n.5,3,3,2\n.6,4,4,4\n", 2, "~[[2 2] [4 4]] [[2]]", "split here"},
	} {
		l, err := Parse("a.csv", []byte(c.text), rod, c.repeat)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := brief(l.Episodes...); got != c.want || !strings.Contains(strings.Join(l.Notes, "\n"), c.note) || c.note == "" && l.Notes != nil {
			t.Errorf("%q: got %s, with notes %q", c.text, got, l.Notes)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{"", "a.csv: none of the first 200 lines is a header"},
		{top, "a.csv: there is no whole step"},
		{top + "0,1,,1\n.1,2,,2\n", `a.csv:2: column "theta_dot" has no value`},
		{"title\n" + edited("theta_dot", "thetadot"), `a.csv:2: the header lacks the column "theta_dot"`},
		{edited("theta,", "theta (deg),"), `a.csv:1: the header lacks the column "theta"`},
		{edited("time", "u"), `a.csv:1: columns 1 and 4 could both be "u"`},
		{edited("1.5", "1.5 V"), `a.csv:2: "1.5 V" in column "theta_dot" is not a number`},
		{edited("\n0.1", "\nnoon"), `a.csv:3: "noon" in column "time" is not a time`},
		{edited(".", ","), "a.csv:2: the row has 6 cells, and the header 4"},
		{edited("1250.25", `"1,250"`), `a.csv:3: "1,250" and "3.13" in line 2 have different decimal marks`},
		{"theta;theta_dot;u\n1;1,250;1\n1;2,500;1\n", `a.csv:2: the mark in "1,250" may be`},
		{edited("\n0.1", "\n100", "\n0.2", "\n200"), "a.csv:3: rows are usually 100 s apart, as here, but the declared time step is 0.1 s"},
		{edited("\n0.2", "\n0.1"), "a.csv:4: the time is no later than in line 3"},
		{top + ".3,1,1,1\n.2,1,1,1\n.1,1,1,1\n", "a.csv:3: the time is no later"},
		{edited("1.5", `"1.5`), "a.csv:2: extraneous or missing"},
		{clean + strings.Repeat("1", maxLineBytes+1), "a.csv:5: the line is longer"},
		{clean + strings.Repeat("\n", maxRows), "lines allowed"},
	} {
		if _, err := Parse("a.csv", []byte(c[0]), rod, 1); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.100q: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	spec := envs.Spec{Signals: []envs.Signal{{Name: "T"}, {Name: "v"}}, Actions: []envs.Action{{Name: "V", Upper: 9}}, TimeStep: 1}
	l, err := Parse("a.csv", []byte("t,V,v,T\n0,1,2,3\n1,4,5,6\n"), spec, 0)
	if err != nil || brief(l.Episodes...) != "[[3 2] [6 5]] [[1]]" || l.Notes != nil {
		t.Errorf("got %+v, %v", l, err)
	}
}

func TestSeenKeepsOnlyWhatIsNew(t *testing.T) {
	var seen Seen
	for _, c := range []struct {
		readings []float64
		want     string
	}{
		{[]float64{0, 1, 2}, "[[0] [1] [2]] [[7] [7]]"},
		{[]float64{math.Copysign(0, -1), 1, 2}, ""},
		{[]float64{0, 1, 5}, "[[0] [1] [5]] [[7] [7]]"},
		{[]float64{0, 1, 2, 3}, "~[[2] [3]] [[7]]"},
		{[]float64{0, 1}, ""},
	} {
		e := &learn.Episode{}
		for _, x := range c.readings {
			e.Readings, e.Actions = append(e.Readings, []float64{x}), append(e.Actions, []float64{7})
		}
		if e.Actions = e.Actions[1:]; brief(seen.Add(e)) != c.want {
			t.Errorf("%v: want %q", c.readings, c.want)
		}
	}
}

func TestAMarkOfOverloadIsAGap(t *testing.T) {
	parsed := func(cell string) *Log {
		l, err := Parse("a.csv", fmt.Appendf(nil, "%s0,1,1,1\n0.1,2,1,1\n0.2,%s,1,1\n0.3,4,1,1\n0.4,5,1,1\n", top, cell), rod, 1)
		if err != nil {
			t.Fatal(err)
		}
		return l
	}
	want := parsed("")
	for _, mark := range []string{"9.9E+37", "-3.4028235e38", "1.797e308"} {
		if got := parsed(mark); len(got.Episodes) != 2 || !reflect.DeepEqual(got.Episodes, want.Episodes) || !slices.Equal(got.Notes, want.Notes) {
			t.Errorf("%s gives %d episodes, and the notes %q", mark, len(got.Episodes), got.Notes)
		}
	}
}

// long returns a log with an empty cell in every thousandth row.
func long(rows int) []byte {
	text := []byte(top)
	for i := range rows {
		text = fmt.Appendf(text, "%.1f,%.6f,%s,0.5\n", float64(i)/10, math.Sin(float64(i)/9), map[bool]string{true: "1.25"}[i%1000 != 999])
	}
	return text
}

func TestALongLogTakesMemoryInProportion(t *testing.T) {
	const rows = 250_000
	text := long(rows)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	l, err := Parse("a.csv", text, rod, 1)
	runtime.ReadMemStats(&after)
	if err != nil {
		t.Fatal(err)
	}
	if perRow := (after.TotalAlloc - before.TotalAlloc) / rows; len(l.Episodes) != 250 || len(l.Notes) != 1 || perRow > 1500 {
		t.Errorf("got %d episodes and the notes %q, with %d bytes allocated for each row", len(l.Episodes), l.Notes, perRow)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, rows := range []int{25_000, 250_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			text := long(rows)
			for b.Loop() {
				if _, err := Parse("a.csv", text, rod, 1); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(clean, uint8(1))
	f.Add("Title\n"+edited(",", ";", ".", ",")+"0,9;1;;1\n1,0;1;1;1\n1,1;1;1;1\n1,2;1;1;2\n", uint8(2))
	f.Add(top+"12:00:00.1,1,1,1\n12:00:00.2,1,1,1\n"+clean, uint8(1))
	f.Fuzz(func(t *testing.T, text string, repeat uint8) {
		l, err := Parse("a.csv", []byte(text), rod, int(repeat%4))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "a.csv:") {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		for _, e := range l.Episodes {
			if shown := brief(e); len(e.Actions) == 0 || len(e.Readings) != len(e.Actions)+1 || strings.ContainsAny(shown, "NI") {
				t.Fatalf("an episode is misshapen or not finite: %s", shown)
			}
		}
	})
}
