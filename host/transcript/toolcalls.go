package transcript

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A ToolCall is a call that a model once made, with what a hook would have been told about it.
type ToolCall struct {
	ID, Tool string
	Input    json.RawMessage
	Time     time.Time
	// SessionID and Transcript are the conversation's, also for a subagent's call.
	SessionID, Transcript string
	AgentID, AgentType    string
	// Project is the folder that the conversation began in, and Cwd the one that the call was made in.
	Project, Cwd   string
	PermissionMode string
}

// ToolCalls visits each call in the conversations that filter covers once, oldest
// conversation first. Abandoned branches and subagents count, since their calls were made too.
func (s *Store) ToolCalls(ctx context.Context, filter Filter, visit func(ToolCall) error) error {
	records, err := s.records(ctx, filter)
	if err != nil {
		return err
	}
	slices.SortStableFunc(records, originalsFirst)
	// Subagents follow their conversation at once.
	order := map[string]int{}
	for i, r := range slices.Backward(records) {
		order[r.conversationID()] = i
	}
	slices.SortStableFunc(records, func(a, b record) int { return order[a.conversationID()] - order[b.conversationID()] })
	seen := map[uint64]struct{}{}
	// What a fork copied is visited only if the original is gone.
	for _, copies := range []bool{false, true} {
		for _, r := range records {
			if copies && !r.HasCopies {
				continue
			}
			var stop error
			err := s.toolCallsIn(ctx, r, copies, func(call ToolCall) error {
				key := hashID(call.ID)
				if _, again := seen[key]; again && call.ID != "" || call.Time.Before(filter.Since) {
					return nil
				}
				seen[key] = struct{}{}
				stop = visit(call)
				return stop
			})
			if stop = cmp.Or(stop, context.Cause(ctx)); stop != nil {
				return stop
			} else if err != nil {
				s.skipped(ctx, err)
			}
		}
	}
	return nil
}

func (s *Store) toolCallsIn(ctx context.Context, r record, copies bool, visit func(ToolCall) error) error {
	source, err := os.Open(r.path)
	if err != nil {
		return err
	}
	defer source.Close()
	call := ToolCall{SessionID: r.conversationID(), AgentID: r.agentID, Project: r.project, Cwd: r.Cwd, PermissionMode: "default"}
	call.Transcript = filepath.Join(s.projectsDir(), r.folder, call.SessionID+extension)
	if r.agentID != "" {
		call.AgentType = readSmallJSON(r.sidecarDir() + metadataExtension).Get("agentType").Str
	}
	var e entry
	var invalid damage
	defer func() { s.report(r.path, invalid) }()
	return eachLine(ctx, source, func(l line) error {
		relevant := !isRequestLog(l.text) && !isBulkyAttachment(l.text) && (strings.Contains(l.text, `"tool_use"`) || strings.Contains(l.text, `"permissionMode"`))
		if !relevant || !e.parse(l.text) {
			return nil
		}
		if e.kind != "assistant" {
			keep(&call.PermissionMode, gjson.Get(l.text, "permissionMode").Str)
			return nil
		}
		for block := range blocks(gjson.Get(e.message, "content")) {
			if block.Type != "tool_use" || e.isCopy() != copies {
				continue
			}
			keep(&call.Cwd, e.cwd)
			call.ID, call.Tool, call.Time = strings.Clone(block.ToolUseID), strings.Clone(block.Tool), e.time()
			if call.Input = json.RawMessage(cmp.Or(block.Input, "{}")); !isValid(call.Input) {
				invalid.note(l)
			} else if err := visit(call); err != nil {
				return err
			}
		}
		return nil
	})
}
