package sweep_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/sweep"
)

// A program whose main is cli.Main would go on to claim.Local, or to claim.Submit and claim.Wait.
func Example() {
	dir, err := os.MkdirTemp("", "sweep")
	if err != nil {
		log.Fatal(err)
	}
	plan := sweep.Plan{Experiment: "pendulum", Seeds: []uint64{1, 2}, Grid: []sweep.Axis{{Key: "model.basis", Values: []string{"10", "30"}}}}
	claim, err := sweep.Begin(context.Background(), dir, plan, experiments.Registry{})
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range claim.Todo {
		fmt.Println(claim.RunName(run), claim.Points[run.Point].Sets, claim.Result(run).Status)
	}
	fmt.Println(claim.Close(), os.RemoveAll(dir))
	// Output:
	// point-1/seed-1 [model.basis=10] unfinished
	// point-2/seed-1 [model.basis=30] unfinished
	// point-1/seed-2 [model.basis=10] unfinished
	// point-2/seed-2 [model.basis=30] unfinished
	// <nil> <nil>
}
