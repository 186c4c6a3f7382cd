package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/internal/files"
)

// Limits on the files of a folder.
const (
	maxRunBytes = 4 << 20 // for run.json
	maxBytes    = 256 << 20
)

func limitOf(path string) int {
	if filepath.Base(path) == runFile {
		return maxRunBytes
	}
	return maxBytes
}

// read returns one of a folder's files. If it cannot, the fault is the folder's.
func read(path string) ([]byte, error) {
	text, err := files.Read(path, limitOf(path))
	if err != nil {
		return nil, &experiments.Error{Err: fmt.Errorf("%w; restore it from a copy", err)}
	}
	return text, nil
}

// writeJSON stores a struct, with the format as its first field, unless it would be too large to read back.
func writeJSON(path string, v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if text = fmt.Appendf(nil, "{\"format\":%d,%s\n", Format, text[1:]); len(text) > limitOf(path) {
		return experiments.Refusef(path, "%w, and was not written; learn from less at a time", files.TooLarge(limitOf(path)))
	}
	return files.Replace(path, text, 0o666)
}

func readJSON(path string, v any) error {
	text, err := read(path)
	if err != nil {
		return err
	}
	text = files.Plain(text)
	var stored struct{ Format int }
	if err = json.Unmarshal(text, &stored); err == nil && (stored.Format < 1 || stored.Format > Format) {
		return experiments.Refusef(path, "it has format %d, and this version of pilco reads formats 1 to %d", stored.Format, Format)
	} else if err == nil {
		err = json.Unmarshal(text, v)
	}
	if err != nil {
		return experiments.Refusef(path, "it is damaged (%.200v); restore it from a copy", err)
	}
	return nil
}

// extend writes text after the first size bytes of a file, in place of whatever follows them. With sync it waits for the disk.
func extend(path string, size int, text []byte, sync bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err = file.Truncate(int64(size)); err == nil {
		_, err = file.WriteAt(text, int64(size))
	}
	if err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
