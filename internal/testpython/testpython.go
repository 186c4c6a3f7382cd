// Package testpython finds the Python that tests use: the one that PILCO_PYTHON names, or else python.
package testpython

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// Finder returns the interpreter's path.
type Finder func() (string, error)

// With returns the Finder of a Python that can import a module. It looks only once.
func With(module string) Finder {
	return sync.OnceValues(func() (string, error) {
		name := cmp.Or(os.Getenv("PILCO_PYTHON"), "python")
		path, err := exec.Command(name, "-c", "import sys, "+module+"; print(sys.executable)").Output()
		if err != nil {
			return "", fmt.Errorf("%s cannot import %s (%w); set PILCO_PYTHON to a Python that can", name, module, err)
		}
		return strings.TrimSpace(string(path)), nil
	})
}

// OrSkip returns the path, and skips the test if there is none.
func (find Finder) OrSkip(t *testing.T) string {
	t.Helper()
	path, err := find()
	if err != nil {
		t.Skip(err)
	}
	return path
}
