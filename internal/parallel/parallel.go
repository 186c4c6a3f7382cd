// Package parallel spreads loops of a few microseconds over the cores.
//
// Starting or waking a goroutine costs about as much as such a loop, so a pool of
// helpers stays awake for a short while after each one, watching for the next.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// patience is how long a goroutine watches for an event before it sleeps.
	patience = 150 * time.Microsecond
	// courtesy is how long it watches before it offers its core to other goroutines.
	courtesy = 40 * time.Microsecond
	// A helper that loses its core for longer than crowded while watching is in the way of
	// other work. It rests for restFactor times as long, up to longestRest.
	crowded     = time.Millisecond
	restFactor  = 10
	longestRest = 50 * time.Millisecond
)

var shared = newPool(max(runtime.NumCPU(), runtime.GOMAXPROCS(0)))

// Workers bounds the worker numbers that For hands out. It never changes.
func Workers() int { return len(shared.helpers) + 1 }

// For calls task(worker, i) for each i in [0, n), starting the calls in order, on up to
// GOMAXPROCS goroutines, and returns when all are done. No two concurrent calls within
// one For share a worker number, so it can name scratch space.
//
// While one For runs, any other runs on its caller alone, as worker 0. If a task panics,
// For panics with the same value once no task is running.
func For(n int, task func(worker, i int)) {
	if n > 1 {
		helpers := min(n, runtime.GOMAXPROCS(0), Workers()) - 1
		if helpers > 0 && shared.busy.CompareAndSwap(false, true) {
			shared.run(n, helpers, task)
			return
		}
	}
	for i := range n {
		task(0, i)
	}
}

// A pool runs one loop at a time.
type pool struct {
	busy    atomic.Bool
	helpers []sleeper
	started int // how many helpers have a goroutine
	caller  sleeper

	// Only a goroutine that holds a claim may read n and task.
	n       int
	task    func(worker, i int)
	failure atomic.Pointer[any]

	_ [64]byte // keeps the counters on a cache line of their own
	// offer holds the number of unclaimed tasks above the number of helpers invited.
	// They share a word so that a claim can never be made on a stale invitation.
	offer      atomic.Int64
	unfinished atomic.Int64
	_          [64]byte
}

const (
	invitedBits = 16
	oneTask     = 1 << invitedBits
)

func newPool(workers int) *pool {
	p := &pool{helpers: make([]sleeper, min(workers, oneTask)-1)}
	p.caller.bell = make(chan struct{}, 1)
	return p
}

func (p *pool) run(n, helpers int, task func(worker, i int)) {
	for ; p.started < helpers; p.started++ {
		p.helpers[p.started].bell = make(chan struct{}, 1)
		go p.help(p.started + 1)
	}
	p.n, p.task = n, task
	p.unfinished.Store(int64(n))
	p.offer.Store(int64(n)*oneTask + int64(helpers))
	for i := range helpers {
		p.helpers[i].wake()
	}
	p.work(0)
	done := func() bool { return p.unfinished.Load() == 0 }
	for !done() {
		p.caller.await(done)
	}

	failure := p.failure.Swap(nil)
	p.task = nil
	p.busy.Store(false)
	if failure != nil {
		panic(*failure)
	}
}

func (p *pool) help(worker int) {
	for {
		watched := p.helpers[worker-1].await(func() bool { return isOpen(p.offer.Load(), worker) })
		if watched > crowded {
			time.Sleep(min(restFactor*watched, longestRest))
		}
		p.work(worker)
	}
}

func isOpen(offer int64, worker int) bool {
	return offer >= oneTask && int64(worker) <= offer%oneTask
}

// work claims and runs tasks until none is left for this worker.
func (p *pool) work(worker int) {
	for offer := p.offer.Load(); isOpen(offer, worker); offer = p.offer.Load() {
		if p.offer.CompareAndSwap(offer, offer-oneTask) {
			p.call(worker, p.n-int(offer/oneTask))
		}
	}
}

func (p *pool) call(worker, i int) {
	defer func() {
		if r := recover(); r != nil {
			failure := r // escapes, so it is declared only on this path
			p.failure.CompareAndSwap(nil, &failure)
		}
		if p.unfinished.Add(-1) == 0 {
			p.caller.wake()
		}
	}()
	p.task(worker, i)
}

// A sleeper is a goroutine that waits by spinning at first, and then by sleeping.
type sleeper struct {
	asleep atomic.Bool
	bell   chan struct{}
}

// await returns when ready has reported true, or after a wake. Whoever makes ready true
// must then call wake. The result is how long the spinning took.
func (s *sleeper) await(ready func() bool) time.Duration {
	watched := spin(ready)
	if watched > patience {
		s.asleep.Store(true)
		if !ready() || !s.asleep.CompareAndSwap(true, false) {
			<-s.bell
		}
	}
	return watched
}

func (s *sleeper) wake() {
	if s.asleep.Load() && s.asleep.CompareAndSwap(true, false) {
		s.bell <- struct{}{}
	}
}

// spin waits until ready reports true or patience runs out, and returns how long that took.
// Reading the clock between looks leaves most of the core to any thread that shares it.
func spin(ready func() bool) (waited time.Duration) {
	start, yieldAt := time.Now(), courtesy
	for waited <= patience && !ready() {
		if waited > yieldAt {
			runtime.Gosched()
			yieldAt += courtesy
		}
		waited = time.Since(start)
	}
	return waited
}
