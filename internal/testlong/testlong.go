// Package testlong keeps the tests that take long out of a plain go test. .ci/run asks for them.
package testlong

import (
	"os"
	"testing"
)

// Only skips the test unless PILCO_TEST_LONG is set.
func Only(t *testing.T) {
	t.Helper()
	if os.Getenv("PILCO_TEST_LONG") == "" {
		t.Skip("this takes long; ask for it with PILCO_TEST_LONG=1")
	}
}
