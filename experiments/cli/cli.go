// Package cli is the pilco command line. A program that registers its own plant, cost, policy or kernel
// gets all of it:
//
//	func main() { cli.Main(experiments.Registry{Envs: map[string]envs.Factory{"oven": newOven}}) }
//
// Results go to standard output and progress to standard error. docs/command-line.md describes the commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/folder"
)

// commands lists the commands. Each has a file of its own, and the method Run(context.Context, *app) error.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Run       runCommand       `cmd:"" help:"Learn a task. The same command on the same folder resumes."`
	List      listCommand      `cmd:"" help:"List the shipped experiments."`
	Show      showCommand      `cmd:"" help:"Print an experiment with every default filled in."`
	Check     checkCommand     `cmd:"" help:"Validate an experiment, probe its plant, and check the gradient."`
	Eval      evalCommand      `cmd:"" help:"Run a stored policy from fresh starts."`
	Report    reportCommand    `cmd:"" help:"Write the HTML page of a run or a sweep, and print the diagnosis of a run."`
	Fit       fitCommand       `cmd:"" help:"Learn from CSV logs, with no simulator."`
	Export    exportCommand    `cmd:"" help:"Write a stored policy as a C header or an ONNX model."`
	Sweep     sweepCommand     `cmd:"" help:"Make many runs, over seeds and a grid of settings. The same command resumes."`
	Help      helpCommand      `cmd:"" help:"Describe a command and its options."`
	SweepRun  sweepRunCommand  `cmd:"" hidden:""`
	SweepTask sweepTaskCommand `cmd:"" hidden:""`
}

// app is what every command works with.
type app struct {
	registry       experiments.Registry
	stdout, stderr io.Writer
}

// Exit codes.
const (
	succeeded = 0
	failed    = 1
	badInput  = 2
)

// Main runs the command in the program's arguments, and exits. An interrupt stops the command cleanly,
// and a second one at once.
func Main(r experiments.Registry) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, r, os.Args[1:], os.Stdout, os.Stderr))
}

// Run runs one command, and returns its exit code: 0 if it did its work, 1 if it failed, 2 if the input was wrong.
func Run(ctx context.Context, r experiments.Registry, args []string, stdout, stderr io.Writer) int {
	answered := false // by --help or --version
	parser := kong.Must(&commands{},
		kong.Description("Learn a controller from a few trials, with PILCO."), kong.Vars{"version": version()},
		kong.Writers(stdout, stderr), kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.BindTo(ctx, (*context.Context)(nil)))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if answered {
		return succeeded
	} else if err != nil {
		topic := ""
		if fault, ok := errors.AsType[*kong.ParseError](err); ok && fault.Context.Selected() != nil {
			topic = " " + fault.Context.Selected().Name
		}
		printf(stderr, "%v; see %s help%s\n", err, parser.Model.Name, topic)
		return badInput
	}
	if err = command.Run(&app{r, stdout, stderr}); err == nil {
		return succeeded
	}
	if ctx.Err() != nil {
		printf(stderr, "interrupted\n")
		return failed
	}
	printf(stderr, "%v\n", err)
	if _, ok := errors.AsType[*experiments.Error](err); ok {
		return badInput
	}
	return failed
}

// printf writes for a person to read. A reader that has gone away is no reason to give up the work.
func printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// experimentArgs are the arguments of every command that takes an experiment.
type experimentArgs struct {
	Experiment string   `arg:"" help:"A YAML file, or the name of a shipped experiment."`
	Seed       *uint64  `help:"Use this seed in place of the experiment's." placeholder:"N"`
	Set        []string `help:"Change a setting, as in search.starts=8. May be repeated." placeholder:"KEY=VALUE" sep:"none"`
}

func (a experimentArgs) load(r experiments.Registry) (*experiments.Experiment, error) {
	if a.Seed != nil {
		a.Set = append(a.Set, fmt.Sprint("seed=", *a.Seed))
	}
	if isDir(a.Experiment) && folder.Holds(a.Experiment) && !slices.Contains(r.Names(), a.Experiment) {
		return nil, experiments.Refusef(a.Experiment, "this is a run folder; give the experiment.yaml inside it and, to resume, the folder as --out")
	}
	return experiments.Load(a.Experiment, r, a.Set...)
}
