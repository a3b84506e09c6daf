package bindings

import (
	"context"
	"time"

	"github.com/dop251/goja"

	"agoja/host/hook"
	"agoja/host/loop"
)

// callBack runs a handler, tool or other function of the script's for the engine,
// and waits for it. v is the version that declared it, or nil for the flow. If ctx
// ends and the code never yields, it is interrupted. Any goroutine but the loop's.
func callBack[T any](ctx context.Context, s *Script, v *Version, start func() goja.Value, convert func(goja.Value) T) (T, error) {
	if v != nil {
		var leave func()
		ctx, leave = v.enter(ctx)
		defer leave()
	}
	// After an uncaught error the flow stands still, and this may be waiting for it.
	over := make(chan struct{})
	defer close(over)
	defer context.AfterFunc(s.loop.Failing(), func() {
		select {
		case <-over:
		case <-time.After(hook.DefaultTimeout):
			s.Close()
		}
	})()
	started := hook.Pause(ctx) // the loop may be busy with other work
	defer started()
	return loop.Wait(s.loop.Supervise(ctx), s.loop, func() goja.Value {
		started()
		s.check(context.Cause(ctx))
		return s.watchState(start)
	}, convert)
}

// callExtras returns the second argument of a handler or tool. Its signal is made only if it is read.
func (s *Script) callExtras() *goja.Object {
	ctx, extras := s.loop.Context(), s.vm.NewObject()
	var signal goja.Value
	loop.Check(extras.DefineAccessorProperty("signal", s.vm.ToValue(func(goja.FunctionCall) goja.Value {
		if signal == nil {
			signal = s.node.Signal(ctx)
		}
		return signal
	}), nil, goja.FLAG_TRUE, goja.FLAG_TRUE))
	return extras
}
