package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"agoja/host/agent"
	"agoja/host/proc"
)

// A process is one CLI and the control traffic with it. Its reader never waits
// for anything but the CLI, so no request starves behind a message.
type process struct {
	child   *proc.Process
	stdin   io.WriteCloser
	stderr  proc.Tail
	command string
	// owner is nil while the process is a spare.
	owner atomic.Pointer[conversation]
	// heard is when the last frame came or the last request was answered, in Unix nanoseconds.
	heard atomic.Int64

	// life ends, with an *agent.Error, as soon as the process is of no more use.
	life context.Context
	fail context.CancelCauseFunc
	// gone is closed when it has exited, its output is read and its descendants have ended.
	gone chan struct{}

	mu       sync.Mutex
	requests int
	waiting  map[string]chan gjson.Result
	serving  map[string]context.CancelFunc
	outbox   [][]byte
	writing  bool
}

func startProcess(link *agent.Link, template *exec.Cmd, owner *conversation, moreArgs ...string) (*process, error) {
	cmd := exec.Command(template.Path, append(append([]string{}, template.Args[1:]...), moreArgs...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = template.Dir, template.Env, time.Second
	p := &process{command: link.Describe(cmd), gone: make(chan struct{}), waiting: map[string]chan gjson.Result{}, serving: map[string]context.CancelFunc{}}
	p.life, p.fail = context.WithCancelCause(context.Background())
	p.owner.Store(owner)
	p.touch()

	// With a pipe of our own, Wait cannot close it before the last frame is read.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	cmd.Stdout, cmd.Stderr = childEnd, stderrOf{p}
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		p.child, err = link.Procs.Start(cmd)
	}
	if err != nil {
		stdout.Close()
		return nil, p.errorf(agent.CodeCLINotFound, "cannot start Claude Code: %v", err)
	}
	go p.run(stdout)
	return p, nil
}

type stderrOf struct{ p *process }

func (w stderrOf) Write(text []byte) (int, error) {
	if c := w.p.owner.Load(); c != nil {
		_, _ = c.link.Stderr().Write(text)
	}
	return w.p.stderr.Write(text)
}

func (p *process) run(stdout *os.File) {
	defer close(p.gone)
	swept := make(chan struct{})
	go func() {
		defer close(swept)
		<-p.child.Done()
		p.child.Stop() // a CLI that was killed leaves its commands running
		_ = stdout.SetReadDeadline(time.Now().Add(proc.Grace))
	}()
	readErr := proc.ReadLines(stdout, p.route)
	if readErr == nil {
		select {
		case <-p.child.Done():
		case <-time.After(proc.Grace):
			readErr = errors.New("it closed its output")
		}
	}
	stdout.Close()
	if readErr != nil {
		p.child.Stop()
	}
	exit := cmp.Or(p.child.Wait(), errors.New("exit status 0"))
	p.fail(p.errorf(agent.CodeCLICrashed, "Claude Code ended unexpectedly: %v", cmp.Or(readErr, exit)))
	<-swept
}

// errorf makes an error that shows the CLI's last words and how to start it by hand.
func (p *process) errorf(code agent.Code, format string, args ...any) *agent.Error {
	err := agent.Errorf(code, format, args...)
	if tail := p.stderr.String(); tail != "" {
		err.Message += "\nIts last lines on standard error:\n" + tail
	}
	err.Message += "\nIt was started as: " + p.command
	err.Command = p.command
	return err
}

// kill fails every waiter with cause and ends the process.
func (p *process) kill(cause error) {
	p.fail(cause)
	go p.child.Stop()
}

func (p *process) touch() { p.heard.Store(time.Now().UnixNano()) }

func (p *process) silence() time.Duration { return time.Since(time.Unix(0, p.heard.Load())) }

func (p *process) route(line []byte) error {
	p.touch()
	kind := gjson.GetBytes(line, "type").Str
	if kind == "" || !gjson.ValidBytes(line) {
		return fmt.Errorf("it printed a line that is not one of its messages: %.200q", line)
	}
	switch kind {
	case "control_response":
		response := gjson.GetBytes(line, "response")
		p.mu.Lock()
		reply := p.waiting[response.Get("request_id").Str]
		p.mu.Unlock()
		select {
		case reply <- response:
		default:
		}
	case "control_request":
		p.serve(gjson.GetBytes(line, "request_id").Str, gjson.GetBytes(line, "request"))
	case "control_cancel_request":
		p.abandon(gjson.GetBytes(line, "request_id").Str)
	default:
		if c := p.owner.Load(); c != nil {
			c.receive(agent.Message{Type: kind, JSON: line})
		}
	}
	return nil
}

// serve answers one of the CLI's requests on a goroutine of its own.
func (p *process) serve(id string, request gjson.Result) {
	c := p.owner.Load()
	if c == nil {
		p.send(object{"type": "control_response", "response": object{"subtype": "error", "request_id": id, "error": "no conversation yet"}})
		return
	}
	key := c.admit(id, request)
	ctx, cancel := context.WithCancel(p.life)
	p.mu.Lock()
	p.serving[key] = cancel
	p.mu.Unlock()
	go func() {
		defer p.abandon(key)
		response := object{"subtype": "success", "request_id": id}
		if answer, err := c.serve(ctx, request); err != nil {
			response["subtype"], response["error"] = "error", err.Error()
		} else {
			response["response"] = answer
		}
		p.touch()
		p.send(object{"type": "control_response", "response": response})
	}()
}

func (p *process) abandon(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cancel := p.serving[key]; cancel != nil {
		cancel()
		delete(p.serving, key)
	}
}

func (p *process) isServing() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.serving) > 0
}

// send queues a frame. It never blocks, so a CLI that has stopped reading cannot hang its caller.
func (p *process) send(frame object) {
	line, err := json.Marshal(frame)
	if err != nil {
		p.kill(p.errorf(agent.CodeCLICrashed, "cannot encode a message for Claude Code: %v", err))
		return
	}
	p.enqueue(append(line, '\n'))
}

// enqueue adds a line to the outbox; nil closes the CLI's input.
func (p *process) enqueue(line []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outbox = append(p.outbox, line)
	if !p.writing {
		p.writing = true
		go p.drainOutbox()
	}
}

func (p *process) drainOutbox() {
	for {
		p.mu.Lock()
		lines := p.outbox
		p.outbox, p.writing = nil, len(lines) > 0
		p.mu.Unlock()
		if len(lines) == 0 {
			return
		}
		for _, line := range lines {
			if line == nil {
				p.stdin.Close()
			} else if _, err := p.stdin.Write(line); err != nil {
				// If it is exiting, its own last words make the better error.
				time.AfterFunc(proc.Grace, func() { p.kill(p.errorf(agent.CodeCLICrashed, "Claude Code closed its input")) })
			}
		}
	}
}

// call sends a control request and waits for its reply.
func (p *process) call(ctx context.Context, subtype string, fields object) (gjson.Result, error) {
	request := object{"subtype": subtype}
	for name, value := range fields {
		request[name] = value
	}
	reply := make(chan gjson.Result, 1)
	p.mu.Lock()
	p.requests++
	id := strconv.Itoa(p.requests)
	p.waiting[id] = reply
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, id)
	}()
	p.send(object{"type": "control_request", "request_id": id, "request": request})
	select {
	case response := <-reply:
		if response.Get("subtype").Str != "success" {
			return response, agent.Errorf(agent.CodeCLI, "Claude Code refused %s: %s", subtype, response.Get("error").Str)
		}
		return response.Get("response"), nil
	case <-p.life.Done():
		return gjson.Result{}, context.Cause(p.life)
	case <-ctx.Done():
		return gjson.Result{}, context.Cause(ctx)
	}
}

// end asks the CLI to save and exit, and waits until it is gone. Closing its
// input alone would make it wait for its background commands.
func (p *process) end() {
	p.send(object{"type": "control_request", "request_id": "end", "request": object{"subtype": "end_session"}})
	p.enqueue(nil)
	select {
	case <-p.gone:
	case <-time.After(proc.Grace):
		p.child.Stop()
		<-p.gone
	}
}
