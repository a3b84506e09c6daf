//go:build unix

package node

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func errnoName(errno syscall.Errno) string { return unix.ErrnoName(errno) }

func signalName(signal syscall.Signal) string { return unix.SignalName(signal) }

// signalNumber returns 0 for an unknown name.
func signalNumber(name string) syscall.Signal { return unix.SignalNum(name) }

func killProcess(pid int, signal syscall.Signal) error { return unix.Kill(pid, signal) }
