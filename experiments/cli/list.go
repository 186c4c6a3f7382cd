package cli

import (
	"text/tabwriter"

	"github.com/gopilco/pilco/experiments"
)

type listCommand struct{}

func (listCommand) Run(a *app) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, name := range a.registry.Names() {
		e, err := experiments.Named(name, a.registry)
		if err != nil {
			return err
		}
		printf(table, "%s\t%s\n", name, e.Summary)
	}
	return table.Flush()
}
