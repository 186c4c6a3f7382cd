package main

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#\s]*)#?([^)\s]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names by which a link finds the headings of a page.
func (p page) anchors() (names []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestManualLinks(t *testing.T) {
	pages, listed := manual(t), map[string]bool{}
	for _, p := range pages {
		for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
			target, anchor := path.Join(path.Dir(p.path), match[1]), match[2]
			if match[1] == "" {
				target = p.path
			}
			switch {
			case strings.Contains(match[1], "://"):
			case !exists(root, target):
				t.Errorf("%s links to %s, which does not exist", p.path, target)
			case anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor):
				t.Errorf("%s links to #%s, and %s has no such heading", p.path, anchor, target)
			case p.path == "README.md":
				listed[target] = true
			}
		}
	}
	for _, p := range pages[1:] {
		if !listed[p.path] {
			t.Errorf("README.md has no link to %s", p.path)
		}
	}
}
