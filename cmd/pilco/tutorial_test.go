package main

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The files and the commands come from the page itself.
func TestTutorial(t *testing.T) {
	t.Parallel()
	dir, page := t.TempDir(), content(t, "../../docs/tutorial.md")
	for _, file := range regexp.MustCompile("(?s)Save this as `(.*?)`:\\s+```\\w+\\s+(.*?)```").FindAllStringSubmatch(page, -1) {
		must(t, os.WriteFile(filepath.Join(dir, file[1]), []byte(file[2]), 0o666))
	}
	promised := map[string][]string{
		"pilco check spring.yaml":            {"gradient: ok"},
		"pilco run spring.yaml --out spring": {"\nsolved after trial"},
		"pilco eval spring":                  {"episodes: 100", "solved: true"},
		"pilco run spring.yaml --out late --set env.action_delay=1 --set trials=2": {"change: delay=1"},
	}
	var last string
	for _, block := range regexp.MustCompile("(?s)```sh\\s+(.*?)```").FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[1]) {
			line = strings.TrimSpace(line)
			words := strings.Fields(line)
			command := exec.Command(words[0], words[1:]...)
			if command.Dir = dir; words[0] == "gcc" && command.Err != nil && len(promised) == 0 {
				t.Skip("the last step needs gcc")
			}
			last = expect(t, command, 0, promised[line]...)
			delete(promised, line)
		}
	}
	if len(promised) > 0 {
		t.Errorf("the page no longer has the commands %q", promised)
	}
	if force, err := strconv.ParseFloat(strings.Trim(last, "force: N\r\n"), 64); err != nil || math.Abs(force-1.5) > 0.15 {
		t.Errorf("the controller printed %q, and the page promises about 1.5 N", last)
	}
}
