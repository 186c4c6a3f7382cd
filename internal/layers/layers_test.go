// Package layers holds the tests of the module's shape: which package may import which, and what each must document.
package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gopilco/pilco/"

// rows lists the packages from the top down. A package belongs to the longest prefix that it has.
var rows = [][]string{
	{"cmd", "examples", "internal/bench", "internal/reference/toolbox", "internal/reference/gaussian"},
	{"experiments/cli"},
	{"experiments/report", "experiments/sweep"},
	{"experiments"},
	{"experiments/learn"},
	{"gpmodel", "policy", "cost"},
	{"rollout"},
	{"rollout/gauss"},
	{"autodiff"},
	{"envs"},
	{"internal"},
}

func within(path, prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") }

func place(path string) (row int, group string) {
	for i, prefixes := range rows {
		for _, prefix := range prefixes {
			if within(path, prefix) && len(prefix) > len(group) {
				row, group = i, prefix
			}
		}
	}
	return row, group
}

// fault says why one package may not import another, or nothing.
func fault(from, imported string) string {
	row, group := place(from)
	to, ours := strings.CutPrefix(imported, module)
	toRow, toGroup := place(to)
	switch {
	case group == "":
		return "it is in no row"
	case within(imported, "gopkg.in/yaml.v3") && from != "experiments":
		return "only experiments reads YAML"
	case (within(imported, "gonum.org/v1/plot") || within(imported, "github.com/vbauerster/mpb")) && row > 2:
		return "only the command line and its pages draw"
	case !ours:
		return ""
	case toRow < row:
		return "that is a row above"
	case toRow == row && toGroup != group && slices.Contains(rows[row], "cost"):
		return "models, policies and costs do not know of one another"
	case to == "gpmodel" && group == "gpmodel":
		return "gpmodel imports its parts, and never the reverse"
	}
	return ""
}

// list returns a line for each package of the module, from a template of go list.
func list(t *testing.T, template string) []string {
	listing, err := exec.Command("go", "list", "-f", template, module+"...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("go list: %v", err)
	}
	return strings.Split(strings.TrimSpace(string(listing)), "\n")
}

func TestImportsGoDownwards(t *testing.T) {
	for _, line := range list(t, `{{.ImportPath}} {{join .Imports " "}}`) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if why := fault(strings.TrimPrefix(paths[0], module), imported); why != "" {
				t.Errorf("%s imports %s, but %s", paths[0], imported, why)
			}
		}
	}
}
