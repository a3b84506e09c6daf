package host

import (
	"context"
	"fmt"

	"agoja/host/backtest"
	"agoja/host/flow"
	"agoja/host/hook"
	"agoja/host/proc"
	"agoja/host/transcript"
)

// Backtest runs test with the guards of config.Script, which can change nothing meanwhile.
// Each conversation meets the script freshly loaded, so that one's `state` does not judge another.
func Backtest(ctx context.Context, config Config, test backtest.Test) (report *backtest.Report, err error) {
	h, err := Open(flow.Refuse(ctx, backtest.ErrSideEffect), config)
	if err != nil {
		return nil, err
	}
	defer func() { err = h.Close(err) }()
	program, err := h.Compile(config.Script)
	if err != nil {
		return nil, err
	}
	script, err := h.LoadHooks(h.ScriptConfig(program, nil), program)
	if err != nil {
		return nil, err
	}
	if len(script.Hooks().Handlers(hook.PreToolUse)) == 0 {
		return nil, fmt.Errorf(`%s has no PreToolUse handler, and only those can be backtested; call on("PreToolUse", ...) at its top level`, program.Entry)
	}
	script.Close()
	test.Load = func(call transcript.ToolCall) (backtest.Guards, error) {
		scriptConfig := h.ScriptConfig(program, nil)
		scriptConfig.Node.Env = proc.Setenv(config.Env, "CLAUDE_PROJECT_DIR", call.Project)
		return h.LoadHooks(scriptConfig, program)
	}
	return test.Run(h.ctx)
}
