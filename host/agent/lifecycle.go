package agent

import (
	"context"
	"sync"

	"agoja/host/hook"
)

// A lifecycle raises SessionStart and SessionEnd once for a session, however many processes serve it.
type lifecycle struct {
	mu      sync.Mutex
	started bool
	// base holds the fields that all of the conversation's events share.
	base map[string]any
	// pending is SessionStart's answer, until a prompt can carry it to the model.
	pending hook.Answer
}

// before raises SessionStart if e is the conversation's first event. It returns
// what SessionStart said if e is the prompt that must carry it.
func (c *lifecycle) before(ctx context.Context, l *Link, e hook.Event) hook.Answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.started || e.Name == hook.UserPromptSubmit {
		c.base = map[string]any{"session_id": e.Get("session_id").Str, "transcript_path": e.Get("transcript_path").Str, "cwd": l.Dir}
	}
	if !c.started {
		c.started = true
		c.pending = l.decide(ctx, l.Chain(), c.event(hook.SessionStart, "source", startSource(l.Options))).Answer
		for field := range c.pending.Extra {
			l.Warnf("a SessionStart handler's %s has an effect only under `agoja hook`", field)
		}
	}
	if e.Name != hook.UserPromptSubmit {
		return hook.Answer{}
	}
	answer := c.pending
	c.pending = hook.Answer{}
	return answer
}

// end raises SessionEnd, after SessionStart if the conversation had no event to raise that.
func (c *lifecycle) end(l *Link, id string) {
	ctx, done := l.Context(context.Background())
	defer done()
	c.before(ctx, l, hook.NewEvent(hook.SessionEnd, map[string]any{"session_id": id}))
	c.mu.Lock()
	e := c.event(hook.SessionEnd, "reason", "other")
	c.mu.Unlock()
	l.decide(ctx, l.Chain(), e)
}

func (c *lifecycle) event(name, field, value string) hook.Event {
	fields := map[string]any{field: value}
	for key, shared := range c.base {
		fields[key] = shared
	}
	return hook.NewEvent(name, fields)
}

func startSource(o Options) string {
	switch {
	case o.Get("forkSession").Bool():
		return "fork"
	case o.Has("resume") || o.Get("continue").Bool():
		return "resume"
	}
	return "startup"
}
