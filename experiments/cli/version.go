package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version describes this build. In a program of the user's, pilco is one of the dependencies.
func version() string {
	release := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path != "github.com/gopilco/pilco" {
				continue
			}
			if release = module.Version; module.Replace != nil {
				release = "from " + module.Replace.Path + " " + module.Replace.Version
			}
		}
	}
	return fmt.Sprintf("pilco %s, built with %s for %s/%s", release, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
