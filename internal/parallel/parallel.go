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
	// looksPerYield is how often it looks before offering its core to other goroutines.
	looksPerYield = 4096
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
	p.caller.await(func() bool { return p.unfinished.Load() == 0 })

	failure := p.failure.Swap(nil)
	p.task = nil
	p.busy.Store(false)
	if failure != nil {
		panic(*failure)
	}
}

func (p *pool) help(worker int) {
	for {
		p.helpers[worker-1].await(func() bool { return isOpen(p.offer.Load(), worker) })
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

// await returns once ready reports true. Whoever makes it true must then call wake.
func (s *sleeper) await(ready func() bool) {
	for !spin(ready) {
		s.asleep.Store(true)
		if ready() && s.asleep.CompareAndSwap(true, false) {
			return
		}
		<-s.bell
	}
}

func (s *sleeper) wake() {
	if s.asleep.Load() && s.asleep.CompareAndSwap(true, false) {
		s.bell <- struct{}{}
	}
}

// spin reports whether ready came true before patience ran out.
func spin(ready func() bool) bool {
	var start time.Time
	for {
		for range looksPerYield {
			if ready() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > patience {
			return false
		}
		runtime.Gosched()
	}
}
