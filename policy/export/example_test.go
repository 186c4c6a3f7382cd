package export_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/policy/export"
)

func ExampleC() {
	stored, err := policy.Read("testdata/cartpole.json")
	if err != nil {
		log.Fatal(err)
	}
	header, err := export.C(stored, "balance")
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(string(header)) {
		if strings.HasPrefix(line, "static inline int") {
			fmt.Println(strings.TrimSuffix(line, " {\n"))
		}
	}
	// Output:
	// static inline int balance_act(balance_state *state, const double *reading, double *action)
	// static inline int balance_self_test(void)
}
