package cli

import (
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"agoja/host/agojatest"
)

var garbage []byte

func TestTheHeapHasRoomOnlyWhileTheProcessIsBusy(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	idle := func() bool {
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(percent)
		return percent[0].Value.Uint64() == idlePercent
	}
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
}

func TestABusyHeapGrowsByAFixedRoomOrInProportion(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 5 << 20: 320, 1 << 30: 200} {
		if got := gcPercent(live, busyRate); got != want {
			t.Errorf("%d live bytes give GOGC=%d, want %d", live, got, want)
		}
	}
}
