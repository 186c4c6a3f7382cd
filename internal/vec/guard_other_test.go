//go:build !unix

package vec

import "testing"

// guardedRegion has no guards on this system.
func guardedRegion(_ testing.TB, n int) []float64 { return make([]float64, n) }
