package process

import (
	"context"
	"fmt"
	"log"
)

func Example() {
	ctx := context.Background()
	command := rigCommand("", "") // such as []string{"python", "rig.py"}
	tank, err := Start(ctx, command, Settings{})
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
