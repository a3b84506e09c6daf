package bindings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dop251/goja"

	"agoja/host/agent"
	"agoja/host/agent/codex"
	"agoja/host/event"
	"agoja/host/flow"
	"agoja/host/loop"
	"agoja/host/proc"
	"agoja/host/transcript"
)

func sessionsExports(public, native Module) {
	public["sessions"] = (*Script).makeSessions
	sessionStoreExports(native)
}

// A library is what `sessions` stands for.
type library struct {
	*Script
	// threads is kept from its first use, because it has a process.
	threads transcript.History
}

func (s *Script) makeSessions() goja.Value {
	l, object := &library{Script: s}, s.vm.NewObject()
	for _, method := range []struct {
		name string
		fn   func(goja.FunctionCall) goja.Value
	}{
		{"projects", l.projects}, {"list", l.list}, {"latest", l.latest}, {"get", l.get},
		{"messages", l.messages}, {"subagents", l.subagents}, {"search", l.search}, {"usage", l.usage},
		{"rename", l.rename}, {"tag", l.tag}, {"fork", l.fork}, {"delete", l.delete},
		{"archive", l.archiver("archive", true)}, {"unarchive", l.archiver("unarchive", false)},
	} {
		loop.Check(object.Set(method.name, s.loop.Func(method.name, s.rejecting(method.fn))))
	}
	loop.Check(object.Set("stream", s.loop.Func("stream", l.stream)))
	return object
}

// rejecting makes fn reject its promise for a bad argument, as an async function would.
func (s *Script) rejecting(fn func(goja.FunctionCall) goja.Value) func(goja.FunctionCall) goja.Value {
	return func(call goja.FunctionCall) (result goja.Value) {
		if thrown := s.vm.Try(func() { result = fn(call) }); thrown != nil {
			promise, _, reject := s.vm.NewPromise()
			loop.Check(reject(thrown.Value()))
			return s.vm.ToValue(promise)
		}
		return result
	}
}

// A lookup is one call of a method: its options, and the history that they name.
type lookup struct {
	*Script
	method  string
	options *goja.Object
	history transcript.History
	// id is the conversation that the call is about, or "" if it is about many.
	id string
}

func (l *library) lookup(method string, options goja.Value, known ...string) *lookup {
	k := &lookup{Script: l.Script, method: "sessions." + method}
	k.options = l.settings(k.method, options, append(known, "backend")...)
	choice := agent.Options{BaseDir: l.node.Dir(), BaseEnv: l.node.Env()}
	if name := k.string("backend"); name != "" {
		choice = choice.With("backend", name)
	}
	backend, err := l.config.Engine.PickBackend(choice)
	l.check(err)
	if backend.CLI().Name != "codex" {
		k.history = l.transcripts()
		return k
	}
	if l.threads == nil {
		l.threads = codex.NewHistory(l.config.Node.Procs, l.node.Dir(), l.config.Engine.CLIEnv(l.node.Env()))
	}
	k.history = l.threads
	return k
}

// transcripts returns the store that a conversation started now would be saved in.
func (s *Script) transcripts() *transcript.Store {
	store, err := transcript.Open(s.node.Dir(), s.config.Engine.CLIEnv(s.node.Env()))
	s.check(err)
	store.Warn = func(text string) { s.config.Events.Emit(event.Event{Kind: event.Warning, Text: text}) }
	return store
}

// lookupOne is lookup for a method whose first argument is an id.
func (l *library) lookupOne(method string, id, options goja.Value, known ...string) *lookup {
	k := l.lookup(method, options, append(known, "dir")...)
	k.id = l.text("the conversation's id", id)
	if err := transcript.CheckID(k.id); err != nil {
		l.refuse("%w", err)
	}
	if store, ok := k.history.(*transcript.Store); ok {
		store.Within = k.dirs()
	}
	return k
}

// store is for what only Claude Code's history can do.
func (k *lookup) store() *transcript.Store {
	store, ok := k.history.(*transcript.Store)
	if !ok {
		k.check(fmt.Errorf(`%s works on Claude Code's conversations only; pass { backend: "claude" }`, k.method))
	}
	return store
}

func (k *lookup) string(name string) string {
	if value := k.options.Get(name); !absent(value) {
		return k.text("option "+name, value)
	}
	return ""
}

func (k *lookup) flag(name string, fallback bool) bool {
	value := k.options.Get(name)
	if absent(value) {
		return fallback
	}
	flag, ok := value.Export().(bool)
	if !ok {
		k.refuse("option %s must be true or false, not %s", name, k.sketch(value))
	}
	return flag
}

func (k *lookup) count(name string, fallback int) int {
	value := k.options.Get(name)
	if absent(value) {
		return fallback
	}
	if number := value.ToFloat(); !goja.IsNumber(value) || number < 0 || number != math.Floor(number) {
		k.refuse("option %s must be a whole number from 0 up, not %s", name, k.sketch(value))
	}
	return int(min(value.ToFloat(), math.MaxInt32/2))
}

func (k *lookup) dirs() (dirs []string) {
	given := []goja.Value{k.options.Get("dir")}
	if absent(given[0]) {
		return nil
	}
	if list, ok := given[0].(*goja.Object); ok && list.ClassName() == "Array" {
		if k.check(k.vm.ExportTo(list, &given)); len(given) == 0 {
			k.refuse("option dir names no folder; leave it out to cover every project")
		}
	}
	for _, dir := range given {
		dirs = append(dirs, proc.Resolve(k.node.Dir(), k.text("option dir", dir)))
	}
	return dirs
}

func (k *lookup) since() time.Time {
	value := k.options.Get("since")
	if absent(value) {
		return time.Time{}
	}
	if goja.IsString(value) {
		since, err := transcript.ParseSince(value.String(), time.Now())
		if err != nil {
			k.refuse("option since: %w", err)
		}
		return since
	}
	if _, isDate := value.Export().(time.Time); !isDate && !goja.IsNumber(value) || !(math.Abs(value.ToFloat()) <= 8.64e15) {
		k.refuse(`option since must be a Date, milliseconds or text such as "7d", not %s`, k.sketch(value))
	}
	return time.UnixMilli(value.ToInteger())
}

func (k *lookup) filter() transcript.Filter {
	return transcript.Filter{
		Dirs: k.dirs(), Since: k.since(), NoWorktrees: !k.flag("includeWorktrees", true), NoProgrammatic: !k.flag("includeProgrammatic", true),
		Limit: k.count("limit", 0), Offset: k.count("offset", 0),
	}
}

// consult runs work off the loop, once the CLIs that the run has let go of have written their last.
func consult[T any](k *lookup, work func(context.Context) (T, error), convert func(T) goja.Value) goja.Value {
	return loop.Async(k.loop, func(ctx context.Context) (none T, err error) {
		if err := k.config.Engine.Settle(ctx, k.id); err != nil {
			return none, err
		}
		return work(ctx)
	}, convert)
}

// read is consult for plain data, where nil is undefined.
func (k *lookup) read(work func(context.Context) (any, error)) goja.Value {
	return consult(k, work, k.optionalJS)
}

func (s *Script) optionalJS(value any) goja.Value {
	if value == nil {
		return goja.Undefined()
	}
	return s.toJS(value)
}

// change is read for what a resumed run must not do again. Only a fork has a result.
func (k *lookup) change(detail any, work func(context.Context) (any, error)) goja.Value {
	call := flow.Begin(k.loop.Context(), flow.FileChange, map[string]any{"op": k.method, "id": k.id, "detail": detail})
	return loop.Async(k.loop, func(ctx context.Context) (any, error) {
		return flow.Do(call, func() (any, error) {
			if err := k.config.Engine.Settle(ctx, k.id); err != nil {
				return nil, err
			}
			return work(ctx)
		})
	}, k.optionalJS)
}

func (l *library) projects(call goja.FunctionCall) goja.Value {
	k := l.lookup("projects", call.Argument(0))
	return k.read(func(ctx context.Context) (any, error) { return transcript.Projects(ctx, k.history) })
}

func (l *library) list(call goja.FunctionCall) goja.Value {
	k := l.lookup("list", call.Argument(0), "dir", "since", "limit", "offset", "includeWorktrees", "includeProgrammatic")
	filter := k.filter()
	return consult(k, func(ctx context.Context) ([]transcript.Info, error) { return k.history.List(ctx, filter) }, eachToJS[transcript.Info](l.Script))
}

// eachToJS converts a list item by item, so that a long one is never in memory as text too.
func eachToJS[T any](s *Script) func([]T) goja.Value {
	return func(list []T) goja.Value {
		items := make([]any, len(list))
		for i := range list {
			items[i] = s.toJS(&list[i])
		}
		return s.vm.NewArray(items...)
	}
}

func (l *library) latest(call goja.FunctionCall) goja.Value {
	k := l.lookup("latest", call.Argument(0), "dir", "since", "includeWorktrees", "includeProgrammatic")
	filter := k.filter()
	filter.Limit = 1
	return k.read(func(ctx context.Context) (any, error) {
		infos, err := k.history.List(ctx, filter)
		if len(infos) == 0 {
			return nil, err
		}
		return infos[0], err
	})
}

func (l *library) get(call goja.FunctionCall) goja.Value {
	k := l.lookupOne("get", call.Argument(0), call.Argument(1))
	return k.read(func(ctx context.Context) (any, error) {
		info, err := k.history.Get(ctx, k.id)
		if errors.As(err, new(*transcript.NotFoundError)) {
			return nil, nil
		}
		return info, err
	})
}

func (l *library) subagents(call goja.FunctionCall) goja.Value {
	k := l.lookupOne("subagents", call.Argument(0), call.Argument(1))
	store := k.store()
	return k.read(func(ctx context.Context) (any, error) { return store.Subagents(ctx, k.id) })
}

func (l *library) search(call goja.FunctionCall) goja.Value {
	k := l.lookup("search", call.Argument(1), "dir", "since", "limit", "offset", "includeWorktrees", "includeProgrammatic", "matches")
	text, filter, matches := l.text("the text to search for", call.Argument(0)), k.filter(), k.count("matches", transcript.DefaultMatches)
	return consult(k, func(ctx context.Context) ([]transcript.Hit, error) {
		return transcript.Search(ctx, k.history, text, filter, matches)
	}, eachToJS[transcript.Hit](l.Script))
}

func (l *library) usage(call goja.FunctionCall) goja.Value {
	k := l.lookup("usage", call.Argument(0), "by", "dir", "since", "includeWorktrees")
	store, filter, by := k.store(), k.filter(), cmp.Or(k.string("by"), "day")
	return k.read(func(ctx context.Context) (any, error) { return store.Usage(ctx, filter, by, time.Local) })
}

func (l *library) rename(call goja.FunctionCall) goja.Value {
	k, title := l.lookupOne("rename", call.Argument(0), call.Argument(2)), l.text("the title", call.Argument(1))
	return k.change(title, func(ctx context.Context) (any, error) { return nil, k.history.Rename(ctx, k.id, title) })
}

func (l *library) tag(call goja.FunctionCall) goja.Value {
	k, tag := l.lookupOne("tag", call.Argument(0), call.Argument(2)), ""
	if !goja.IsNull(call.Argument(1)) {
		tag = l.text("the tag, unless it is null,", call.Argument(1))
	}
	store := k.store()
	return k.change(tag, func(context.Context) (any, error) { return nil, store.Tag(k.id, tag) })
}

func (l *library) archiver(method string, archived bool) func(goja.FunctionCall) goja.Value {
	return func(call goja.FunctionCall) goja.Value {
		k := l.lookupOne(method, call.Argument(0), call.Argument(1))
		return k.change(nil, func(ctx context.Context) (any, error) { return nil, k.history.Archive(ctx, k.id, archived) })
	}
}

func (l *library) fork(call goja.FunctionCall) goja.Value {
	k := l.lookupOne("fork", call.Argument(0), call.Argument(1), "upToMessageId", "title")
	options := k.forkOptions()
	return k.change(options, func(ctx context.Context) (any, error) {
		id, err := k.history.Fork(ctx, k.id, options)
		return map[string]string{"sessionId": id}, err
	})
}

func (k *lookup) forkOptions() transcript.ForkOptions {
	return transcript.ForkOptions{UpTo: k.string("upToMessageId"), Title: k.string("title")}
}

func (l *library) delete(call goja.FunctionCall) goja.Value {
	k := l.lookupOne("delete", call.Argument(0), call.Argument(1))
	return k.change(nil, func(ctx context.Context) (any, error) { return nil, k.history.Delete(ctx, k.id) })
}
