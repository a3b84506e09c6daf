//go:build unix

package transcript

import "golang.org/x/sys/unix"

// stampOf fails for anything but a regular file with something in it.
func stampOf(path string) (stamp, bool) {
	var status unix.Stat_t
	if unix.Stat(path, &status) != nil || status.Mode&unix.S_IFMT != unix.S_IFREG {
		return stamp{}, false
	}
	return stamp{status.Size, status.Mtim.Nano(), status.Ctim.Nano()}, status.Size > 0
}

func isRunning(pid int) bool { return unix.Kill(pid, 0) == nil }
