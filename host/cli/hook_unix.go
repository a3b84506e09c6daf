//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// reserveStdout returns the only way left to standard output. Whatever else is written there, by a script that opens
// /dev/stdout for one, goes to standard error: a stray line before the answer makes the CLI ignore a denial.
func reserveStdout() (*os.File, error) {
	const firstFree = 3
	reserved, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, firstFree)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(reserved), "standard output"), unix.Dup2(unix.Stderr, unix.Stdout)
}
