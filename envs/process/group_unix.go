//go:build unix

package process

import (
	"fmt"
	"os/exec"
	"syscall"
)

// group is a process group of its own for a program and its descendants, out of reach of the terminal's Ctrl-C.
//
// A watchdog leads it, and waits on a pipe that only this process holds. If this process is killed the pipe closes,
// and the watchdog ends the group as Close would have. Linux's parent-death signal could not: it gives a rig no time
// to stop its motors, and does not reach the program's children. The watchdog never sees the program's arguments.
type group struct{ watchdog *exec.Cmd }

func startGroup(cmd *exec.Cmd) (*group, error) {
	script := fmt.Sprintf("trap '' TERM; read line; sleep %[1]v; kill -TERM 0; sleep %[1]v; kill -KILL 0", grace.Seconds())
	g := &group{exec.Command("/bin/sh", "-c", script)}
	g.watchdog.Env = []string{"PATH=/usr/bin:/bin"}
	g.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := g.watchdog.StdinPipe() // the command holds it open until Wait
	if err == nil {
		err = g.watchdog.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("its watchdog: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) kill() {
	g.signal(syscall.SIGKILL)
	_ = g.watchdog.Wait() // it was killed with the rest
}

// signal cannot hit a stranger: the group's id stays taken until the watchdog has been waited for.
func (g *group) signal(s syscall.Signal) { _ = syscall.Kill(-g.watchdog.Process.Pid, s) }
