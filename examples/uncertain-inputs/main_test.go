package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTutorial(t *testing.T) {
	var text strings.Builder
	folder := t.TempDir()
	if err := run(&text, folder); err != nil {
		t.Fatal(err)
	}
	numbers := func(label string) string {
		match := regexp.MustCompile(`(?m)^  ` + label + `.* (\S+) +(\S+)$`).FindStringSubmatch(text.String())
		if match == nil {
			t.Fatalf("there is no row for %s in\n%s", label, &text)
		}
		return match[1] + " " + match[2]
	}
	if exact, rule := numbers("exact"), numbers("Gauss-Hermite"); exact != rule {
		t.Errorf("the closed form gives %s, and Gauss-Hermite %s", exact, rule)
	}
	for _, label := range []string{"next state", `x\^3`, "gradient", "ln N"} {
		if found, closed, _ := strings.Cut(numbers(label), " "); found != closed {
			t.Errorf("%s is %s, and its closed form %s", label, found, closed)
		}
	}
	for _, name := range []string{"posterior.png", "forecast.png"} {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil {
			_, err = png.Decode(bytes.NewReader(content))
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
