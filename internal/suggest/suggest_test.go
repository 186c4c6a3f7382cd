package suggest_test

import (
	"strings"
	"testing"

	"github.com/gopilco/pilco/internal/suggest"
)

func TestUnknown(t *testing.T) {
	for word, want := range map[string]string{
		"tehta":                      `unknown signal "tehta"; did you mean "theta"?`,
		"dtheto":                     `did you mean "dtheta"?`,
		"X":                          `did you mean "x"?`,
		"y":                          "choose from x, theta, dtheta",
		strings.Repeat("theta", 1e5): "choose from x, theta, dtheta",
	} {
		if got := suggest.Unknown("signal", word, []string{"x", "theta", "dtheta"}).Error(); !strings.HasSuffix(got, want) || len(got) > 200 {
			t.Errorf("got %.300s, want it to end in %s", got, want)
		}
	}
}
