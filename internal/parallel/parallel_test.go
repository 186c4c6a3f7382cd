package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// withCores gives the test a pool of its own, whatever the size of the machine.
func withCores(t *testing.T, cores int) {
	t.Helper()
	pool, procs := shared, runtime.GOMAXPROCS(cores)
	shared = newPool(cores)
	t.Cleanup(func() {
		shared = pool
		runtime.GOMAXPROCS(procs)
	})
}

// checkLoop fails unless each of n tasks runs once, on a worker below limit that is not in use.
func checkLoop(t *testing.T, n, limit int, also func()) {
	t.Helper()
	runs, inUse := make([]int, n), make([]atomic.Bool, Workers())
	For(n, func(worker, i int) {
		if worker >= limit || inUse[worker].Swap(true) {
			t.Errorf("task %d was given worker %d", i, worker)
		}
		also()
		runs[i]++
		inUse[worker].Store(false)
	})
	for i, count := range runs {
		if count != 1 {
			t.Errorf("task %d of %d ran %d times", i, n, count)
		}
	}
}

func TestEachTaskRunsOnce(t *testing.T) {
	withCores(t, 4)
	for _, procs := range []int{4, 1, 2, 6} {
		runtime.GOMAXPROCS(procs)
		for round := range 500 {
			checkLoop(t, round%13, min(procs, 4), runtime.Gosched)
		}
	}
}

func TestNestedAndConcurrentLoops(t *testing.T) {
	withCores(t, 3)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 100 {
				checkLoop(t, 5, 3, func() { checkLoop(t, 3, 3, runtime.Gosched) })
			}
		})
	}
	callers.Wait()
}

// together runs n tasks that can finish only if they all run at once.
func together(n int, then func(worker int)) {
	var arrived sync.WaitGroup
	arrived.Add(n)
	For(n, func(worker, _ int) {
		arrived.Done()
		arrived.Wait()
		then(worker)
	})
}

func TestSleepersAreWoken(t *testing.T) {
	withCores(t, 3)
	for range 5 {
		var finished atomic.Int32
		together(3, func(worker int) {
			time.Sleep(time.Duration(worker) * 5 * patience)
			finished.Add(1)
		})
		if finished.Load() != 3 {
			t.Fatal("For returned before its tasks had")
		}
		for !shared.helpers[0].asleep.Load() || !shared.helpers[1].asleep.Load() {
			time.Sleep(patience)
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	withCores(t, 2)
	for _, culprit := range []int{0, 1, 0} {
		func() {
			defer func() {
				if got := recover(); got != culprit {
					t.Errorf("recovered %v, want %d", got, culprit)
				}
			}()
			together(2, func(worker int) {
				if worker == culprit {
					panic(worker)
				}
			})
		}()
	}
}

// AllocsPerRun sets GOMAXPROCS to 1, so this goes to the pool directly.
func TestLoopsDoNotAllocate(t *testing.T) {
	p, task := newPool(2), func(int, int) { runtime.Gosched() }
	if count := testing.AllocsPerRun(100, func() { p.run(10, 1, task) }); count > 0 {
		t.Errorf("%v allocations", count)
	}
}

// BenchmarkFor alternates ten uneven tasks with about half as much serial work.
func BenchmarkFor(b *testing.B) {
	var results [10][16]float64
	task := func(_, i int) {
		x := results[i][0]
		for range 1500 - 70*i {
			x = x/2 + 1
		}
		results[i][0] = x
	}
	for b.Loop() {
		For(len(results), task)
		for i := range 5 {
			task(0, i)
		}
	}
}
