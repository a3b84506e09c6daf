package loop

import (
	"context"
	"runtime"

	"github.com/dop251/goja"
)

// Must passes on the result of a call into goja and throws its error. Every
// such error must be thrown again: it may be an interrupt or a stack overflow.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is Must for a call that returns only an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Func makes a JS function of fn. A Go runtime panic in fn becomes a JS error.
func (l *Loop) Func(name string, fn func(goja.FunctionCall) goja.Value) *goja.Object {
	object := l.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		defer func() {
			switch fault := recover().(type) {
			case nil:
			case runtime.Error:
				l.Throw(internalError(fault))
			default:
				panic(fault)
			}
		}()
		if result := fn(call); result != nil {
			return result
		}
		return goja.Undefined()
	}).(*goja.Object)
	Check(object.DefineDataProperty("name", l.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return object
}

// Await calls done, in a promise job, with what value settles to.
func (l *Loop) Await(value goja.Value, done func(result goja.Value, fulfilled bool)) {
	ctx := l.Context()
	Must(l.settle(nil, value, l.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		if thrown := l.vm.Try(func() { done(call.Argument(1), call.Argument(0).ToBoolean()) }); thrown != nil {
			l.Post(ctx, func() { panic(thrown) })
		}
		return goja.Undefined()
	})))
}

// Then returns a promise of what next makes of value, once that is fulfilled.
func (l *Loop) Then(value goja.Value, next func(goja.Value) goja.Value) goja.Value {
	return Must(l.then(nil, value, l.vm.ToValue(func(call goja.FunctionCall) goja.Value { return next(call.Argument(0)) })))
}

// Async returns a promise of work, which runs on a goroutine of its own under
// the current context and holds the loop meanwhile. convert runs on the loop;
// nil gives undefined. An error rejects with the stack of the call to Async.
func Async[T any](l *Loop, work func(context.Context) (T, error), convert func(T) goja.Value) goja.Value {
	return AsyncAt(l, l.CallSite(), work, convert)
}

// AsyncAt is Async with the stack for an error given.
func AsyncAt[T any](l *Loop, site []goja.StackFrame, work func(context.Context) (T, error), convert func(T) goja.Value) goja.Value {
	promise, resolve, reject := l.vm.NewPromise()
	ctx, release := l.Context(), l.Hold()
	go func() {
		defer release()
		result, err := protect(ctx, work)
		l.Post(ctx, func() {
			if err != nil {
				Check(reject(l.ErrorValue(err, site)))
				return
			}
			value := goja.Undefined()
			if convert != nil {
				if thrown := l.vm.Try(func() { value = convert(result) }); thrown != nil {
					Check(reject(thrown.Value()))
					return
				}
			}
			Check(resolve(value))
		})
	}()
	return l.vm.ToValue(promise)
}

func protect[T any](ctx context.Context, work func(context.Context) (T, error)) (result T, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = internalError(fault)
		}
	}()
	return work(ctx)
}

// Wait runs start as a task under ctx, awaits what it returns and converts that
// on the loop. A throw, a rejection or a Fatal error gives an *Error. Wait also
// returns when ctx is done or the loop stops. It does not hold the loop. Any
// goroutine but the loop's.
func Wait[T any](ctx context.Context, l *Loop, start func() goja.Value, convert func(goja.Value) T) (T, error) {
	return WaitUntil(ctx, ctx, l, start, convert)
}

// WaitUntil is Wait that gives up when limit is done, which the script does not notice.
func WaitUntil[T any](ctx, limit context.Context, l *Loop, start func() goja.Value, convert func(goja.Value) T) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	settled := make(chan outcome, 1)
	settle := func(o outcome) {
		select {
		case settled <- o:
		default:
		}
	}
	attempt := func(fn func()) {
		if thrown := l.vm.Try(fn); thrown != nil {
			settle(outcome{err: l.GoError(thrown.Value())})
		}
	}
	l.Post(WithBoundary(ctx, func(err *Error) bool {
		if err.Fatal {
			settle(outcome{err: err})
		}
		return false
	}), func() {
		attempt(func() {
			l.Await(start(), func(result goja.Value, fulfilled bool) {
				attempt(func() {
					if !fulfilled {
						panic(result)
					}
					settle(outcome{value: convert(result)})
				})
			})
		})
	})

	select {
	case o := <-settled:
		return o.value, o.err
	case <-limit.Done():
		settle(outcome{err: context.Cause(limit)})
	case <-l.Done():
		settle(outcome{err: l.Err()})
	}
	o := <-settled
	return o.value, o.err
}
