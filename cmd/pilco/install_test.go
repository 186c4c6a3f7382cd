package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const installPage = "docs/install.md"

const importingProgram = `package main

import "github.com/gopilco/pilco/envs"

func main() { println(envs.Plants()[0].Name) }
`

// A new module imports pilco in each way that the page gives. Its settings and downloads stay in the test's own folders,
// and it reaches no network: git may use only files, and other modules come from those already downloaded.
// The imports are resolved and not compiled, which the test of examples/custom-env does.
func TestManualInstall(t *testing.T) {
	t.Parallel()
	need(t, "git")
	if !exists(root, ".git") {
		t.Skip("this copy of the module is not a git clone")
	}
	clone, err := filepath.Abs(root)
	must(t, err)
	downloaded := strings.TrimSpace(expect(t, exec.Command("go", "env", "GOMODCACHE"), 0))
	dir, home := t.TempDir(), t.TempDir()
	run := func(line string, texts ...string) {
		command := shell(t, dir, line)
		command.Env = append(command.Env, "PILCO="+clone, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL="+home+"/gitconfig",
			"GOENV="+home+"/goenv", "GOMODCACHE="+home+"/modules", "GOPROXY=file://"+downloaded+"/cache/download",
			"GOPRIVATE=", "GONOPROXY=", "GOSUMDB=off", "GOWORK=off", "GOTOOLCHAIN=local", "GOFLAGS=-mod=mod -modcacherw")
		expect(t, command, 0, texts...)
	}
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(importingProgram), 0o666))
	run("go mod init example.com/mine")
	imports := 0
	readPage(t, installPage).follow(t, dir, func(place, line string) {
		switch {
		case strings.Contains(line, "./cmd/pilco"):
			checkGoCommand(t, place, line)
		case strings.HasPrefix(line, "go get"), strings.HasPrefix(line, "go mod edit"):
			run(line+" && go list -deps && rm go.mod go.sum && go mod init example.com/mine", "pilco/envs")
			imports++
		default:
			run(line)
		}
	})
	if imports != 2 {
		t.Errorf("the page has %d ways to import the module, want 2", imports)
	}
}
