package node

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agoja/host/flow"
	"agoja/host/proc"
)

// A command is a child to start, with the script's options already read. Its methods may be called off the loop.
type command struct {
	procs *proc.Family
	argv  []string
	// line is the text that a shell is to run, if one is.
	line       string
	dir        string
	env        []string
	streams    [3]childStream
	input      content
	timeout    time.Duration
	killSignal syscall.Signal
	maxBuffer  int
}

// A childStream is a pipe to the script, or else what the child is given directly; nil is nothing.
type childStream struct {
	piped  bool
	direct any
}

// An ending is how a child finished. It is what a journal keeps.
type ending struct {
	Ran    bool    `json:"ran"`
	Pid    int     `json:"pid"`
	Status *int    `json:"exitCode"`
	Signal string  `json:"signal,omitempty"`
	Stdout content `json:"stdout"`
	Stderr content `json:"stderr"`
	// Fault is the code of what kept the child from starting or finishing, such as ENOENT or ETIMEDOUT.
	Fault string `json:"fault,omitempty"`
	Errno int    `json:"errno,omitempty"`
}

func (e *ending) setFault(err error) {
	code, errno := errnoOf(err)
	e.Fault, e.Errno = cmp.Or(code, "UNKNOWN"), -int(errno)
}

func (e *ending) failed() bool { return e.Fault != "" || e.Status == nil || *e.Status != 0 }

func (c *command) String() string { return cmp.Or(c.line, strings.Join(c.argv, " ")) }

// begin gives the command its place in the run. Only the variables that the script set identify it.
func (c *command) begin(ctx context.Context, inherited []string) *flow.Call {
	changed := slices.DeleteFunc(slices.Clone(c.env), func(entry string) bool { return slices.Contains(inherited, entry) })
	slices.Sort(changed)
	return flow.Begin(ctx, flow.Command, struct {
		Command string   `json:"command"`
		Argv    []string `json:"argv"`
		Cwd     string   `json:"cwd"`
		Input   content  `json:"input,omitempty"`
		Env     []string `json:"env,omitempty"`
	}{c.String(), c.argv, c.dir, c.input.identity(), changed})
}

// A child is a command that has started.
type child struct {
	*command
	cmd     *exec.Cmd
	process *proc.Process
	// pipes are our ends.
	pipes [3]*os.File
}

func (c *command) start() (*child, error) {
	if _, err := os.Stat(c.dir); err != nil {
		return nil, err
	}
	search := c.env
	if proc.Getenv(search, "PATH") == "" {
		search = proc.Setenv(search, "PATH", "/usr/bin:/bin")
	}
	path, err := proc.LookPath(c.argv[0], c.dir, search)
	if err != nil {
		return nil, err
	}
	// WaitDelay is for a grandchild that keeps an inherited stream open.
	ch := &child{command: c, cmd: &exec.Cmd{Path: path, Args: c.argv, Dir: c.dir, Env: c.env, WaitDelay: time.Second}}
	prepareShell(ch.cmd, c.line)
	var given [3]any
	for fd, stream := range c.streams {
		if given[fd] = stream.direct; !stream.piped {
			continue
		}
		ours, theirs, err := os.Pipe()
		if err != nil {
			ch.closePipes()
			return nil, err
		}
		if fd == stdin {
			ours, theirs = theirs, ours
		}
		defer theirs.Close()
		ch.pipes[fd], given[fd] = ours, theirs
	}
	ch.cmd.Stdin, _ = given[stdin].(io.Reader)
	ch.cmd.Stdout, _ = given[stdout].(io.Writer)
	ch.cmd.Stderr, _ = given[stderr].(io.Writer)
	if ch.process, err = c.procs.Start(ch.cmd); err != nil {
		ch.closePipes()
		return nil, err
	}
	return ch, nil
}

func (ch *child) closePipes() {
	for _, pipe := range ch.pipes {
		_ = pipe.Close() // nil and closed files only return an error
	}
}

// wait waits for the child itself, though its pipes may stay open.
func (ch *child) wait() ending {
	<-ch.process.Done()
	end := ending{Ran: true, Pid: ch.process.Pid()}
	if status, ok := ch.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		end.Signal = signalName(status.Signal())
	} else {
		end.Status = new(ch.cmd.ProcessState.ExitCode())
	}
	return end
}

// abandon ends the child with the script's choice of signal, and then all that it started.
func (ch *child) abandon() {
	_ = ch.process.Signal(ch.killSignal) // it may have exited, leaving only descendants
	select {
	case <-ch.process.Done():
	case <-time.After(proc.Grace):
	}
	ch.process.Stop()
	ch.closePipes()
}

// collect gathers the child's output until it has exited and its pipes have
// closed. live, unless nil, sees each piece as it comes and must not keep it.
func (ch *child) collect(ctx context.Context, live func(fd int, data []byte)) (ending, error) {
	limited, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	if ch.timeout > 0 {
		defer time.AfterFunc(ch.timeout, func() { giveUp(syscall.ETIMEDOUT) }).Stop()
	}
	abandoned := make(chan struct{})
	spare := context.AfterFunc(limited, func() {
		defer close(abandoned)
		ch.abandon()
	})

	var outputs [3]capture
	var copying sync.WaitGroup
	for fd := stdout; fd <= stderr; fd++ {
		if outputs[fd] = (capture{fd: fd, room: ch.maxBuffer, live: live, overflow: giveUp}); ch.pipes[fd] != nil {
			copying.Go(func() { _, _ = io.Copy(&outputs[fd], ch.pipes[fd]) }) // it fails only when abandoned
		}
	}
	copying.Wait()
	end := ch.wait()
	end.Stdout, end.Stderr = outputs[stdout].kept.Bytes(), outputs[stderr].kept.Bytes()
	if spare() {
		ch.closePipes()
		return end, nil
	}
	if <-abandoned; ctx.Err() != nil {
		return ending{}, context.Cause(ctx)
	}
	end.setFault(context.Cause(limited))
	return end, nil
}

// A capture keeps the output that fits in maxBuffer.
type capture struct {
	kept     bytes.Buffer
	fd, room int
	live     func(fd int, data []byte)
	overflow context.CancelCauseFunc
}

func (c *capture) Write(data []byte) (int, error) {
	fitting := data[:min(len(data), c.room)]
	if len(fitting) < len(data) {
		c.overflow(syscall.ENOBUFS)
	}
	if c.live != nil && len(fitting) > 0 {
		c.live(c.fd, fitting)
	}
	c.room -= len(fitting)
	c.kept.Write(fitting)
	return len(data), nil
}

// run starts and collects the command, or replays it. started is called only if it is live.
// An error means that the command was refused or cut off; its own failure is in the ending.
func (c *command) run(ctx context.Context, call *flow.Call, started func(*child), live func(int, []byte)) (ending, error) {
	end, err := flow.Do(call, func() (ending, error) {
		if ctx.Err() != nil {
			return ending{}, context.Cause(ctx)
		}
		end := ending{Ran: true}
		ch, err := c.start()
		if errors.Is(err, proc.ErrClosed) {
			return ending{}, err
		} else if err != nil {
			end.setFault(err)
		} else {
			started(ch)
			if end, err = ch.collect(ctx, live); err != nil {
				return end, err
			}
		}
		if end.failed() {
			// The journal must know, so that a resume tries again a failure that ended the run.
			return end, errors.New("Command failed: " + c.String())
		}
		return end, nil
	})
	if end.Ran {
		err = nil
	}
	return end, err
}
