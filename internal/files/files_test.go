package files

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestReadStopsAtItsLimit(t *testing.T) {
	const limit = 1 << 20
	path := filepath.Join(t.TempDir(), "new folder", "a")
	for size, want := range map[int]error{0: nil, limit: nil, limit + 1: TooLarge(limit)} {
		if err := Replace(path, make([]byte, size), 0o666); err != nil {
			t.Fatal(err)
		}
		if text, err := Read(path, limit); !errors.Is(err, want) || err == nil && len(text) != size {
			t.Errorf("of %d bytes, got %d and %v", size, len(text), err)
		}
	}
	if _, err := Read("/dev/zero", limit); runtime.GOOS != "windows" && !errors.Is(err, TooLarge(limit)) {
		t.Errorf("an endless file gave %v", err)
	}
}

func TestAReaderNeverMeetsHalfAFile(t *testing.T) {
	const size = 1 << 16
	path, done := filepath.Join(t.TempDir(), "a"), make(chan error, 1)
	go func() {
		var err error
		for _, letter := range "abcdefghij" {
			err = errors.Join(err, Replace(path, []byte(strings.Repeat(string(letter), size)), 0o666))
		}
		done <- err
	}()
	for len(done) == 0 {
		if text, err := Read(path, 1<<20); err == nil && (len(text) != size || text[0] != text[size-1]) {
			t.Errorf("read %d bytes", len(text))
			break
		}
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
}

func TestAFailedReplaceLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "a", "in the way"), 0o777); err != nil {
		t.Fatal(err)
	}
	err := Replace(filepath.Join(dir, "a"), nil, 0o666)
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 1 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}
