package flow

import (
	"os"

	"golang.org/x/sys/unix"
)

// uncache frees the system's copy of a file's first size bytes, which are on disk. A journal
// that is seldom read would otherwise take new memory for all that it writes, which is slow.
func uncache(file *os.File, size int64) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.Fadvise(int(fd), 0, size, unix.FADV_DONTNEED) }) // it is only advice
	}
}
