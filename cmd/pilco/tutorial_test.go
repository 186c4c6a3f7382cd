package main

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

const tutorialPage = "docs/tutorial.md"

// The tutorial is followed in full, and must keep its promises.
func TestManualTutorial(t *testing.T) {
	t.Parallel()
	promised := map[string][]string{
		"pilco check spring.yaml":            {"gradient: ok"},
		"pilco run spring.yaml --out spring": {"\nsolved after trial"},
		"pilco eval spring":                  {"episodes: 100", "solved: true"},
		"pilco run spring.yaml --out late --set env.action_delay=1 --set trials=2":  {"change: delay=1"},
		"pilco run spring.yaml --out mended --set env.action_delay=1 --set delay=1": {"\nsolved after trial"},
	}
	dir, last := t.TempDir(), ""
	readPage(t, tutorialPage).follow(t, dir, func(_, line string) {
		last = expect(t, shell(t, dir, line), 0, promised[line]...)
		delete(promised, line)
	})
	if len(promised) > 0 {
		t.Errorf("the page no longer has the commands %q", promised)
	}
	if force, err := strconv.ParseFloat(strings.Trim(last, "force: N\r\n"), 64); err != nil || math.Abs(force-1.5) > 0.15 {
		t.Errorf("the controller printed %q, and the page promises about 1.5 N", last)
	}
}
