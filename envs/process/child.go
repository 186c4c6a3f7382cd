package process

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// grace is how long a program gets to end after its input closes, and again after it is told to.
const grace = 2 * time.Second

// child is a running program that answers requests.
type child struct {
	name           string
	life           context.Context
	cmd            *exec.Cmd
	group          *group
	stdin          io.WriteCloser
	sorter         *sorter
	stdout, stderr *tail
	lastID         int64

	exited   chan struct{} // closed when the program has ended and its output has been read
	stop     func()        // ends the program and its descendants, once
	reported atomic.Bool   // the caller has been told that the program is gone
}

func spawn(ctx context.Context, name string, args []string, settings Settings) (*child, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	mutex := new(sync.Mutex)
	c := &child{
		name: name, life: ctx, exited: make(chan struct{}),
		cmd:    exec.Command(args[0], args[1:]...),
		stdout: &tail{title: "standard output", mutex: mutex, log: settings.Log},
		stderr: &tail{title: "standard error", mutex: mutex, log: settings.Log},
	}
	c.sorter, c.stop = newSorter(c.stdout), sync.OnceFunc(c.shutDown)
	c.cmd.Dir, c.cmd.Stdout, c.cmd.Stderr = settings.Dir, c.sorter, c.stderr
	c.cmd.WaitDelay = grace // for its own children, which may hold its output open while they make the plant safe
	var err error
	if c.stdin, err = c.cmd.StdinPipe(); err == nil {
		c.group, err = startGroup(c.cmd)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot start: %w", name, err)
	}
	go func() {
		release := context.AfterFunc(ctx, c.stop)
		_ = c.cmd.Wait() // cmd.ProcessState says how it ended
		c.sorter.endLine()
		close(c.exited)
		release()
		c.stop()
	}()
	return c, nil
}

// ask sends a request and waits for its reply. If none comes, it ends the program, whose state is then unknown.
func (c *child) ask(ctx context.Context, q request, timeout time.Duration) (reply, error) {
	if c.reported.Load() {
		return reply{}, c.fault(q.Op, errors.New("the program has been stopped"))
	}
	c.lastID++
	q.ID = c.lastID
	r, err := c.exchange(ctx, q, timeout)
	switch {
	case err != nil:
		c.reported.Store(true)
		c.stop()
		if c.interruption(ctx) != nil {
			return reply{}, c.fault(q.Op, c.interruption(ctx))
		}
		return reply{}, c.fault(q.Op, c.withOutput(err))
	case r.unreadable != nil:
		return reply{}, c.fault(q.Op, r.unreadable)
	case r.Error != "":
		return reply{}, c.fault(q.Op, fmt.Errorf("the program reports %q", r.Error))
	}
	return r, nil
}

func (c *child) exchange(ctx context.Context, q request, timeout time.Duration) (reply, error) {
	line, err := json.Marshal(q)
	if err := errors.Join(err, c.interruption(ctx)); err != nil {
		return reply{}, err
	}
	c.sorter.awaited.Store(q.ID)
	// A program that does not read would block the write. If the write fails, its exit or the timeout says more.
	go func() { _, _ = c.stdin.Write(append(line, '\n')) }()
	select {
	case r := <-c.sorter.replies:
		return r, nil
	case <-c.exited:
		if len(c.sorter.replies) > 0 {
			return <-c.sorter.replies, nil
		}
		return reply{}, fmt.Errorf("the program ended without a reply (%v)", c.cmd.ProcessState)
	case <-ctx.Done():
		return reply{}, ctx.Err()
	case <-time.After(timeout):
		return reply{}, fmt.Errorf(`no reply within %v; raise the timeout, or check that the program writes `+
			`{"reply_to": %d, …} on one line and flushes it`, timeout, q.ID)
	}
}

// interruption returns the error of the call's context, or else that of the context that the program lives in.
func (c *child) interruption(ctx context.Context) error { return cmp.Or(ctx.Err(), c.life.Err()) }

func (c *child) shutDown() {
	wait := func() {
		select {
		case <-c.exited:
		case <-time.After(grace):
		}
	}
	_ = c.stdin.Close() // already closed if the program has ended
	wait()
	c.group.terminate()
	wait()
	c.group.kill()
	_ = c.cmd.Process.Kill() // in case it has left the group
	<-c.exited
}

func (c *child) close() error {
	c.stop()
	if c.reported.Swap(true) || c.life.Err() != nil || c.cmd.ProcessState.ExitCode() == 0 {
		return nil
	}
	return c.fault("close", c.withOutput(fmt.Errorf(
		"the program ended badly (%v); it should exit with status 0 when its input closes", c.cmd.ProcessState)))
}

func (c *child) fault(op string, err error) error { return fmt.Errorf("%s: %s: %w", c.name, op, err) }

func (c *child) withOutput(err error) error { return fmt.Errorf("%w%v%v", err, c.stdout, c.stderr) }
