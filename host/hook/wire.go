package hook

import (
	"cmp"
	"encoding/json"
)

type object = map[string]any

// Wire returns the answer in Claude Code's format, for a callback or a command hook.
// It never holds a null or an empty reason, either of which makes the CLI ignore a denial.
func (a Answer) Wire(event string) json.RawMessage {
	top, specific := object{}, object{}
	for name, value := range a.Extra {
		switch name {
		case "systemMessage", "suppressOutput", "terminalSequence":
			top[name] = value
		case "updatedPermissions", "defer":
		default:
			specific[name] = value
		}
	}
	if a.Halt != "" {
		top["continue"], top["stopReason"] = false, a.Halt
	}
	if a.Context != "" {
		specific["additionalContext"] = a.Context
	}
	if a.Output != nil {
		specific["updatedToolOutput"] = a.Output
	}
	switch event {
	case PreToolUse, "PreModelSwitch":
		a.addPermissionDecision(specific)
	case PermissionRequest:
		if a.Allow || a.Refusal() != "" {
			specific["decision"] = a.Permission()
		}
	default:
		if a.Deny != "" || a.Halt != "" && Gating(event) {
			top["decision"], top["reason"] = "block", a.Refusal()
		}
	}
	if len(specific) > 0 {
		specific["hookEventName"] = event
		top["hookSpecificOutput"] = specific
	}
	return marshal(top)
}

func (a Answer) addPermissionDecision(specific object) {
	switch {
	case a.Refusal() != "": // continue:false alone would end the turn only after the tool had run
		specific["permissionDecision"], specific["permissionDecisionReason"] = "deny", a.Refusal()
	case string(a.Extra["defer"]) == "true":
		specific["permissionDecision"] = "defer"
	case a.Ask != "":
		specific["permissionDecision"], specific["permissionDecisionReason"] = "ask", a.Ask
	case a.Allow:
		specific["permissionDecision"] = "allow"
	}
	if a.Input != nil {
		specific["updatedInput"] = a.Input
	}
}

// Permission returns the answer as Claude Code's permission result. Anything but a grant is a denial.
func (a Answer) Permission() json.RawMessage {
	if !a.Allow {
		return marshal(object{"behavior": "deny", "message": cmp.Or(a.Refusal(), "Permission was not given."), "interrupt": a.Halt != ""})
	}
	result := object{"behavior": "allow"}
	if a.Input != nil {
		result["updatedInput"] = a.Input
	}
	if updates, ok := a.Extra["updatedPermissions"]; ok {
		result["updatedPermissions"] = updates
	}
	return marshal(result)
}
