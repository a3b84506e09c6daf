package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// A run mostly waits, and should then be small, but an interpreter at work makes garbage
// so fast that a small heap would be collected all the time. No one GOGC suits both.
const (
	// busyRate is in bytes allocated a second.
	busyRate = 16 << 20
	// A busy heap may grow by busyRoom, or by busyPercent if that is more.
	busyRoom    = 16 << 20
	busyPercent = 200
	idlePercent = 40
	// gcFloor is the heap below which Go, at GOGC=100, does not collect.
	gcFloor     = 4 << 20
	paceRecheck = 100 * time.Millisecond
)

// gcPercent returns the GOGC for a live heap of that size, in a process that allocates at that rate.
func gcPercent(live uint64, rate float64) int {
	if rate < busyRate {
		return idlePercent
	}
	return max(busyPercent, int(100*busyRoom/max(live, gcFloor)))
}

// A pacer looks at the heap after each collection, and by the clock while the process is busy.
// It leaves the collector alone once a command has set its own pace.
type pacer struct {
	mu        sync.Mutex
	recheck   *time.Timer
	watching  sync.Once
	since     time.Time
	allocated uint64
	percent   int
}

// paceGC takes start-up for busy, so that a small installed hook never collects.
func paceGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	p := &pacer{since: time.Now()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recheck = time.AfterFunc(paceRecheck, p.look)
	p.set(gcPercent(0, busyRate))
}

// paceGCForIndex is for a command whose heap is mostly the index of conversations, which stays.
func paceGCForIndex() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}

func (p *pacer) set(percent int) {
	if percent != p.percent {
		p.percent = percent
		debug.SetGCPercent(percent)
	}
}

func (p *pacer) look() {
	p.mu.Lock()
	defer p.mu.Unlock()
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/gogc:percent"}}
	if metrics.Read(heap); int(heap[2].Value.Uint64()) != p.percent {
		return
	}
	p.watching.Do(p.watchCollections)
	live, allocated := heap[0].Value.Uint64(), heap[1].Value.Uint64()
	p.set(gcPercent(live, float64(allocated-p.allocated)/time.Since(p.since).Seconds()))
	if p.since, p.allocated = time.Now(), allocated; p.percent != idlePercent {
		p.recheck.Reset(paceRecheck)
	}
}

func (p *pacer) watchCollections() {
	runtime.AddCleanup(new(*int), func(p *pacer) {
		p.watchCollections()
		p.look()
	}, p)
}
