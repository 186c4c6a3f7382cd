package sweep

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestArrayLimit(t *testing.T) {
	for config, want := range map[string]int{
		"MaxArraySize            = 1001\nSchedulerParameters     = (null)\n":                   1001,
		"MaxArraySize            = 1001\nSchedulerParameters     = defer,max_array_tasks=50\n": 50,
		"MaxArraySize            = 10\nSchedulerParameters     = max_array_tasks=50,defer\n":   10,
		"MaxArraySize            = 0\n": 0,
		"":                              0,
	} {
		if got, err := arrayLimit(config); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", config, got, err, want)
		}
	}
}

func TestBatchScriptKeepsAnyFolderAsOneWord(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no sh")
	}
	const odd = "a 'b' \"c\" $(echo d) `echo e` $HOME * %a \\ \n#SBATCH --hold"
	program := filepath.Join(t.TempDir(), odd)
	if err := os.WriteFile(program, []byte("#!/bin/sh\nprintf '[%s]' \"$@\"\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLURM_ARRAY_TASK_ID", "7")
	got, err := exec.Command("sh", "-c", string(batchScript(program, odd))).CombinedOutput()
	if want := "[sweep-task][--][" + odd + "][7]"; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
