//go:build unix

package process

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// lifeline returns a named pipe for a stubborn rig and its helper, and a check that both have ended.
func lifeline(t *testing.T) (path string, wantEnded func()) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(path)
		ended <- err
	}()
	return path, func() {
		select {
		case err := <-ended:
			must(0, err)(t)
		case <-time.After(30 * time.Second):
			t.Error("the rig or its helper is still running")
		}
	}
}

// startParent starts a learner as a terminal would, in a process group of its own, and waits until its rig runs.
func startParent(t *testing.T, pipe string) (*exec.Cmd, io.Reader) {
	t.Helper()
	args := rigCommand("parent", pipe)
	parent := exec.CommandContext(t.Context(), args[0], args[1:]...)
	parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output := bufio.NewReader(must(parent.StdoutPipe())(t))
	must(0, parent.Start())(t)
	must(output.ReadString('\n'))(t)
	return parent, output
}

func TestCloseEndsAStubbornProgramAndItsChildren(t *testing.T) {
	t.Parallel()
	pipe, wantEnded := lifeline(t)
	wantError(t, sixSteps(t, "stubborn", pipe, Settings{}).Close(), "killed")
	wantEnded()
}

func TestADriverBehindAScriptGetsItsTimeToStop(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	env := must(Start(t.Context(), append([]string{"sh", "-c", `"$@"; exit`, "sh"}, rigCommand("slow", "")...), Settings{Log: &log}))(t)
	if wantError(t, env.Close(), "terminated"); !strings.Contains(log.String(), "motor off") {
		t.Errorf("it printed %q", log.String())
	}
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	t.Parallel()
	pipe, wantEnded := lifeline(t)
	parent, _ := startParent(t, pipe)
	must(0, parent.Process.Kill())(t)
	wantError(t, parent.Wait(), "killed")
	wantEnded()
}

func TestCtrlCLetsTheProgramTidyUp(t *testing.T) {
	parent, output := startParent(t, "")
	must(0, syscall.Kill(-parent.Process.Pid, syscall.SIGINT))(t)
	if got, want := string(must(io.ReadAll(output))(t)), "motor off\nclosed: <nil>\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	must(0, parent.Wait())(t)
}
