package folder_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/folder"
)

func Example() {
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	// The second run finds the first one's trial, and adds one.
	for _, trials := range []string{"trials=1", "trials=2"} {
		e, err := experiments.Load("pendulum", experiments.Registry{}, trials, "search={evaluations: 2, starts: 1}", "episodes=1")
		if err != nil {
			log.Fatal(err)
		}
		if _, err := folder.Run(context.Background(), dir, e, folder.Hooks{}); err != nil {
			log.Fatal(err)
		}
	}
	f, err := folder.Open(dir, experiments.Registry{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Name, len(f.Trials), f.Last().Interaction, os.RemoveAll(dir))
	// Output: pendulum 2 8 <nil>
}
