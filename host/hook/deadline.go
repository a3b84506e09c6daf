package hook

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"
)

// A deadline is a timer that stands still while anything holds a pause on it.
type deadline struct {
	mu      sync.Mutex
	timer   *time.Timer
	left    time.Duration
	since   time.Time
	pauses  int
	stopped bool
}

func startDeadline(limit time.Duration, expire func()) *deadline {
	if limit == 0 {
		return &deadline{stopped: true}
	}
	return &deadline{timer: time.AfterFunc(limit, expire), left: limit, since: time.Now()}
}

func (d *deadline) pause(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pauses += n
	switch {
	case d.stopped:
	case n > 0 && d.pauses == 1:
		d.timer.Stop()
		d.left -= time.Since(d.since)
	case n < 0 && d.pauses == 0:
		d.since = time.Now()
		d.timer.Reset(d.left)
	}
}

func (d *deadline) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.stopped {
		d.stopped = true
		d.timer.Stop()
	}
}

type (
	deadlineKey struct{}
	activeKey   struct{}
)

// Pause stops the deadline of the handler that ctx belongs to, if any, until
// resume is called: while it waits to start, for a person or for a turn.
func Pause(ctx context.Context) (resume func()) {
	d, ok := ctx.Value(deadlineKey{}).(*deadline)
	if !ok {
		return func() {}
	}
	d.pause(1)
	return sync.OnceFunc(func() { d.pause(-1) })
}

// ActiveVariable is the environment variable that tells an installed `agoja hook`
// which handlers are waiting for the conversation that it serves.
const ActiveVariable = "AGOJA_ACTIVE_HANDLERS"

func active(ctx context.Context) []string {
	ids, _ := ctx.Value(activeKey{}).([]string)
	return ids
}

func withActive(ctx context.Context, ids ...string) context.Context {
	return context.WithValue(ctx, activeKey{}, slices.Concat(active(ctx), ids))
}

// InHandler reports whether ctx is that of a handler, or of work that one started.
func InHandler(ctx context.Context) bool { return len(active(ctx)) > 0 }

// ExportActive returns the value of ActiveVariable for a CLI started under ctx, or "".
func ExportActive(ctx context.Context) string {
	if !InHandler(ctx) {
		return ""
	}
	text, _ := json.Marshal(active(ctx))
	return string(text)
}

// ImportActive makes Decide skip the handlers that a value of ActiveVariable names.
func ImportActive(ctx context.Context, value string) context.Context {
	var ids []string
	if json.Unmarshal([]byte(value), &ids) != nil {
		return ctx
	}
	return withActive(ctx, ids...)
}
