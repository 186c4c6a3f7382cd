package experiments

import (
	"embed"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout/gauss"
)

// Registry holds a program's own parts, by the names that experiment files use for them.
// A name here hides a built-in one. The zero value adds nothing.
type Registry struct {
	Envs     map[string]envs.Factory  // for env.name
	Costs    map[string]gauss.Map     // for cost.kind; each maps the term's formulas to one number
	Policies map[string]policy.Kind   // for policy.kind
	Kernels  map[string]kernel.Kernel // for model.kernel
	// Experiments holds the text of experiment files, which can then be named like the shipped ones.
	Experiments map[string]string
}

//go:embed shipped/*.yaml
var shipped embed.FS

// Names lists the shipped experiments and the registered ones.
func (r Registry) Names() []string { return slices.Sorted(maps.Keys(r.texts())) }

func (r Registry) texts() map[string]string {
	texts := map[string]string{}
	files, _ := fs.Glob(shipped, "shipped/*") // embedded files cannot fail to be read
	for _, file := range files {
		text, _ := shipped.ReadFile(file)
		texts[strings.TrimSuffix(path.Base(file), ".yaml")] = string(text)
	}
	maps.Copy(texts, r.Experiments)
	return texts
}
