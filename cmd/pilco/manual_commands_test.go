package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// shell returns a command of the manual, to be run in a folder. Unless PATH has a python, it gets the tests' own.
func shell(t *testing.T, dir, line string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), need(t, "sh"), "-c", line)
	command.Dir, command.Env = dir, os.Environ()
	if interpreter, err := plainPython(); err == nil {
		command.Env = append(command.Env, "PATH="+os.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Dir(interpreter))
	}
	return command
}

const cutShort = " --set trials=1 --set random_trials=1 --set episodes=1 --set 'search={evaluations: 1, starts: 1}'"

var (
	// wrapper is what may stand before a command.
	wrapper = regexp.MustCompile(`^(\w+=\S+ +|\.ci/with-slurm +)+`)
	// examples fills in the placeholders of a command that stands for many.
	examples = strings.NewReplacer("go run ./cmd/pilco", "pilco", "EXPERIMENT", "pendulum", "SEEDS", "1-2")
	outFlag  = regexp.MustCompile(`--out[ =]\S+`)
)

// runCutDown tests a command of the manual as far as can be done quickly, and fails for one that it does not know.
func runCutDown(t *testing.T, dir, place, line string) {
	t.Log(place, line)
	line = examples.Replace(wrapper.ReplaceAllString(line, ""))
	switch words := append(strings.Fields(line), ""); {
	case words[0] == "go":
		checkGoCommand(t, place, line)
	case words[0] == "apt-get" || words[0] == "micromamba": // they would change the machine
	case words[0] != "pilco":
		t.Errorf("%s: no test covers the command %q; teach it to runCutDown", place, line)
	case words[1] == "run" || words[1] == "fit":
		expect(t, shell(t, dir, line+cutShort), 0)
	case words[1] == "sweep":
		// A sweep checks its options and every point of its grid before it looks at its folder, which here is refused.
		must(t, os.MkdirAll(filepath.Join(dir, "occupied", "by"), 0o777))
		expect(t, shell(t, dir, outFlag.ReplaceAllString(line, "--out occupied")), 2, `holds "by"`)
	default:
		expect(t, shell(t, dir, line), 0)
	}
}

var testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark|Example|Fuzz)\w*)\(`)

// checkGoCommand checks that the packages in a go command exist, and that they have the tests that it asks for.
func checkGoCommand(t *testing.T, place, line string) {
	words := strings.Fields(strings.ReplaceAll(line, "'", ""))
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "./") })
	if at < 0 {
		t.Errorf("%s: %q names no package of the module, so no test covers it", place, line)
		return
	}
	dir, all := strings.CutSuffix(words[at], "...")
	if sources, _ := filepath.Glob(filepath.Join(root, dir, "*.go")); len(sources) == 0 && (!all || !exists(root, dir)) {
		t.Errorf("%s: there is no package %s", place, words[at])
	}
	var functions []string
	tests, _ := filepath.Glob(filepath.Join(root, dir, "*_test.go"))
	for _, file := range tests {
		for _, match := range testFunction.FindAllStringSubmatch(content(t, file), -1) {
			functions = append(functions, match[1])
		}
	}
	for i, pattern := range words[1:] {
		if pattern, _, _ = strings.Cut(pattern, "/"); all || !slices.Contains([]string{"-run", "-bench", "-fuzz"}, words[i]) || pattern == "-" || pattern == "^$" {
			continue
		}
		if !slices.ContainsFunc(functions, regexp.MustCompile(pattern).MatchString) {
			t.Errorf("%s: nothing in %s matches %s %s", place, dir, words[i], pattern)
		}
	}
}

func TestManualGoCommandsInProse(t *testing.T) {
	for _, p := range manual(t) {
		for _, match := range regexp.MustCompile("`(?:\\w+=\\S+ )*(go (?:run|test|doc|install|generate) [^`]*\\./[^`]*)`").FindAllStringSubmatch(p.prose, -1) {
			if !strings.Contains(match[1], "NAME") {
				checkGoCommand(t, p.path, strings.ReplaceAll(match[1], `\|`, "|"))
			}
		}
	}
}
