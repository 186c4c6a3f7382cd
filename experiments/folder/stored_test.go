package folder_test

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/cli"
	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/report"
	"github.com/gopilco/pilco/policy"
)

// format1 holds a run of format 1: a log and two trials. It stands for users' folders, so it is never made again.
var format1 = os.DirFS("testdata/format1")

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func copyOfFormat1(t testing.TB) string {
	dir := t.TempDir()
	sure(0, os.CopyFS(dir, format1))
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
	dir := copyOfFormat1(t)
	stored := sure(policy.Load(filepath.Join(dir, "policy.json")))
	// These actions are from onnxruntime, on the export of the version that made the run.
	wantActions(t, stored, [][]float64{{0, 0}, {0.5, 0.2}, {-0.3, 0.4}}, [][]float64{{-0.10250250243520652}, {-0.03527899132354763}, {2.433682731947945e-05}})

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
	for _, name := range sure(fs.Glob(format1, "*/*")) {
		if !slices.Equal(sure(fs.ReadFile(format1, name)), sure(os.ReadFile(filepath.Join(dir, name)))) {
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
	dir := copyOfFormat1(f)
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
