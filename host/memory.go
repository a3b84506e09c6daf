package host

import (
	"fmt"
	"runtime/metrics"
	"strconv"
	"time"

	"agoja/host/proc"
)

const (
	memoryVariable = "AGOJA_MAX_MEMORY_MB"
	// DefaultMaxMemoryMB bounds the heap of all of a run's scripts together, since goja has no limit of its own.
	DefaultMaxMemoryMB = 4096
)

// limitMemory fails the run, rather than the machine, when a script allocates without end.
func (h *Host) limitMemory() error {
	limit := uint64(DefaultMaxMemoryMB)
	if given := proc.Getenv(h.config.Env, memoryVariable); given != "" {
		var err error
		if limit, err = strconv.ParseUint(given, 10, 32); err != nil || limit == 0 {
			return fmt.Errorf("%s is %q; set it to a number of megabytes", memoryVariable, given)
		}
	}
	go func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for {
			select {
			case <-h.ctx.Done():
				return
			case <-ticker.C:
			}
			if metrics.Read(live); live[0].Value.Uint64()>>20 > limit {
				h.halt(fmt.Errorf("the script holds more than %d MB of memory; look for something that grows without end, or raise %s", limit, memoryVariable))
			}
		}
	}()
	return nil
}
