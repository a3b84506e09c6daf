package backtest

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"agoja/host/hook"
	"agoja/host/transcript"
)

// Guards are one load of a script.
type Guards interface {
	Hooks() hook.Chain
	// Stopped reports whether the script has died, as when a handler had to be interrupted.
	Stopped() bool
	Close()
}

// window is how many calls may be read ahead of the oldest that has no decision yet.
const window = 1000

type trial struct {
	call     transcript.ToolCall
	decision chan hook.Decision
}

// judge decides the calls of each conversation in order, several conversations at once, and visits all in the order of the store.
func (t Test) judge(ctx context.Context, visit func(transcript.ToolCall, hook.Decision)) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	trials := make(chan trial, window)
	go func() {
		defer close(trials)
		if err := t.deal(ctx, fail, trials); err != nil {
			fail(err)
		}
	}()
	for next := range trials {
		select {
		case decision := <-next.decision:
			visit(next.call, decision)
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// deal sends each call to its conversation's goroutine and to all, and returns when those goroutines have ended.
func (t Test) deal(ctx context.Context, fail context.CancelCauseFunc, all chan<- trial) error {
	var judges errgroup.Group
	judges.SetLimit(runtime.GOMAXPROCS(0))
	var conversation *string
	own := make(chan trial)
	err := t.Store.ToolCalls(ctx, t.Filter, func(call transcript.ToolCall) error {
		if conversation == nil || call.SessionID != *conversation {
			close(own)
			calls := make(chan trial, window)
			conversation, own = &call.SessionID, calls
			judges.Go(func() error {
				if err := t.decide(ctx, calls); err != nil {
					fail(err)
				}
				return nil
			})
		}
		next := trial{call, make(chan hook.Decision, 1)}
		select {
		case own <- next:
			all <- next
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	})
	close(own)
	_ = judges.Wait() // they report through fail
	return err
}

func (t Test) decide(ctx context.Context, trials <-chan trial) (err error) {
	var guards Guards
	for next := range trials {
		if guards == nil || guards.Stopped() {
			if guards, err = t.Load(next.call); err != nil {
				return err
			}
			defer guards.Close()
		}
		if ctx.Err() == nil {
			next.decision <- hook.Decide(ctx, guards.Hooks(), eventOf(next.call))
		}
	}
	return nil
}

func eventOf(call transcript.ToolCall) hook.Event {
	fields := map[string]any{
		"session_id": call.SessionID, "transcript_path": call.Transcript, "cwd": call.Cwd, "permission_mode": call.PermissionMode,
		"tool_name": call.Tool, "tool_input": call.Input, "tool_use_id": call.ID,
	}
	if call.AgentID != "" {
		fields["agent_id"], fields["agent_type"] = call.AgentID, call.AgentType
	}
	return hook.NewEvent(hook.PreToolUse, fields)
}
