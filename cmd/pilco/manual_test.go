package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/internal/testpython"
)

// root is the module's folder. docs/install.md says how the tests treat each kind of block.
const root = "../.."

// page is a page of the manual.
type page struct {
	path   string // from the root
	prose  string // all but the fenced blocks
	blocks []block
}

// block is a fenced block of a page.
type block struct {
	place, language, text string
	file                  string // the name under which the reader is told to save it, if any
}

var (
	fence  = regexp.MustCompile("(?ms)^ *(?:```+|~~~+)(.*?)\n(.*?)^ *(?:```+|~~~+)$")
	saveAs = regexp.MustCompile("Save this as `(.*)`:\\s+$")
)

func readPage(t *testing.T, path string) page {
	text := strings.ReplaceAll(content(t, root, path), "\r", "")
	p := page{path: path, prose: fence.ReplaceAllString(text, "")}
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		b := block{place: fmt.Sprint(path, ":", 1+strings.Count(text[:at[4]], "\n")), language: text[at[2]:at[3]], text: text[at[4]:at[5]]}
		if name := saveAs.FindStringSubmatch(text[:at[0]]); name != nil {
			b.file = name[1]
		}
		p.blocks = append(p.blocks, b)
	}
	return p
}

func manual(t *testing.T) []page {
	names, err := filepath.Glob(root + "/docs/*.md")
	must(t, err)
	pages := []page{readPage(t, "README.md")}
	for _, name := range names {
		pages = append(pages, readPage(t, "docs/"+filepath.Base(name)))
	}
	return pages
}

func TestManualBlocks(t *testing.T) {
	t.Parallel()
	for _, p := range manual(t) {
		if p.path != tutorialPage && p.path != installPage {
			t.Run(p.path, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				prepare(t, p, dir)
				p.follow(t, dir, func(place, command string) { runCutDown(t, dir, place, command) })
			})
		}
	}
}

// prepare makes the files that a page takes its reader to have.
func prepare(t *testing.T, p page, dir string) {
	if given := filepath.Join("testdata/manual", strings.TrimSuffix(filepath.Base(p.path), ".md")); exists(given) {
		must(t, os.CopyFS(dir, os.DirFS(given)))
	}
}

// follow does what a page says, in a folder. It hands each shell command to run.
func (p page) follow(t *testing.T, dir string, run func(place, command string)) {
	for _, b := range p.blocks {
		if b.file != "" {
			must(t, os.WriteFile(filepath.Join(dir, b.file), []byte(b.text), 0o666))
		}
		switch b.language {
		case "sh":
			for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", "")) {
				if command, _, _ := strings.Cut(" "+line, " # "); strings.TrimSpace(command) != "" {
					run(b.place, strings.TrimSpace(command))
				}
			}
		case "yaml":
			loadYAML(t, b)
		case "csv":
			must(t, os.WriteFile(filepath.Join(dir, "block.csv"), []byte(b.text), 0o666))
			runCutDown(t, dir, b.place, "pilco fit pendulum block.csv")
		case "c":
			compileC(t, dir, b)
		case "python":
			runPython(t, dir, b)
		case "go": // see TestManualGo
		case "text":
		default:
			t.Errorf("%s: no test covers a block marked %q; if it is output, mark it as text", b.place, b.language)
		}
	}
}

func loadYAML(t *testing.T, b block) {
	text := b.text
	for key, usual := range map[string]string{"env": "{name: pendulum}", "horizon": "40", "cost": "{of: theta}"} {
		if b.file == "" && !strings.Contains("\n"+text, "\n"+key+":") {
			text += key + ": " + usual + "\n"
		}
	}
	if _, err := experiments.Parse("block.yaml", []byte(text), experiments.Registry{}); err != nil {
		t.Errorf("%s: %v", b.place, err)
	}
}

// compileC takes a block that is not a file as the body of a function, on a plant with a few routines.
func compileC(t *testing.T, dir string, b block) {
	need(t, "gcc")
	source := b.text
	if b.file == "" {
		includes, body, _ := strings.Cut(b.text, "\n\n")
		source = includes + "\nvoid halt(void), drive(double); double read_angle(void);\nvoid control(void) {\n" + body + "}\n"
	}
	command := exec.Command("gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc", "-")
	command.Dir, command.Stdin = dir, strings.NewReader(source)
	expect(t, command, 0)
}

var plainPython = testpython.With("json")

func runPython(t *testing.T, dir string, b block) {
	python := plainPython
	if strings.Contains(b.text, "import onnxruntime") {
		python = testpython.With("onnxruntime")
	}
	command := exec.Command(python.OrSkip(t), "-c", b.text)
	command.Dir = dir
	expect(t, command, 0)
}

// need returns the path of a program, and skips the rest of the test if there is none.
func need(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("the rest of the page needs %s", program)
	}
	return path
}
