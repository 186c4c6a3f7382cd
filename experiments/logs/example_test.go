package logs_test

import (
	"fmt"
	"log"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/logs"
)

func ExampleParse() {
	oven := envs.Spec{
		Signals:  []envs.Signal{{Name: "temperature"}},
		Actions:  []envs.Action{{Name: "heater", Lower: 0, Upper: 100}},
		TimeStep: 10,
	}
	text := `Oven 2, morning shift
Time;Heater;Temperature
08:00:00;80;20,5
08:00:10;60;23,0
08:05:00;40;61,5
08:05:10;40;61,9
`
	l, err := logs.Parse("oven.csv", []byte(text), oven, 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range l.Episodes {
		fmt.Println(e.Readings, e.Actions)
	}
	fmt.Println(l.Notes[0])
	// Output:
	// [[20.5] [23]] [[80]]
	// [[61.5] [61.9]] [[40]]
	// oven.csv:5: 290 s have passed since the last row, and a step is 10 s; the episode is split here
}
