package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// compiled returns an importer of what the command is built from, which is nearly all of the module, and of a few more.
func compiled(t *testing.T, positions *token.FileSet, more ...string) types.Importer {
	listing, err := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "."}, more...)...).Output()
	must(t, err)
	files := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
}

// unused matches the errors of a snippet that only stops short.
var unused = regexp.MustCompile(`declared and not used|imported (as \w+ )?and not used|\) is not used`)

// TestManualGo compiles each Go block as the body of a function, and looks up each name such as `gpmodel.Fit`.
func TestManualGo(t *testing.T) {
	t.Parallel()
	source, pages := content(t, "testdata/manual/given.go"), manual(t)
	for _, p := range pages {
		for _, b := range p.blocks {
			if b.language == "go" {
				source += fmt.Sprintf("func _() {\n//line %s\n%s}\n", b.place, b.text)
			}
		}
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "given.go", source, 0)
	must(t, err)
	var paths []string
	for _, imported := range file.Imports {
		paths = append(paths, strings.Trim(imported.Path.Value, `"`))
	}
	checker := types.Config{Importer: compiled(t, positions, paths...), Error: func(err error) {
		if fault, _ := errors.AsType[types.Error](err); !unused.MatchString(fault.Msg) {
			t.Error(err)
		}
	}}
	given, _ := checker.Check("given", positions, []*ast.File{file}, nil) // Error has had every fault

	for _, p := range pages {
		for _, name := range regexp.MustCompile("`\\*?([a-z]+)\\.([A-Z]\\w*)(?:\\.([A-Z]\\w*))?").FindAllStringSubmatch(p.prose, -1) {
			if imported, ok := given.Scope().Child(0).Lookup(name[1]).(*types.PkgName); ok && !declares(imported.Imported(), name[2], name[3]) {
				t.Errorf("%s mentions %s`, which does not exist", p.path, name[0])
			}
		}
	}
}

// declares reports whether a package has a name and, unless that is empty, whether the name has a field or method.
func declares(p *types.Package, name, member string) bool {
	object := p.Scope().Lookup(name)
	if object != nil && member != "" {
		object, _, _ = types.LookupFieldOrMethod(object.Type(), true, p, member)
	}
	return object != nil
}
