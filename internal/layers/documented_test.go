package layers

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPackagesSayWhatTheyAreForAndShowIt(t *testing.T) {
	for _, line := range list(t, "{{.ImportPath}} {{.Dir}}") {
		path, dir, _ := strings.Cut(line, " ")
		names, _ := filepath.Glob(filepath.Join(dir, "*.go")) // an odd path finds none, which fails below
		positions := token.NewFileSet()
		var files []*ast.File
		for _, name := range names {
			file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		var comments []string
		for _, file := range files {
			if file.Doc != nil {
				comments = append(comments, file.Doc.Text())
			}
		}
		name := filepath.Base(dir)
		opening := []string{"package " + name + " ", "command " + name + " ", name + " "}
		if len(comments) != 1 || !slices.ContainsFunc(opening, func(words string) bool { return strings.HasPrefix(strings.ToLower(comments[0]), words) }) {
			t.Errorf("%s needs one package comment, which opens with its name and what it is for; it has %.60q", path, comments)
			continue
		}
		if strings.Contains(path, "/internal/") || files[0].Name.Name == "main" {
			continue
		}
		// Play is the example as a program of its own. There is none if it leans on the package's insides or on a test's helpers.
		if !slices.ContainsFunc(doc.Examples(files...), func(e *doc.Example) bool { return e.Play != nil && e.Output != "" }) {
			t.Errorf("%s needs an Example with an Output comment, which stands alone in package %s_test", path, name)
		}
	}
}
