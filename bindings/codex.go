package bindings

import (
	"encoding/json"

	"github.com/dop251/goja"

	"agoja/host/agent"
)

// addCodexMethods adds the methods that only a Codex conversation serves.
func (c *conversation) addCodexMethods(object *goja.Object) {
	const whole, nothing = "@this", "\x00"
	s := c.script
	add := func(name, method, path string, params func(argument goja.Value) any) {
		s.method(object, name, func(call goja.FunctionCall) goja.Value {
			if c.Backend() != "codex" {
				s.check(agent.Errorf(agent.CodeUnsupported, `%s is Codex's; start the session with backend: "codex"`, name))
			}
			text, _ := json.Marshal(params(call.Argument(0)))
			return c.control(method, text, path)
		})
	}
	none := func(goja.Value) any { return struct{}{} }
	add("steer", "steer", nothing, func(prompt goja.Value) any { return s.readPrompt(prompt).Content })
	add("rename", "thread/name/set", nothing, func(title goja.Value) any { return map[string]string{"name": s.text("the title", title)} })
	add("info", "info", whole, none)
	add("plugins", "plugin/list", whole, none)
	add("rateLimits", "account/rateLimits/read", whole, func(goja.Value) any { return nil })
	add("usage", "account/usage/read", whole, func(goja.Value) any { return nil })
}
