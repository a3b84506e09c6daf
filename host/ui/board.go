package ui

import (
	"slices"
	"strings"
	"time"

	"agoja/host/event"
)

// A board is the present state of a run, folded from its events. It forgets
// what has finished, so its size follows the concurrency and not the length of the run.
type board struct {
	started time.Time
	turns   []*runningTurn
	fanOuts []*fanOut
	// limits holds the budget of each scope that has one; the run's is under "".
	limits map[string]float64
	tally
}

// A tally counts finished turns.
type tally struct {
	finished, failed, replayed int
	// spent includes saved, the recorded cost of replayed turns, as budgets do.
	spent, saved float64
	// priced is false until a backend has reported a cost.
	priced bool
}

type runningTurn struct {
	number        int
	scope, prompt string
	started       time.Time
	// introduced means that the prompt has had its line.
	introduced bool
	// calls are the tool calls that have no result yet.
	calls []toolCall
	// retryAt and retryCause describe the latest retry.
	retryAt    time.Time
	retryCause string
}

type toolCall struct {
	id, tool, subject string
	refused           bool
}

type fanOut struct {
	scope, label          string
	done, failures, total int
	started, lastReported time.Time
	tally
}

func (t *tally) add(end event.Event) {
	t.finished++
	if end.Failed {
		t.failed++
	}
	if end.Replayed {
		t.replayed++
	}
	if end.CostUSD != nil {
		t.priced = true
		t.spent += *end.CostUSD
		if end.Replayed {
			t.saved += *end.CostUSD
		}
	}
}

// cost is blank when it is unknown, which is not the same as nothing.
func (t *tally) cost() string {
	if !t.priced {
		return ""
	}
	return Dollars(t.spent)
}

// turn returns e's turn, or a stand-in if e belongs to none that is running.
func (b *board) turn(e event.Event) *runningTurn {
	if i := slices.IndexFunc(b.turns, func(t *runningTurn) bool { return t.number == e.Turn }); i >= 0 {
		return b.turns[i]
	}
	return &runningTurn{number: e.Turn, scope: e.Scope, started: e.Time, introduced: true}
}

func (b *board) startTurn(e event.Event) {
	b.start(e.Time)
	b.turns = append(b.turns, &runningTurn{number: e.Turn, scope: e.Scope, prompt: Line(e.Text, maxCell), started: e.Time})
}

func (b *board) start(now time.Time) {
	if b.started.IsZero() {
		b.started = now
	}
}

func (b *board) endTurn(e event.Event) {
	b.start(e.Time)
	b.turns = slices.DeleteFunc(b.turns, func(t *runningTurn) bool { return t.number == e.Turn })
	b.add(e)
	for _, f := range b.fanOuts {
		if within(e.Scope, f.scope) {
			f.add(e)
		}
	}
}

// progress returns the fan-out that e is about, which leaves the board when it is complete.
func (b *board) progress(e event.Event) *fanOut {
	b.start(e.Time)
	i := slices.IndexFunc(b.fanOuts, func(f *fanOut) bool { return f.scope == e.Scope })
	if i < 0 {
		i = len(b.fanOuts)
		b.fanOuts = append(b.fanOuts, &fanOut{scope: e.Scope, label: Line(e.Text, maxCell), started: e.Time, lastReported: e.Time})
	}
	f := b.fanOuts[i]
	f.done, f.failures, f.total = e.Done, e.Failures, e.Total
	if f.complete() {
		b.fanOuts = slices.Delete(b.fanOuts, i, i+1)
	}
	return f
}

func (f *fanOut) complete() bool { return f.done >= f.total }

func (b *board) setLimit(e event.Event) {
	if b.limits == nil {
		b.limits = map[string]float64{}
	}
	if e.CostUSD != nil {
		b.limits[e.Scope] = *e.CostUSD
	}
}

// against is the cost of a tally, and the limit on its scope if there is one.
func (b *board) against(t *tally, scope string) string {
	if limit, limited := b.limits[scope]; limited {
		return Dollars(t.spent) + " of " + Dollars(limit)
	}
	return t.cost()
}

// enclosing returns the outermost running fan-out that scope lies in, or nil.
func (b *board) enclosing(scope string) *fanOut {
	if i := slices.IndexFunc(b.fanOuts, func(f *fanOut) bool { return within(scope, f.scope) }); i >= 0 {
		return b.fanOuts[i]
	}
	return nil
}

func within(scope, outer string) bool {
	rest, found := strings.CutPrefix(scope, outer)
	return found && strings.HasPrefix(rest, "/")
}

// call returns the turn's open call with that id, or nil.
func (t *runningTurn) call(id string) *toolCall {
	if i := slices.IndexFunc(t.calls, func(c toolCall) bool { return c.id == id }); i >= 0 {
		return &t.calls[i]
	}
	return nil
}

func (t *runningTurn) endCall(id string) {
	t.calls = slices.DeleteFunc(t.calls, func(c toolCall) bool { return c.id == id })
}
