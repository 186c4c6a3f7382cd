package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/policy/export"
)

type exportCommand struct {
	Dir    string `arg:"" help:"A run folder, or a policy.json file."`
	Format string `required:"" enum:"c,onnx" help:"c for a C99 header, or onnx." placeholder:"c|onnx"`
	Out    string `help:"The file to write, a folder for it, or - for standard output. The default is policy.h or policy.onnx, beside the policy." placeholder:"FILE"`
	Name   string `default:"policy" help:"What every name in the C header starts with."`
}

// Run reads the policy alone, so that a run with a program's own parts exports without them.
func (c exportCommand) Run(_ context.Context, a *app) error {
	path := c.Dir
	if isDir(path) {
		path = (&folder.Folder{Dir: path}).PolicyPath()
	}
	stored, err := policy.Read(path)
	if errors.Is(err, os.ErrNotExist) {
		if f, err := folder.Open(c.Dir, a.registry); err == nil && len(f.Trials) > 0 {
			_, why := f.Policy()
			return why
		}
		return experiments.Refusef(c.Dir, "there is no policy here; give a run folder that has learned from at least one trial")
	} else if err != nil {
		return &experiments.Error{Err: err}
	}
	name, convert := "policy.onnx", export.ONNX
	if c.Format == "c" {
		name, convert = "policy.h", func(s *policy.Stored) ([]byte, error) { return export.C(s, c.Name) }
	}
	content, err := convert(stored)
	if err != nil {
		return &experiments.Error{Place: path, Err: err}
	}
	if c.Out == "-" {
		_, err = a.stdout.Write(content)
		return err
	}
	if c.Out = cmp.Or(c.Out, filepath.Dir(path)); isDir(c.Out) || os.IsPathSeparator(c.Out[len(c.Out)-1]) {
		c.Out = filepath.Join(c.Out, name)
	}
	if sameFile(c.Out, path) {
		return experiments.Refusef("--out", "that is the policy itself; choose another file")
	}
	if err := os.MkdirAll(filepath.Dir(c.Out), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(c.Out, content, 0o666); err != nil {
		return err
	}
	printf(a.stdout, "%s\n", c.Out)
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
