package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/envs/process"
	"github.com/gopilco/pilco/experiments/logs"
)

// TestMain lets the test binary stand in for a plant in another process.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "plant" {
		if err := servePlant(os.Args[2]); !errors.Is(err, io.EOF) {
			fmt.Fprintln(os.Stderr, err)
		}
		return
	}
	m.Run()
}

// wideSpec declares a plant with the given number of signals and one action.
func wideSpec(signals int) envs.Spec {
	spec := envs.Spec{Actions: []envs.Action{{Name: "u", Lower: -1, Upper: 1}}, TimeStep: 0.1}
	for i := range signals {
		spec.Signals = append(spec.Signals, envs.Signal{Name: fmt.Sprint("x", i)})
	}
	return spec
}

// servePlant answers the protocol for a plant that stands still.
func servePlant(declaration string) error {
	var spec envs.Spec
	if err := json.Unmarshal([]byte(declaration), &spec); err != nil {
		return err
	}
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for reading := slices.Repeat([]float64{math.Pi}, len(spec.Signals)); ; {
		var request struct {
			ID int
			Op string
		}
		if err := requests.Decode(&request); err != nil {
			return err
		}
		reply := map[string]any{"reply_to": request.ID, "reading": reading}
		if request.Op == "hello" {
			reply = map[string]any{"reply_to": request.ID, "version": 1, "spec": spec}
		}
		if err := replies.Encode(reply); err != nil {
			return err
		}
	}
}

// BenchmarkWideProtocol times one step of a plant in another process, there and back.
func BenchmarkWideProtocol(b *testing.B) {
	for _, signals := range []int{4, 40} {
		b.Run(fmt.Sprint("signals", signals), func(b *testing.B) {
			command := []string{must(os.Executable())(b), "plant", string(must(json.Marshal(wideSpec(signals)))(b))}
			env := must(process.Start(b.Context(), command, process.Settings{}))(b)
			must(env.Reset(b.Context(), 1))(b)
			measure(b, func() { must(env.Step(b.Context(), []float64{0.5}))(b) })
		})
	}
}

// BenchmarkWideCSV times reading a log.
func BenchmarkWideCSV(b *testing.B) {
	for _, c := range []struct{ rows, signals int }{{7, 4}, {25_000, 4}, {250_000, 4}, {25_000, 20}} {
		b.Run(fmt.Sprintf("rows%d-signals%d", c.rows, c.signals), func(b *testing.B) {
			spec, text := wideSpec(c.signals), []byte("time,u")
			for _, name := range spec.SignalNames() {
				text = append(text, ","+name...)
			}
			for i := range c.rows {
				text = fmt.Appendf(text, "\n%.1f", float64(i)*spec.TimeStep)
				for j := range c.signals + 1 {
					text = fmt.Appendf(text, ",%.6f", math.Sin(float64(i+j)/10))
				}
			}
			measure(b, func() { must(logs.Parse("log.csv", text, spec, 1))(b) })
		})
	}
}

// BenchmarkWideCommand times the binary from start to exit. The runs are of the pendulum, with a short search.
func BenchmarkWideCommand(b *testing.B) {
	dir := b.TempDir()
	binary := filepath.Join(dir, "pilco.exe")
	execute := func(b *testing.B, args ...string) {
		if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", args, err, output)
		}
	}
	execute(b, "go", "build", "-o", binary, "../../cmd/pilco")
	timeCommand := func(name string, args ...string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				execute(b, append([]string{binary}, args...)...)
			}
		})
	}
	timeCommand("list", "list")
	timeCommand("show", "show", "cartpole")
	timeCommand("check", "check", "cartpole")
	for _, trials := range []string{"2", "20"} {
		folder := filepath.Join(dir, trials)
		execute(b, binary, "run", "pendulum", "--out", folder, "--set", "trials="+trials, "--set", "stop=never", "--set", "search.evaluations=4")
		timeCommand("report-trials"+trials, "report", folder)
		timeCommand("eval-trials"+trials, "eval", folder)
		timeCommand("export-trials"+trials, "export", folder, "--format", "c")
	}
}
