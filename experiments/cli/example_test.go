package cli_test

import (
	"context"
	"fmt"
	"os"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/cli"
)

func ExampleRun() {
	args := []string{"run", "cartpole", "--set", "trails=3"}
	code := cli.Run(context.Background(), experiments.Registry{}, args, os.Stdout, os.Stdout)
	fmt.Println("exit code", code)
	// Output:
	// --set trails=3: unknown key "trails"; did you mean "trials"?
	// exit code 2
}
