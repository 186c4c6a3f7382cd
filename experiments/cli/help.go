package cli

import (
	"github.com/alecthomas/kong"

	"github.com/gopilco/pilco/experiments"
)

type helpCommand struct {
	Command []string `arg:"" optional:"" help:"A command, such as run."`
}

func (c helpCommand) Run(parsed *kong.Context) error {
	topic, err := kong.Trace(parsed.Kong, c.Command)
	if err != nil {
		return err
	}
	if topic.Error != nil {
		return &experiments.Error{Place: "help", Err: topic.Error}
	}
	return topic.PrintUsage(false)
}
