package node

import (
	"io"

	"github.com/dop251/goja"
	"golang.org/x/term"

	"agoja/host/proc"
)

const (
	stdin = iota
	stdout
	stderr
)

func (rt *Runtime) output(fd int) io.Writer {
	if fd == stderr {
		return rt.config.Stderr
	}
	return rt.config.Stdout
}

// terminal returns the OS descriptor behind a standard stream, if that is a terminal.
func (rt *Runtime) terminal(fd int) (int, bool) {
	var stream any
	switch fd {
	case stdin:
		stream = rt.config.Stdin
	case stdout, stderr:
		stream = rt.output(fd)
	}
	file, ok := stream.(interface{ Fd() uintptr })
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func (rt *Runtime) isTerminal(fd int) bool {
	_, ok := rt.terminal(fd)
	return ok
}

func (rt *Runtime) terminalSize(a args) any {
	real, ok := rt.terminal(a.integer(0, "fd", stdout))
	if !ok {
		return nil
	}
	columns, rows, _ := term.GetSize(real) // stays 0 by 0, as in Node, on a terminal that has no size
	return rt.object("columns", columns, "rows", rows)
}

func (rt *Runtime) hasColors(fd int) bool {
	env := rt.config.Env
	if force := proc.Getenv(env, "FORCE_COLOR"); force != "" {
		return force != "0" && force != "false"
	}
	return proc.Getenv(env, "NO_COLOR") == "" && proc.Getenv(env, "TERM") != "dumb" && rt.isTerminal(fd)
}

// patchedStream returns process.stdout or stderr if the script has replaced its write, as it does to capture the console.
func (rt *Runtime) patchedStream(fd int) goja.Value {
	streams := rt.modules["./stdio.cjs"]
	if streams == nil {
		return nil
	}
	stream := field(streams, [...]string{stdout: "stdout", stderr: "stderr"}[fd]).ToObject(rt.vm)
	if stream.Get("write").SameAs(stream.Prototype().Get("write")) {
		return nil
	}
	return stream
}
