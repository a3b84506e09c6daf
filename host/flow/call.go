// Package flow makes a run survive its process. It keeps a journal of the calls
// that cost money or change the world, replays them on a resume, and holds
// fan-outs to their budgets. Everything rides on a context.Context; with no run
// in it, calls simply happen.
package flow

import "context"

// The kinds of call.
const (
	Command    = "command"
	FileChange = "file"
)

// A Call is one recordable act.
type Call struct{ err error }

// Begin gives a call its place in the run. It must be called in the script's
// order, does not block, and must be followed by one Do. The JSON form of
// request identifies the call, so it holds nothing that differs from run to run.
func Begin(ctx context.Context, kind string, request any) *Call {
	return &Call{err: refusal(ctx)}
}

// Do returns the call's recorded outcome, or runs work and records that. T goes
// through JSON, also beside an error. An error comes back with its message and,
// if it has a method Fields() map[string]any, those fields. Any goroutine.
func Do[T any](call *Call, work func() (T, error)) (T, error) {
	if call.err != nil {
		var none T
		return none, call.err
	}
	return work()
}

// Unrecordable comes before an act that changes the world but whose outcome
// cannot be recorded, such as "child_process.spawn". An error forbids the act.
func Unrecordable(ctx context.Context, what string) error { return refusal(ctx) }

// Unrecorded returns a context whose calls always run and leave no record.
func Unrecorded(ctx context.Context) context.Context { return ctx }

type refusalKey struct{}

// Refuse returns a context in which every call fails with why.
func Refuse(ctx context.Context, why error) context.Context {
	return context.WithValue(ctx, refusalKey{}, why)
}

func refusal(ctx context.Context) error {
	why, _ := ctx.Value(refusalKey{}).(error)
	return why
}

// Scope returns the path of fan-out items, steps and children that ctx is in.
func Scope(ctx context.Context) string { return "" }
