// Command compare times pilco and its Python baselines side by side, and prints the tables of docs/performance.md.
// Run it from the root of the module, on a machine that is otherwise idle:
//
//	go run ./internal/bench/compare -python ENV/bin/python
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gopilco/pilco/internal/vec"
	"golang.org/x/tools/benchmark/parse"
)

var (
	python = flag.String("python", "python", "a Python that has JAX and SciPy")
	only   = flag.String("cases", "", "a regular expression that chooses among the cases")
	seeds  = flag.Int("seeds", 15, "how many seeds to learn the cart-pole with; 0 leaves it out")
)

// cases pairs each Go benchmark with its baseline's command line.
var cases = [][2]string{
	{"Gradient/n40", "jax_pilco.py gradient --n 40"},
	{"Gradient/n120", "jax_pilco.py gradient --n 120"},
	{"Gradient/n280", "jax_pilco.py gradient --n 280"},
	{"Gradient/states6", "jax_pilco.py gradient --n 300 --state-dim 6 --horizon 60 --basis 100"},
	{"Gradient/states12", "jax_pilco.py gradient --n 300 --state-dim 12"},
	{"Gradient/particles", "jax_pilco.py gradient --n 280 --method particles --particles 400"},
	{"Gradient/samples", "jax_pilco.py gradient --n 280 --method particles --particles 400"},
	{"Likelihood/n280", "jax_pilco.py fit --n 280"},
	{"Likelihood/n1000", "jax_pilco.py fit --n 1000"},
	{"Predict/n280", "jax_pilco.py predict --n 280 --points 1000"},
	{"Predict/n1000", "jax_pilco.py predict --n 1000 --points 1000"},
	{"Update/basis50", "recursive_gp.py --basis 50"},
	{"Update/basis200", "recursive_gp.py --basis 200"},
	{"Update/basis1000", "recursive_gp.py --basis 1000"},
}

func main() {
	flag.Parse()
	scratch := must(os.MkdirTemp("", "pilco-compare"))
	defer func() { _ = os.RemoveAll(scratch) }()
	fmt.Printf("Vector kernels: %s\n\n", vec.Path())
	compareCases(scratch)
	if *seeds > 0 {
		compareLearning(scratch)
	}
}

func compareCases(scratch string) {
	const rounds = 5
	benchmarks, chosen := filepath.Join(scratch, "bench.exe"), must(regexp.Compile(*only))
	run("go", "test", "-c", "-o", benchmarks, "./internal/bench")
	fmt.Println("| Case | pilco | Baseline | Ratio |\n|---|---|---|---|")
	for _, c := range cases {
		if !chosen.MatchString(c[0]) {
			continue
		}
		pattern := "^Benchmark" + strings.ReplaceAll(c[0], "/", "$/^") + "$"
		// The programs take turns, so that a slow spell of the machine does not fall on one alone.
		var ourTimes, theirTimes []float64
		for range rounds {
			for _, runs := range must(parse.ParseSet(bytes.NewReader(run(benchmarks, "-test.run=^$", "-test.bench="+pattern, "-test.benchtime=1s")))) {
				ourTimes = append(ourTimes, runs[0].NsPerOp/1e9)
			}
			theirTimes = append(theirTimes, baseline(c[1]).Median)
		}
		ours, theirs := median(ourTimes), median(theirTimes)
		fmt.Printf("| `%s` | %s | %s | %.2f× |\n", c[0], duration(ours), duration(theirs), theirs/ours)
	}
}

// compareLearning gives both programs the same number of trials. A run that is not solved counts as endless.
func compareLearning(scratch string) {
	const trials = "10"
	pilco := filepath.Join(scratch, "pilco.exe")
	run("go", "build", "-o", pilco, "./cmd/pilco")
	fmt.Println("\n| Seed | cartpole: trials | seconds | cartpole-classic: trials | seconds | Baseline: trials | seconds |\n|---|---|---|---|---|---|---|")
	var times [3][]float64
	for k := range *seeds {
		seed := strconv.Itoa(k + 1)
		fmt.Printf("| %s |", seed)
		note := func(column, trial int, seconds, successRate float64) {
			times[column] = append(times[column], toSolve(seconds, successRate))
			fmt.Printf(" %d | %.1f |", trial, times[column][k])
		}
		for column, experiment := range []string{"cartpole", "cartpole-classic"} {
			folder := filepath.Join(scratch, experiment+seed)
			run(pilco, "run", experiment, "--seed", seed, "--set", "trials="+trials, "--out", folder)
			last := lastLine(must(os.ReadFile(filepath.Join(folder, "trials.jsonl"))))
			note(column, last.Trial, last.Elapsed, last.SuccessRate)
		}
		last := baseline("jax_pilco.py learn --trials " + trials + " --seed " + seed)
		note(2, last.Trial, last.ElapsedWall, last.Success)
		fmt.Println()
	}
	ours, classic, theirs := median(times[0]), median(times[1]), median(times[2])
	fmt.Printf("\nMedian time to solve: %.2f s (%.1f×) and %.1f s (%.1f×), against %.1f s\n", ours, theirs/ours, classic, theirs/classic, theirs)
}

func toSolve(seconds, successRate float64) float64 {
	if successRate < 0.9 {
		return math.Inf(1)
	}
	return seconds
}

// line holds the fields that are read from the JSON lines of either program.
type line struct {
	Trial       int     `json:"trial"`
	Median      float64 `json:"median_wall_s"`
	ElapsedWall float64 `json:"elapsed_wall_s"`
	Success     float64 `json:"success"`
	Elapsed     float64 `json:"elapsed_s"`
	SuccessRate float64 `json:"success_rate"`
}

func baseline(command string) line {
	return lastLine(run(*python, strings.Fields("internal/bench/baseline/"+command)...))
}

func lastLine(text []byte) (l line) {
	text = bytes.TrimSpace(text)
	err := json.Unmarshal(text[bytes.LastIndexByte(text, '\n')+1:], &l)
	return must(l, err)
}

func run(program string, args ...string) []byte {
	var problems bytes.Buffer
	command := exec.Command(program, args...)
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		log.Fatalf("%s: %v\n%s%s", command, err, output, &problems)
	}
	return output
}

func duration(seconds float64) string {
	switch {
	case seconds < 0.9995e-3:
		return fmt.Sprintf("%.3g µs", 1e6*seconds)
	case seconds < 0.9995:
		return fmt.Sprintf("%.3g ms", 1e3*seconds)
	}
	return fmt.Sprintf("%.3g s", seconds)
}

func median(xs []float64) float64 {
	xs = slices.Sorted(slices.Values(xs))
	return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
