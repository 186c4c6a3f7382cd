package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestFromAnotherModule builds the example as a user's module would be built, and has it learn its plant.
func TestFromAnotherModule(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, path := range []string{"main.go", "../../go.mod", "../../go.sum"} {
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(path)), text, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(args ...string) string {
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Dir, command.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", args, err, output)
		}
		return string(output)
	}
	const module = "github.com/gopilco/pilco"
	run("go", "mod", "edit", "-module=example.com/tanks", "-require="+module+"@v0.0.0", "-replace="+module+"="+checkout)
	program := filepath.Join(dir, "tanks.exe")
	run("go", "build", "-o", program)
	run(program, "check", "tanks")
	if output := run(program, "run", "tanks"); !strings.Contains(output, "\nsolved after trial") {
		t.Errorf("the plant was not solved:\n%s", output)
	}
	if output := run(program, "eval", "runs/tanks-1"); !strings.Contains(output, "solved: true") {
		t.Errorf("the policy fails from fresh starts:\n%s", output)
	}
}
