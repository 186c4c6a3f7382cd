package export

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/internal/testpython"
	"github.com/gopilco/pilco/policy"
)

// exported is a policy running in another process. It returns the action, and whether it saw a fault.
type exported func(reading []float64) (action []float64, fault bool)

func start(t *testing.T, name string, args ...string) exported {
	t.Helper()
	command := exec.Command(name, args...)
	in, out := must(command.StdinPipe()), bufio.NewReader(must(command.StdoutPipe()))
	command.Stderr = t.Output()
	must(0, command.Start())
	t.Cleanup(func() { _ = cmp.Or(in.Close(), command.Wait()) })
	return func(reading []float64) (action []float64, fault bool) {
		_, _ = fmt.Fprintln(in, strings.Trim(fmt.Sprint(reading), "[]")) // a failure shows in the reply
		line, err := out.ReadString('\n')
		if err != nil {
			t.Fatalf("%s gave no action: %v", name, err)
		}
		for _, field := range strings.Fields(line)[1:] {
			action = append(action, must(strconv.ParseFloat(field, 64)))
		}
		return action, line[0] == '1'
	}
}

// compile builds the driver around a header, and returns its path.
func compile(t *testing.T, header []byte) string {
	t.Helper()
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip("gcc is not on PATH")
	}
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "policy.h"), header, 0o600))
	program := filepath.Join(dir, "drive.exe")
	gcc := exec.Command("gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-O2", "-I", dir, "-o", program, "testdata/drive.c", "-lm")
	if said, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	return program
}

func startONNX(t *testing.T, s *policy.Stored) exported {
	t.Helper()
	path := filepath.Join(t.TempDir(), "policy.onnx")
	must(0, os.WriteFile(path, must(ONNX(s)), 0o600))
	return start(t, python.OrSkip(t), "testdata/drive.py", path)
}

var python = testpython.With("onnxruntime")

// checkAgreement drives an exported policy and the Go one through the same readings, some of them faulty.
func checkAgreement(t *testing.T, s *policy.Stored, act exported) {
	t.Helper()
	c, random := must(s.Controller()), rand.New(rand.NewPCG(3, 4))
	_, _, idle := limits(s.Spec)
	odd := map[int][]float64{3: {1, math.NaN(), 2}, 6: {1, 2, math.Inf(-1)}, 7: {0, 0, 0}, 8: {0, 1, -1}, 9: {-1, 0, 1e-200}, 10: {50, -40, 30}}
	for step := range 100 {
		reading := odd[step]
		if reading == nil {
			reading = []float64{3 * random.NormFloat64(), 3 * random.NormFloat64(), 3 * random.NormFloat64()}
		}
		want, err := c.Act(reading)
		if err != nil {
			want = idle
		}
		got, fault := act(reading)
		if fault != (err != nil) || len(got) != len(want) {
			t.Fatalf("step %d at %v: the fault is %v in the export and %v in Go, with %d actions", step, reading, fault, err, len(got))
		}
		for i := range want {
			if !(math.Abs(got[i]-want[i]) <= 1e-12*max(1, math.Abs(want[i]))) {
				t.Fatalf("step %d at %v: action %d is %v, and %v in Go", step, reading, i, got[i], want[i])
			}
		}
	}
}

func TestCAgreesWithGo(t *testing.T) {
	for name, s := range policies() {
		t.Run(name, func(t *testing.T) { checkAgreement(t, s, start(t, compile(t, must(C(s, ""))))) })
	}
}

func TestONNXAgreesWithGo(t *testing.T) {
	python.OrSkip(t)
	for name, s := range policies() {
		t.Run(name, func(t *testing.T) { checkAgreement(t, s, startONNX(t, s)) })
	}
}

func TestTheHeaderBalancesTheCartPole(t *testing.T) {
	program := compile(t, must(C(must(policy.Read("testdata/cartpole.json")), "")))
	env := must(must(envs.FindPlant("cartpole")).New(nil)).(envs.Simulator)
	x, theta := slices.Index(env.Spec().SignalNames(), "x"), slices.Index(env.Spec().SignalNames(), "theta")
	for seed := range uint64(10) {
		act, reading := start(t, program), must(env.Reset(t.Context(), seed))
		for step := range 100 {
			action, _ := act(reading)
			reading = must(env.Step(t.Context(), action)).Reading
			truth := env.TrueReading()
			sin, cos := math.Sincos(truth[theta])
			if miss := math.Hypot(truth[x]+0.5*sin, 0.5*cos+0.5); step >= 30 && !(miss < 0.1) {
				t.Fatalf("seed %d: at step %d the tip is %.3f m from the top", seed, step, miss)
			}
		}
	}
}

func TestTheSelfTestFindsAWrongBuild(t *testing.T) {
	header := bytes.ReplaceAll(must(C(untrained(policy.NewRBF(7), 0, 0), "")), []byte("exp("), []byte("expf("))
	if said, err := exec.Command(compile(t, header)).CombinedOutput(); err == nil || !bytes.Contains(said, []byte("self-test failed")) {
		t.Errorf("got %q, %v", said, err)
	}
}

func TestEveryOperationIsPrintedAndTestedOrRefused(t *testing.T) {
	tested := everyOperation().Step
	for _, op := range autodiff.BasicOperations() {
		printed := !slices.Contains(refused, op)
		used := slices.ContainsFunc(tested, func(in autodiff.Instruction) bool { return in.Op == op })
		if (cPrinters[op] != nil) != printed || (onnxPrinters[op] != nil) != printed || used != printed {
			t.Errorf("%s must be in both tables of printers and in everyOperation, or else in refused", op)
		}
	}
	s := plain(func(x autodiff.Expr) autodiff.Expr {
		return x.Exp().Diagonal().Cholesky().Diag().Slice(autodiff.Cols, 0, 2)
	})
	_, errC := C(s, "")
	_, errONNX := ONNX(s)
	for _, err := range []error{errC, errONNX} {
		if err == nil || !strings.Contains(err.Error(), `operation "cholesky"`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnyNameGivesAnIdentifier(t *testing.T) {
	for name, want := range map[string]string{"3 axis/arm": "policy_3_axis_arm", "*/": "policy", "__My Rig": "my_rig"} {
		if !bytes.Contains(must(C(untrained(policy.NewLinear, 0, 0), name)), []byte(" int "+want+"_act(")) {
			t.Errorf("the header for %q has no %s_act", name, want)
		}
	}
}

// FuzzEditedPolicy changes three numbers or operations in a policy. It must then be refused, or run and export.
func FuzzEditedPolicy(f *testing.F) {
	text, operations := must(json.Marshal(everyOperation().Step)), append(autodiff.BasicOperations(), "input", "constant")
	f.Add(uint16(5), uint8(1), 2, uint16(9), uint8(0), 7, uint16(30), uint8(5), -1)
	f.Fuzz(func(_ *testing.T, at1 uint16, part1 uint8, n1 int, at2 uint16, part2 uint8, n2 int, at3 uint16, part3 uint8, n3 int) {
		var step autodiff.Listing
		must(0, json.Unmarshal(text, &step))
		edit := func(at uint16, part uint8, n int) {
			in := &step[int(at)%len(step)]
			list := [][]int{nil, in.Shape[:], in.Args, in.Attr}[part%4]
			switch {
			case part%4 == 0:
				in.Op = operations[uint(n)%uint(len(operations))]
			case len(list) > 0:
				list[int(part/4)%len(list)] = n
			default:
				in.Attr = append(in.Attr, n)
			}
		}
		edit(at1, part1, n1)
		edit(at2, part2, n2)
		edit(at3, part3, n3)
		// The first edit becomes the end, so that its result is used, and no later shape need agree with it.
		step = step[:int(at1)%len(step)+1]
		step = append(step,
			autodiff.Instruction{Op: "reshape", Args: []int{len(step) - 1}, Shape: [3]int{1, 1, value{shape: step[len(step)-1].Shape}.size()}},
			autodiff.Instruction{Op: "take", Args: []int{len(step)}, Attr: []int{2, 0, 0}, Shape: [3]int{1, 1, 2}})
		step[len(step)-2].Attr = step[len(step)-2].Shape[:]
		s := &policy.Stored{Format: policy.Format, Spec: awkward, Step: step}
		_, _ = C(s, "")
		_, _ = ONNX(s)
	})
}
