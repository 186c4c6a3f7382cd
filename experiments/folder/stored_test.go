package folder_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/cli"
	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/report"
	"github.com/gopilco/pilco/policy"
)

// These runs stand for users' folders, so they are never made again. Each holds a log and two trials.
var (
	format1 = os.DirFS("testdata/format1") // with an RBF policy, from before there were equations of motion
	format2 = os.DirFS("testdata/format2") // with a local policy, on equations of motion
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func copyOf(t testing.TB, run fs.FS) string {
	dir := t.TempDir()
	sure(0, os.CopyFS(dir, run))
	return dir
}

func wantActions(t *testing.T, c *policy.Controller, readings, want [][]float64) {
	t.Helper()
	c.Reset()
	for step := range want {
		if got := sure(c.Act(readings[step])); math.Abs(got[0]-want[step][0]) > 1e-9 {
			t.Errorf("step %d: the stored policy gives %v, want %v", step+1, got, want[step])
		}
	}
}

func TestARunOfFormat1OpensWhole(t *testing.T) {
	opensWhole(t, format1, learn.Trapezoid, [][]float64{{-0.10250250243520652}, {-0.03527899132354763}, {2.433682731947945e-05}})
}

func TestARunOfFormat2OpensWhole(t *testing.T) {
	opensWhole(t, format2, learn.Mechanics, [][]float64{{-2.2305114566974913}, {0.186452286523451}, {-2.5}})
}

// The model is not read back but fitted again, and must predict the last trial as the stored one did.
func TestARunOfFormat1KeepsItsModel(t *testing.T) {
	dir := copyOf(t, format1)
	lines := bytes.SplitAfter(sure(fs.ReadFile(format1, "trials.jsonl")), []byte("\n"))
	sure(0, os.WriteFile(filepath.Join(dir, "trials.jsonl"), slices.Concat(lines[:2]...), 0o666))
	f := sure(folder.Open(dir, experiments.Registry{}))
	want := sure(f.Lesson(3))
	got := sure(sure(folder.Run(t.Context(), dir, f.Experiment, folder.Hooks{})).Lesson(3))
	if got.Model.Equations != nil {
		t.Errorf("the model now has the equations %v", got.Model.Equations)
	}
	same := func(a, b learn.Accuracy) bool {
		return floats.EqualFunc(a.Error, b.Error, func(x, y float64) bool { return math.Abs(x/y-1) <= 1e-3 })
	}
	if len(want.Review.Unseen) == 0 || !slices.EqualFunc(got.Review.Unseen, want.Review.Unseen, same) {
		t.Errorf("its errors are now %v, and were %v", got.Review.Unseen, want.Review.Unseen)
	}
}

// opensWhole uses a stored run with every command. The actions are from onnxruntime, on the export of the version that made it.
func opensWhole(t *testing.T, run fs.FS, structure learn.Structure, actions [][]float64) {
	dir := copyOf(t, run)
	stored := sure(policy.Load(filepath.Join(dir, "policy.json")))
	wantActions(t, stored, [][]float64{{0, 0}, {0.5, 0.2}, {-0.3, 0.4}}, actions)

	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"eval", dir}, "episodes: 5\n"},
		{[]string{"export", dir, "--format=c", "--out=-"}, "POLICY_ACTION_TORQUE"},
		{[]string{"export", dir, "--format=onnx", "--out=-"}, "next_memory"},
		{[]string{"report", dir}, "report.html"},
		{[]string{"run", filepath.Join(dir, "experiment.yaml"), "--out", dir, "--set", "trials=4"}, "after trial 4, with 4 s on the plant"},
	} {
		var stdout, stderr strings.Builder
		if code := cli.Run(t.Context(), experiments.Registry{}, c.args, &stdout, &stderr); code != 0 || !strings.Contains(stdout.String(), c.want) {
			t.Fatalf("%s gave code %d and no %q:\n%s%.500s", c.args[0], code, c.want, &stderr, &stdout)
		}
	}

	// The new trial was driven from the checkpoint, which must still stand for the stored policy.
	trial := sure(sure(folder.Open(dir, experiments.Registry{})).Episode(4))
	wantActions(t, stored, trial.Readings, trial.Actions)
	record := string(sure(os.ReadFile(filepath.Join(dir, "run.json"))))
	if !strings.HasPrefix(record, fmt.Sprintf(`{"format":%d,`, folder.Format)) || !strings.Contains(record, fmt.Sprintf(`"structure":%q`, structure)) {
		t.Errorf("run.json is not of the present format, with the structure %s: %s", structure, record)
	}
	for _, name := range sure(fs.Glob(run, "*/*")) {
		if !slices.Equal(sure(fs.ReadFile(run, name)), sure(os.ReadFile(filepath.Join(dir, name)))) {
			t.Errorf("%s has changed", name)
		}
	}
}

// readWhole reads all of a run, and draws its page.
func readWhole(dir string) error {
	f, err := folder.Open(dir, experiments.Registry{})
	if err != nil {
		return err
	}
	_, policyErr := f.Policy()
	_, episodesErr := f.Episodes()
	return cmp.Or(policyErr, episodesErr, new(report.Writer).Update(f))
}

// FuzzEditedFolder puts a text in the place of some cells or JSON values of one file. The folder must then be
// read whole, or refused.
func FuzzEditedFolder(f *testing.F) {
	names := []string{"run.json", "experiment.yaml", "trials.jsonl", "policy.json", "trials/001-logs.json", "trials/003.csv", "trials/003.json"}
	for file := range names {
		for i, text := range []string{"null", "-1", "1e308", "[]", "0"} {
			f.Add(uint8(file), uint16(3+11*i), uint8(0), text)
		}
	}
	token := regexp.MustCompile(`\[[^][]*\]|"[^"]*"|[-+.\w]+`)
	number := regexp.MustCompile(`-?\d[-+.\de]*`)
	dir := copyOf(f, format1)
	f.Fuzz(func(t *testing.T, file uint8, at uint16, more uint8, text string) {
		name := names[int(file)%len(names)]
		path, whole := filepath.Join(dir, name), sure(fs.ReadFile(format1, name))
		parts := slices.Concat(token.FindAllIndex(whole, -1), number.FindAllIndex(whole, -1))
		first := int(at) % len(parts)
		from, to := parts[first][0], max(parts[first][1], parts[min(first+int(more), len(parts)-1)][1])
		sure(0, os.WriteFile(path, slices.Concat(whole[:from], []byte(text), whole[to:]), 0o666))
		defer func() { sure(0, os.WriteFile(path, whole, 0o666)) }()
		if err := readWhole(dir); err != nil {
			if _, ok := errors.AsType[*experiments.Error](err); !ok {
				t.Errorf("%q in the place of %q in %s is not refused as a fault of the folder: %v", text, whole[from:to], name, err)
			}
		}
	})
}
