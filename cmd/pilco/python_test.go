package main

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// python returns the path of the Python that PILCO_PYTHON names, or else of python, if it has Gymnasium.
var python = sync.OnceValue(func() string {
	path, _ := exec.Command(cmp.Or(os.Getenv("PILCO_PYTHON"), "python"), "-c", "import gymnasium, sys; print(sys.executable)").Output()
	return strings.TrimSpace(string(path))
})
