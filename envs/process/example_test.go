package process_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gopilco/pilco/envs/process"
)

func Example() {
	ctx := context.Background()
	// Here the test's own program plays a tank. Yours might be []string{"python", "rig.py"}.
	tank, err := process.Start(ctx, []string{os.Args[0], "rig", "", ""}, process.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := tank.Reset(ctx, 1); err != nil {
		log.Fatal(err)
	}
	step, err := tank.Step(ctx, []float64{40})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tank.Spec().SignalNames(), step.Reading, tank.Close())
	// Output: [seed level] [1 40] <nil>
}
