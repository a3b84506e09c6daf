package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// ToolServer is the MCP server under which hooks and the model see a script's tools.
const ToolServer = "agoja"

// A Tool runs in the script.
type Tool struct {
	Name, Description string
	Schema            *Schema
	// ReadOnly lets the CLI run the calls of one reply at the same time.
	ReadOnly bool
	// Call gets arguments that fit Schema. ctx is cancelled if the call is abandoned.
	Call func(ctx context.Context, arguments json.RawMessage) (ToolResult, error)
}

// A ToolResult is an MCP tool result.
type ToolResult struct {
	Content           []json.RawMessage `json:"content"`
	StructuredContent json.RawMessage   `json:"structuredContent,omitzero"`
	IsError           bool              `json:"isError,omitzero"`
}

// TextResult is a result of one text block.
func TextResult(text string, isError bool) ToolResult {
	block, _ := json.Marshal(map[string]string{"type": "text", "text": text})
	return ToolResult{Content: []json.RawMessage{block}, IsError: isError}
}

// HookName returns the name under which hooks see the tool.
func (t Tool) HookName() string { return "mcp__" + ToolServer + "__" + t.Name }

// Check refuses a tool that the model APIs would.
func (t Tool) Check() error {
	const longestHookName = 64
	illegal := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	}
	if t.Name == "" || len(t.HookName()) > longestHookName || strings.ContainsFunc(t.Name, illegal) {
		return fmt.Errorf("the tool name %q must be 1 to %d letters, digits, _ or -", t.Name, longestHookName-len(Tool{}.HookName()))
	}
	if !t.Schema.IsObject() {
		return fmt.Errorf(`the schema of tool %q must describe an object: { type: "object", properties: {...} }`, t.Name)
	}
	return nil
}

// Tools returns the script's tools as they are now.
func (l *Link) Tools() []Tool {
	if l.Options.Tools == nil {
		return nil
	}
	return l.Options.Tools()
}

// CallTool runs the script's tool of that name. Any failure becomes an error result for the model.
func (l *Link) CallTool(ctx context.Context, name string, arguments json.RawMessage) ToolResult {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	for _, tool := range l.Tools() {
		if tool.Name != name {
			continue
		}
		ctx, done := l.Context(ctx)
		defer done()
		if err := tool.Schema.Check(ctx, arguments); err != nil {
			return TextResult("The arguments do not fit the tool's schema: "+err.Error(), true)
		}
		result, err := tool.Call(ctx, arguments)
		if err != nil {
			l.Warnf("the tool %s failed: %v", name, err)
			message, _, _ := strings.Cut(err.Error(), "\n    at ")
			return TextResult(message, true)
		}
		return result
	}
	return TextResult(fmt.Sprintf("The script has no tool %q.", name), true)
}
