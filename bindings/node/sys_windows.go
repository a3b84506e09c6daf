package node

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

func errnoName(errno syscall.Errno) string {
	return map[syscall.Errno]string{
		windows.ERROR_DIR_NOT_EMPTY: "ENOTEMPTY", windows.ERROR_SHARING_VIOLATION: "EBUSY", windows.ERROR_DIRECTORY: "ENOTDIR",
		syscall.EISDIR: "EISDIR", syscall.EINVAL: "EINVAL", syscall.EBADF: "EBADF", syscall.ESRCH: "ESRCH",
		syscall.ENOBUFS: "ENOBUFS", syscall.ETIMEDOUT: "ETIMEDOUT",
	}[errno]
}

func signalName(signal syscall.Signal) string {
	return map[syscall.Signal]string{syscall.SIGHUP: "SIGHUP", syscall.SIGINT: "SIGINT", syscall.SIGKILL: "SIGKILL", syscall.SIGTERM: "SIGTERM"}[signal]
}

// signalNumber returns 0 for an unknown name.
func signalNumber(name string) syscall.Signal {
	for signal := syscall.SIGHUP; signal <= syscall.SIGTERM; signal++ {
		if signalName(signal) == name {
			return signal
		}
	}
	return 0
}

// killProcess ends the process whatever the signal, as Node does on Windows.
func killProcess(pid int, signal syscall.Signal) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return syscall.ESRCH
	}
	if signal == 0 {
		return process.Release()
	}
	return process.Kill()
}
