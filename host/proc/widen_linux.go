package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// widen lets a pipe hold more, so that its two ends take turns less often.
func widen(pipe *os.File) {
	const size = 512 << 10
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size) }) // a user's pipes share a quota
	}
}
