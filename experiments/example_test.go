package experiments_test

import (
	"fmt"

	"github.com/gopilco/pilco/experiments"
)

func ExampleParse() {
	file := []byte(`env: {name: pendulum}
horizon: 40
cost:
  - of: [sin(theta), -cos(tehta)]
    target: [0, 1]
`)
	_, err := experiments.Parse("swing.yaml", file, experiments.Registry{})
	fmt.Println(err)

	e, err := experiments.Parse("swing.yaml", file, experiments.Registry{}, "cost.of.1=-cos(theta)")
	fmt.Println(e.Cost[0].Kind, e.Seed, err)
	// Output:
	// swing.yaml:4: cost.of: unknown signal "tehta"; did you mean "theta"?
	// saturating 1 <nil>
}
