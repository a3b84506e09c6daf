package agent

import "sync"

// An Option is one row of the table that drives checking, Claude Code's launch and docs/options.md.
type Option struct {
	Name  string
	Shape Shape
	// Flag, Init and Variable say where Claude Code takes the value: as a flag, as
	// a field of the initialize request or from its environment. With none, code
	// reads the option. Nothing that may be secret or long goes in a flag.
	Flag, Init, Variable string
	// Common options are handled here for every backend. PerTurn ones can also be given to send.
	Common, PerTurn bool
	Doc             string
}

// OptionTable returns every option, in the order of the docs.
var OptionTable = sync.OnceValue(func() []Option {
	return []Option{
		{Name: "backend", Shape: oneOf("claude", "codex"), Common: true, Doc: "Which CLI serves the conversation. The default is `--backend`, then Claude Code, then Codex if only that is installed."},
		{Name: "model", Shape: text(), Flag: "--model", Doc: "The model, by alias or full name."},
		{Name: "fallbackModel", Shape: text(), Flag: "--fallback-model", Doc: "The model to use when the first is overloaded or unavailable."},
		{Name: "systemPrompt", Shape: either(anyText(), texts(), fields(map[string]Shape{
			"type": oneOf("preset"), "preset": oneOf("claude_code"), "append": anyText(), "excludeDynamicSections": flag(),
		})), Doc: "Replaces the CLI's system prompt; `{ append }` adds to it. It also applies to a resumed conversation."},
		{Name: "appendSystemPrompt", Shape: anyText(), Init: "appendSystemPrompt", Doc: "Short for `systemPrompt: { append }`."},
		{Name: "thinking", Shape: fields(map[string]Shape{
			"type": oneOf("adaptive", "enabled", "disabled"), "budgetTokens": count(1), "display": text(),
		}), Doc: "Whether and how much the model thinks."},
		{Name: "maxThinkingTokens", Shape: count(0), Flag: "--max-thinking-tokens", Doc: "Short for `thinking: { type: \"enabled\", budgetTokens }`."},
		{Name: "effort", Shape: oneOf("none", "minimal", "low", "medium", "high", "xhigh", "max"), Flag: "--effort", PerTurn: true, Doc: "How hard the model works. `none` and `minimal` are Codex's."},
		{Name: "maxOutputTokens", Shape: count(1), Variable: "CLAUDE_CODE_MAX_OUTPUT_TOKENS", Doc: "The longest reply of one model call."},
		{Name: "betas", Shape: texts(), Flag: "--betas", Doc: "API beta headers."},

		{Name: "schema", Shape: live("JSON Schema or zod"), Common: true, PerTurn: true, Doc: "The turn must end with a value of this shape, which is checked and given as `data`."},
		{Name: "expand", Shape: flag(), Common: true, PerTurn: true, Doc: "Lets the CLI run a leading `/command` and inline `@path`. It reads such files past every hook."},
		{Name: "includePartialMessages", Shape: flag(), Flag: "--include-partial-messages", Doc: "Also yields `stream_event` messages as the model writes."},
		{Name: "includeHookEvents", Shape: flag(), Flag: "--include-hook-events", Doc: "Also yields messages about the hooks in the CLI's settings."},

		{Name: "maxTurns", Shape: count(1), Flag: "--max-turns", Doc: "The most model calls for one prompt; past it the error is `max_turns`."},
		{Name: "maxBudgetUsd", Shape: amount(), Flag: "--max-budget-usd", Doc: "The most that the conversation may cost; past it the error is `budget`. It can overshoot by one model call."},
		{Name: "timeoutMs", Shape: amount(), Common: true, PerTurn: true, Doc: "The longest a turn may take from its start, retries included; past it the error is `timeout`."},
		{Name: "idleTimeoutMs", Shape: count(0), Doc: "How long the CLI may stay silent: 15 minutes by default, 0 for ever. Time in a tool or a handler does not count."},
		{Name: "backgroundWaitMs", Shape: count(0), PerTurn: true, Doc: "How long a turn waits for the agent's background commands: 30 s for `query`, which then ends them, and 0 for a session."},
		{Name: "signal", Shape: live("AbortSignal"), Common: true, PerTurn: true, Doc: "Interrupts the turn with `aborted`. On a session it closes the session."},
		{Name: "retry", Shape: either(flag(), fields(map[string]Shape{
			"attempts": count(1), "initialDelayMs": count(0), "maxDelayMs": count(0), "factor": between(1, 100), "jitter": either(flag(), between(0, 1)), "waitForReset": flag(),
		})), Common: true, PerTurn: true, Doc: "How retryable failures are retried; see [errors](errors.md#retries)."},
		{Name: "rateLimit", Shape: fields(map[string]Shape{"turnsPerMinute": amount(), "burst": count(1)}), Common: true, Doc: "Sets the token bucket that all turns of the run share, unless `--turns-per-minute` has."},

		{Name: "tools", Shape: either(texts(), fields(map[string]Shape{"type": oneOf("preset"), "preset": oneOf("claude_code")})), Doc: "The built-in tools that exist; `[]` for none."},
		{Name: "allowedTools", Shape: texts(), Flag: "--allowedTools", Doc: "Calls that need no permission, such as `Edit`, `Bash(git diff *)` or `mcp__github__*`. Hooks still see them."},
		{Name: "disallowedTools", Shape: texts(), Flag: "--disallowedTools", Doc: "Calls that are always refused, in the same form."},
		{Name: "customTools", Shape: live("Tool[]"), Common: true, Doc: "The script's own tools, made with `tool`."},
		{Name: "permissionMode", Shape: oneOf("default", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"), Flag: "--permission-mode", Doc: "What needs permission. It is `default` unless given, whatever the settings say."},
		{Name: "allowDangerouslySkipPermissions", Shape: flag(), Flag: "--allow-dangerously-skip-permissions", Doc: "Lets `setPermissionMode` switch to `bypassPermissions` later."},
		{Name: "permissionPromptToolName", Shape: text(), Flag: "--permission-prompt-tool", Doc: "An MCP tool that answers permission requests in place of handlers and the terminal."},
		{Name: "sandbox", Shape: object(), Doc: "The CLI's sandbox settings. When enabled but unavailable, the conversation fails unless `failIfUnavailable` is false."},
		{Name: "mcpServers", Shape: either(object(), text()), Doc: "stdio, HTTP and SSE servers by name, or the path of a file with an `mcpServers` object."},
		{Name: "strictMcpConfig", Shape: flag(), Flag: "--strict-mcp-config", Doc: "Ignores every MCP server that the script does not name."},
		{Name: "agents", Shape: object(), Init: "agents", Doc: "Subagents by name: `{ description, prompt, tools, model }`."},
		{Name: "agent", Shape: text(), Flag: "--agent", Doc: "Runs the conversation itself as this agent."},
		{Name: "plugins", Shape: listOf(fields(map[string]Shape{"type": oneOf("local"), "path": text(), "skipMcpDiscovery": flag()})), Doc: "Plugin folders to load."},
		{Name: "skills", Shape: either(oneOf("all"), texts()), Doc: "The skills that the model may use."},

		{Name: "cwd", Shape: text(), Common: true, Doc: "The agent's folder. The default is the script's `process.cwd()`."},
		{Name: "additionalDirectories", Shape: texts(), Doc: "More folders that the agent may use."},
		{Name: "env", Shape: mapOf(anyText()), Common: true, Doc: "Variables laid over the inherited ones; `undefined` removes one."},
		{Name: "extraPath", Shape: texts(), Common: true, Doc: "Folders put at the front of `PATH`, for finding the CLI and for its commands."},
		{Name: "settings", Shape: either(object(), text()), Doc: "Settings, or the path of a settings file, laid over the user's and the project's."},
		{Name: "settingSources", Shape: listOf(oneOf("user", "project", "local")), Flag: "--setting-sources", Doc: "Which settings files and CLAUDE.md files load; all by default. Giving it also [trusts the folder](#untrusted-folders)."},

		{Name: "resume", Shape: text(), Flag: "--resume", Doc: "Continues the conversation with this id, from any folder."},
		{Name: "continue", Shape: flag(), Flag: "--continue", Doc: "Continues the folder's latest conversation, or starts one if there is none."},
		{Name: "forkSession", Shape: flag(), Flag: "--fork-session", Doc: "With `resume` or `continue`, goes on under a new id and leaves the original as it is."},
		{Name: "resumeSessionAt", Shape: text(), Flag: "--resume-session-at", Doc: "With `resume`, forgets what came after this message, such as a result's `lastMessageId`."},
		{Name: "sessionId", Shape: text(), Flag: "--session-id", Doc: "The UUID for a new conversation."},
		{Name: "title", Shape: text(), Init: "title", Doc: "The conversation's title."},
		{Name: "persistSession", Shape: flag(), Doc: "`false` keeps no transcript, so the conversation cannot be resumed."},
		{Name: "sessionStore", Shape: live("SessionStore"), Doc: "Mirrors the transcript into [a store of your own](sessions.md), and resumes from it."},
		{Name: "loadTimeoutMs", Shape: amount(), Doc: "How long a `sessionStore` may take to load a conversation: 60 s by default."},
		{Name: "enableFileCheckpointing", Shape: flag(), Variable: "CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING", Doc: "Keeps what `rewindFiles` needs."},

		{Name: "command", Shape: either(text(), texts()), Common: true, Doc: "The CLI, or a wrapper with its leading arguments, such as `[\"docker\", \"exec\", \"-i\", \"box\", \"claude\"]`."},
		{Name: "pathToClaudeCodeExecutable", Shape: text(), Doc: "The official SDK's name for a `command` of one word."},
		{Name: "extraArgs", Shape: mapOf(anyText()), Doc: "More flags, without their dashes; `null` for one that takes no value. They show in process listings."},
		{Name: "stderr", Shape: live("(text) => void"), Common: true, Doc: "Receives the CLI's standard error."},
		{Name: "onNotification", Shape: live("({ method, params }) => void"), Doc: "Receives Codex's raw notifications."},
		{Name: "codex", Shape: object(), PerTurn: true, Doc: "[Codex's own options](codex.md)."},
	}
})
