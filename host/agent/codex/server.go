package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"agoja/host/agent"
	"agoja/host/proc"
)

// exitGrace is above the 2 s that Codex 0.177.4 takes to end its commands after its input closes.
const exitGrace = 3 * time.Second

// A client is whoever a thread's traffic goes to.
type client interface {
	// notify runs on the reader's goroutine, in order, and must not block.
	notify(method string, params gjson.Result)
	// serve answers a request from Codex, on a goroutine of its own. ctx ends if Codex withdraws it.
	serve(ctx context.Context, method string, params gjson.Result) (any, error)
	stderr() io.Writer
}

// A server is one `codex app-server` process. Its methods are safe from any goroutine.
type server struct {
	process *proc.Process
	tail    proc.Tail
	// userAgent starts with "NAME/VERSION", where the version is Codex's.
	userAgent string
	// life ends, with the reason as its cause, once all of the process's output is read.
	life context.Context

	writing sync.Mutex
	stdin   io.WriteCloser

	mu       sync.Mutex
	lastID   int64
	replies  map[int64]chan gjson.Result
	requests map[string]context.CancelFunc
	// clients are by the id of each of their threads, subagents' included.
	clients map[string]client
}

// startServer starts cmd and shakes hands. command is cmd as the user may be shown it.
func startServer(ctx context.Context, procs *proc.Family, cmd *exec.Cmd, command string) (*server, error) {
	s := &server{replies: map[int64]chan gjson.Result{}, requests: map[string]context.CancelFunc{}, clients: map[string]client{}}
	stdout, output := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, s, time.Second
	var err error
	if s.stdin, err = cmd.StdinPipe(); err == nil {
		s.process, err = procs.Start(cmd)
	}
	if err != nil {
		return nil, agent.Errorf(agent.CodeCLICrashed, "cannot start Codex: %w", err)
	}
	var end context.CancelCauseFunc
	s.life, end = context.WithCancelCause(context.Background())
	go func() { output.CloseWithError(cmp.Or(s.process.Wait(), errors.New("it exited unasked"))) }()
	go func() {
		err := proc.ReadLines(stdout, s.receive)
		_ = stdout.Close()
		s.process.Stop()
		failure := agent.Errorf(agent.CodeCLICrashed, "%s", strings.TrimSpace(fmt.Sprintf("Codex failed: %v\n%s", err, s.tail.String())))
		failure.Command = command
		end(failure)
	}()
	hello, err := s.call(ctx, "initialize", object{
		"clientInfo": object{"name": originator, "version": "1"}, "capabilities": object{"experimentalApi": true},
	})
	if err != nil {
		s.process.Stop()
		return nil, err
	}
	s.userAgent = hello.Get("userAgent").Str
	s.send(object{"method": "initialized"})
	return s, nil
}

// Write takes the process's standard error.
func (s *server) Write(p []byte) (int, error) {
	for _, c := range s.everyClient() {
		_, _ = c.stderr().Write(p)
	}
	return s.tail.Write(p)
}

func (s *server) send(frame object) {
	line := append(marshal(frame), '\n')
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.stdin.Write(line) // if the process is gone, the reader says why
}

// call returns the result of a request.
func (s *server) call(ctx context.Context, method string, params any) (gjson.Result, error) {
	reply := make(chan gjson.Result, 1)
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.replies[id] = reply
	s.mu.Unlock()
	go s.send(object{"id": id, "method": method, "params": params}) // a process that does not read must not hold up ctx
	select {
	case frame := <-reply:
		if failure := frame.Get("error"); failure.Exists() {
			return failure, agent.Errorf(agent.CodeCLI, "Codex refused %s: %.600s", method, failure.Get("message").Str)
		}
		return frame.Get("result"), nil
	case <-s.life.Done():
		return gjson.Result{}, context.Cause(s.life)
	case <-ctx.Done():
		return gjson.Result{}, context.Cause(ctx)
	}
}

// pages calls a method that lists things, until take returns false or the list ends.
func (s *server) pages(ctx context.Context, method string, params object, take func(gjson.Result) bool) error {
	for params = maps.Clone(params); ; {
		page, err := s.call(ctx, method, params)
		if err != nil {
			return err
		}
		for _, item := range page.Get("data").Array() {
			if !take(item) {
				return nil
			}
		}
		if params["cursor"] = page.Get("nextCursor").Str; params["cursor"] == "" {
			return nil
		}
	}
}

func (s *server) receive(line []byte) error {
	frame := gjson.ParseBytes(line)
	if !frame.IsObject() || !json.Valid(line) {
		return fmt.Errorf("it printed something that is not its protocol: %.200q", line)
	}
	fields := frame.Map()
	id, method, params := fields["id"], fields["method"].Str, fields["params"]
	switch {
	case method == "":
		s.mu.Lock()
		reply := s.replies[id.Int()]
		delete(s.replies, id.Int())
		s.mu.Unlock()
		if reply != nil {
			reply <- frame
		}
	case id.Exists():
		ctx, cancel := context.WithCancel(s.life)
		s.mu.Lock()
		s.requests[id.Raw] = cancel
		s.mu.Unlock()
		go s.answer(ctx, id.Raw, method, params)
	default:
		s.notify(method, params)
	}
	return nil
}

func (s *server) notify(method string, params gjson.Result) {
	if method == "serverRequest/resolved" {
		s.withdraw(params.Get("requestId").Raw)
	}
	thread := cmp.Or(params.Get("threadId").Str, params.Get("thread.id").Str)
	if thread == "" {
		for _, c := range s.everyClient() {
			c.notify(method, params)
		}
	} else if c := s.client(thread); c != nil {
		c.notify(method, params)
	}
}

func (s *server) answer(ctx context.Context, id, method string, params gjson.Result) {
	defer s.withdraw(id)
	var result any
	err := errors.New("no conversation of this run owns the thread")
	if c := s.client(params.Get("threadId").Str); c != nil {
		result, err = c.serve(ctx, method, params)
	}
	if err != nil {
		s.send(object{"id": json.RawMessage(id), "error": object{"code": -32601, "message": err.Error()}})
		return
	}
	s.send(object{"id": json.RawMessage(id), "result": result})
}

func (s *server) withdraw(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.requests[id]; cancel != nil {
		cancel()
		delete(s.requests, id)
	}
}

// claim sends a thread's traffic to c, unless it has a client already.
func (s *server) claim(thread string, c client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clients[thread] == nil {
		s.clients[thread] = c
	}
	return s.clients[thread] == c
}

func (s *server) unroute(c client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.clients, func(_ string, owner client) bool { return owner == c })
}

func (s *server) client(thread string) client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients[thread]
}

func (s *server) everyClient() []client {
	s.mu.Lock()
	defer s.mu.Unlock()
	distinct := map[client]bool{}
	for _, c := range s.clients {
		distinct[c] = true
	}
	return slices.Collect(maps.Keys(distinct))
}

// close returns when the process and all that it started are gone.
func (s *server) close() {
	_ = s.stdin.Close()
	select {
	case <-s.process.Done():
	case <-time.After(exitGrace):
	}
	s.process.Stop()
}
