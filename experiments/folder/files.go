package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/internal/files"
)

// writeJSON stores a struct, with the format as its first field.
func writeJSON(path string, v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return files.Replace(path, fmt.Appendf(nil, "{\"format\":%d,%s\n", Format, text[1:]), 0o666)
}

func readJSON(path string, v any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var stored struct{ Format int }
	if err = json.Unmarshal(text, &stored); err == nil && stored.Format != Format {
		return experiments.Refusef(path, "it has format %d, and this version of pilco reads format %d", stored.Format, Format)
	} else if err == nil {
		err = json.Unmarshal(text, v)
	}
	if err != nil {
		return experiments.Refusef(path, "it is damaged (%v); restore it from a copy", err)
	}
	return nil
}

// extend writes text after the first size bytes of a file, in place of whatever follows them, and waits for the disk.
func extend(path string, size int, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err = file.Truncate(int64(size)); err == nil {
		_, err = file.WriteAt(text, int64(size))
	}
	return errors.Join(err, file.Sync(), file.Close())
}
