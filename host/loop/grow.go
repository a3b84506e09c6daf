package loop

// GrowStack gives the calling goroutine at once the stack that goja will need. Go would otherwise
// double it several times, each time reading the binary's tables for every frame, which in a new
// process means page faults. Any goroutine.
//
//go:noinline
func GrowStack() {
	var room [24 << 10]byte
	occupy(room[:])
}

//go:noinline
func occupy([]byte) {}
