package experiments_test

import (
	"path/filepath"
	"testing"

	"github.com/gopilco/pilco/experiments"
)

func TestTheExamplePlantsLoad(t *testing.T) {
	paths, err := filepath.Glob("../examples/plants/*.yaml")
	if len(paths) == 0 {
		t.Fatalf("there are none: %v", err)
	}
	for _, path := range paths {
		if _, err := experiments.Load(path, experiments.Registry{}); err != nil {
			t.Error(err)
		}
	}
}
