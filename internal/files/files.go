// Package files reads files of a bounded size, and writes files whole.
package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// Read returns a file's content, unless that is over the limit, a whole number of MiB. Every error names the file.
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= int64(limit) {
		// A pipe has no size, so the limit holds for the reading too.
		text := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		if n, err := text.ReadFrom(io.LimitReader(file, int64(limit)+1)); err != nil || n <= int64(limit) {
			return text.Bytes(), err
		}
	}
	return nil, fmt.Errorf("%s: %w", path, TooLarge(limit))
}

// Plain undoes what an editor or a checkout on Windows does to text.
func Plain(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

// TooLarge is the error for content that is over this limit.
type TooLarge int

func (limit TooLarge) Error() string {
	return fmt.Sprintf("it is larger than the %d MiB allowed", int(limit)>>20)
}

// Replace writes a whole file, and makes its folder. The content goes to a hidden file beside it, which takes its place
// once it is on disk, so a reader or a crash meets the old content or the new. A file that exists keeps its mode.
func Replace(path string, content []byte, mode fs.FileMode) error {
	dir, name := filepath.Split(path)
	if err := os.MkdirAll(filepath.Clean(dir), 0o777); err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	draft, err := os.OpenFile(filepath.Join(dir, "."+name+"."+rand.Text()[:8]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = robustio.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

// Exists reports whether anything has this path. What cannot be examined counts, so that using it gives the reason.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
