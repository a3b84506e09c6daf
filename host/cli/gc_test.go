package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"agoja/host/agojatest"
)

var garbage []byte

func TestTheHeapHasRoomOnlyWhileTheProcessIsBusy(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	idle := func() bool { return percent() == idlePercent }
	paceGC()
	for range 2 {
		agojatest.Eventually(t, "a small heap", idle)
		agojatest.Eventually(t, "room for garbage", func() bool {
			for range 1000 {
				garbage = make([]byte, 8<<10)
			}
			return !idle()
		})
	}
	agojatest.Eventually(t, "a small heap", idle)
	debug.SetGCPercent(77)
	for began := time.Now(); time.Since(began) < 2*paceRecheck; runtime.GC() {
		if percent() != 77 {
			t.Fatal("the pacer overrode a command's own setting")
		}
	}
}

func TestABusyHeapGrowsByAFixedRoomOrInProportion(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 5 << 20: 320, 1 << 30: 200} {
		if got := gcPercent(live, busyRate); got != want {
			t.Errorf("%d live bytes give GOGC=%d, want %d", live, got, want)
		}
	}
}
