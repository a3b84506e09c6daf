package flow

import "context"

// Unrecorded returns a context whose calls always run and leave no record. Budgets still hold in it.
func Unrecorded(ctx context.Context) context.Context {
	n := nodeOf(ctx)
	if n == nil || n.unrecorded {
		return ctx
	}
	return (&node{run: n.run, parent: n, kind: kindGroup, path: n.path, unrecorded: true}).in(ctx)
}

// Recording reports whether calls under ctx are recorded.
func Recording(ctx context.Context) bool {
	n := nodeOf(ctx)
	return n != nil && !n.unrecorded
}

type refusalKey struct{}

// Refuse returns a context in which every call fails with why.
func Refuse(ctx context.Context, why error) context.Context {
	return context.WithValue(ctx, refusalKey{}, why)
}

func refusal(ctx context.Context) error {
	why, _ := ctx.Value(refusalKey{}).(error)
	return why
}

// Scope returns the path of fan-outs, items, steps and children that ctx is in, joined by "/".
func Scope(ctx context.Context) string {
	if n := nodeOf(ctx); n != nil {
		return n.path
	}
	return ""
}

// Address is Scope for machines: it is the same on every attempt, and no two scopes share one.
func Address(ctx context.Context) string {
	n := nodeOf(ctx)
	if n == nil {
		return ""
	}
	n.run.mu.Lock()
	defer n.run.mu.Unlock()
	return n.recorded().address()
}

func (n *node) address() string {
	switch n.kind {
	case kindRun:
		return ""
	case kindFanout: // its key changes with its code
		return digest(n.parent.address(), n.name)
	}
	return digest(n.parent.address(), n.key)
}

// Name returns a name for the next thing of a kind that the script makes in this
// scope, which is the same on every attempt. It is "" where nothing is recorded.
func Name(ctx context.Context, kind string) string {
	if !Recording(ctx) {
		return ""
	}
	scope := nodeOf(ctx)
	scope.run.mu.Lock()
	defer scope.run.mu.Unlock()
	return scope.address() + scope.numbered(":"+kind)
}

// RunOf returns the run that ctx is in, or nil.
func RunOf(ctx context.Context) *Run {
	if n := nodeOf(ctx); n != nil {
		return n.run
	}
	return nil
}
