// Command pilco learns a controller from a few trials. Run "pilco help" for its commands.
package main

import (
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/cli"
)

func main() { cli.Main(experiments.Registry{}) }
