package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

// PatchTool is how Codex changes files.
const PatchTool = "apply_patch"

// A call is a use of one of Claude Code's tools that stands for part of a call by Codex.
type call struct {
	tool  string
	input object
	// rewrite carries a handler's new input over to Codex's call.
	rewrite func(gjson.Result) error
}

// A restatement is a call to one of Codex's own tools, in Claude Code's terms.
type restatement struct {
	calls []call
	// input returns the input of Codex's call, with the rewrites so far.
	input func() json.RawMessage
}

func restate(e Event) (*restatement, error) {
	switch e.Tool() {
	case PatchTool:
		sections, err := parsePatch(e.Get("tool_input.command").Str)
		r := &restatement{input: func() json.RawMessage { return marshal(object{"command": renderPatch(sections)}) }}
		for _, s := range sections {
			r.calls = append(r.calls, s.calls(e.Get("cwd").Str)...)
		}
		return r, err
	case "view_image":
		path := e.Get("tool_input.path").Str
		if !filepath.IsAbs(path) {
			path = filepath.Join(e.Get("cwd").Str, path)
		}
		return rename(e, "path", call{tool: "Read", input: object{"file_path": filepath.Clean(path)}}, "file_path"), nil
	case "spawn_agent", "collaborationspawn_agent":
		return rename(e, "message", call{tool: "Agent", input: object{
			"prompt": e.Get("tool_input.message").Str, "description": e.Get("tool_input.task_name").Str,
			"subagent_type": cmp.Or(e.Get("tool_input.agent_type").Str, "default"),
		}}, "prompt"), nil
	}
	return nil, nil
}

// rename restates e as c, whose field stands for the native one.
func rename(e Event, native string, c call, field string) *restatement {
	c.rewrite = func(input gjson.Result) error {
		e = e.With("tool_input."+native, marshal(input.Get(field).Str))
		return nil
	}
	return &restatement{[]call{c}, func() json.RawMessage { return e.Input() }}
}

// events makes an event of each call. They leave out the patch, which would repeat for every file.
func (r *restatement) events(e Event) []Event {
	id := e.Get("tool_use_id").Str
	base := e.With("tool_input", json.RawMessage("{}")).With("codex_tool_name", marshal(e.Tool()))
	events := make([]Event, len(r.calls))
	for i, c := range r.calls {
		events[i] = base.With(toolName, marshal(c.tool)).With("tool_input", marshal(c.input))
		if i > 0 && id != "" {
			events[i] = events[i].With("tool_use_id", marshal(fmt.Sprintf("%s#%d", id, i+1)))
		}
	}
	return events
}

// Restate returns the events that handlers written for Claude Code see in place
// of e: one for each file of a patch. Most events stand for themselves.
func Restate(e Event) []Event {
	if r, err := restate(e); r != nil && err == nil {
		return r.events(e)
	}
	return []Event{e}
}

// decideRestated decides about a call to one of Codex's own tools, and is false
// for any other event. Handlers that name only Codex's tool see the call whole;
// the rest see what it stands for. It is allowed only if every part is.
func decideRestated(ctx context.Context, chain Chain, e Event) (Decision, bool) {
	r, err := restate(e)
	if r == nil {
		return Decision{}, false
	}
	whole := nativeOnly(chain, e, r)
	d := walk(ctx, whole, e)
	if d.Input != nil {
		e = e.With("tool_input", d.Input)
		r, err = restate(e)
	}
	if err != nil && Gating(e.Name) {
		d.absorb(refusedBy("agoja", "The patch cannot be checked: "+err.Error()+"."))
	}
	if d.Refusal() != "" {
		return d, true
	}
	allowed, rewritten := d.Allow, false
	everyAllowed := len(r.calls) > 0
	for i, part := range r.events(e) {
		verdict := walk(ctx, chain, part)
		if verdict.Input != nil {
			if err := r.calls[i].rewrite(gjson.ParseBytes(verdict.Input)); err != nil {
				verdict = refusedBy(verdict.Source, "A hook's new input could not be applied: "+err.Error()+".")
			}
			rewritten = true
		}
		everyAllowed = everyAllowed && verdict.Allow
		if d.absorb(verdict); d.Refusal() != "" {
			return d, true
		}
	}
	if rewritten {
		d.Input = r.input()
		again := walk(ctx, whole, e.With("tool_input", d.Input))
		again.Input, again.Context = nil, ""
		d.absorb(again)
	}
	d.Allow = d.Allow && (allowed || everyAllowed)
	return d, true
}

func refusedBy(source, why string) Decision {
	return Decision{Answer: Answer{Deny: why}, Source: source}
}

// absorb adds the decision about a later part.
func (d *Decision) absorb(later Decision) {
	before := d.Verdict()
	d.merge(later.Answer)
	d.Failures = append(d.Failures, later.Failures...)
	d.Withheld, d.Protected = d.Withheld || later.Withheld, d.Protected || later.Protected
	if d.Refusal() != "" {
		d.Protected = false // there is nothing left to ask a person about
	}
	if d.Verdict() != before {
		d.Source = later.Source
	}
}

// nativeOnly returns the handlers that would miss a part of the restated call.
func nativeOnly(chain Chain, e Event, r *restatement) Chain {
	missing := slices.DeleteFunc(chain.Handlers(e.Name), func(h *Handler) bool {
		return !slices.ContainsFunc(r.calls, func(c call) bool { return !h.Matches(c.tool) })
	})
	return Chain{{handlers: missing}}
}
