package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"agoja/host/agent"
	"agoja/host/hook"
)

// Control sends a request in Codex's protocol, or serves one of the few that are agoja's own or Claude Code's.
func (c *conversation) Control(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	if c.server.life.Err() != nil {
		return nil, agent.ErrReopen
	}
	given := gjson.ParseBytes(params)
	switch method {
	case "set_model": // the session gives it to each turn
		return nil, nil
	case "set_permission_mode":
		return nil, c.setMode(given.Get("mode").Str)
	case "steer":
		return nil, c.steer(ctx, params)
	case "compact":
		return nil, c.compact(ctx)
	case "info":
		return json.RawMessage(c.opened.Raw), nil
	case "list":
		items := []json.RawMessage{}
		err := c.server.pages(ctx, given.Str, object{}, func(item gjson.Result) bool {
			items = append(items, json.RawMessage(item.Raw))
			return true
		})
		return marshal(items), err
	}
	if !strings.Contains(method, "/") && strings.ToLower(method) == method {
		return nil, unsupported("%s is a control of Claude Code, which Codex does not have", method)
	}
	if family, _, _ := strings.Cut(method, "/"); (family == "thread" || family == "turn" || family == "review") && !given.Get("threadId").Exists() {
		params, _ = sjson.SetBytes([]byte(cmp.Or(given.Raw, "{}")), "threadId", c.id)
	}
	reply, err := c.server.call(ctx, method, json.RawMessage(cmp.Or(string(params), "{}")))
	if err != nil {
		return nil, err
	}
	return json.RawMessage(reply.Raw), nil
}

// setMode changes what needs permission at once, and the sandbox from the next turn.
func (c *conversation) setMode(mode string) error {
	if _, err := agent.ParseOptions(marshal(object{"permissionMode": mode})); err != nil {
		return err
	}
	o := c.link.Options
	if mode == bypassMode && o.Get("permissionMode").Str != bypassMode && !o.Get("allowDangerouslySkipPermissions").Bool() {
		return agent.Errorf(agent.CodeCLI, "switching to %s needs the option allowDangerouslySkipPermissions", bypassMode)
	}
	c.update(func() { c.policy.mode = mode })
	return nil
}

// steer adds a prompt to the turn under way, once Codex has started it.
func (c *conversation) steer(ctx context.Context, content json.RawMessage) error {
	prompt, err := agent.ParsePrompt(c.link.Options.BaseDir, content)
	if err != nil {
		return err
	}
	input, err := inputItems(prompt, c.link.Options.BaseDir)
	if err != nil {
		return err
	}
	var running string
	err = c.await(ctx, func() bool {
		running = c.threads[c.id].running
		return running != "" || c.turn == nil || len(c.turn.started) > 0
	})
	if err == nil && running == "" {
		err = agent.Errorf(agent.CodeCLI, "there is no turn under way to steer; use send")
	}
	if err == nil {
		err = c.admit(ctx, prompt)
	}
	if err == nil {
		_, err = c.server.call(ctx, "turn/steer", object{"threadId": c.id, "expectedTurnId": running, "input": input})
	}
	return err
}

// compact returns when the thread's history has been summarised.
func (c *conversation) compact(ctx context.Context) error {
	ctx, t, end, err := c.begin(ctx, &agent.Request{Options: c.link.Options, Emit: c.link.Stray})
	if err != nil {
		return err
	}
	err = c.run(ctx, t, "thread/compact/start", object{"threadId": c.id})
	end()
	c.link.StraySpending(t.result)
	if errors.Is(err, errHalted) {
		return agent.Errorf(agent.CodeBlocked, "a hook stopped the compaction")
	}
	if err == nil {
		err = c.tell(ctx, c.id, c.link.Hook(ctx, c.event(hook.SessionStart, object{"source": "compact"})).Context)
	}
	return err
}
