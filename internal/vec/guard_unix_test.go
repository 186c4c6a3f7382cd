//go:build unix

package vec

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guardedRegion returns n numbers between two pages that fault when read or written.
func guardedRegion(tb testing.TB, n int) []float64 {
	tb.Helper()
	page := os.Getpagesize()
	region, err := unix.Mmap(-1, 0, 8*n+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := unix.Munmap(region); err != nil {
			tb.Error(err)
		}
	})
	if err := unix.Mprotect(region[page:][:8*n], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		tb.Fatal(err)
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(&region[page])), n)
}
