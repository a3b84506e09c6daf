package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
)

// A Note is something that a call leaves beside its outcome, and even without
// one: which conversation it was in, or what its handlers changed.
type Note struct {
	Name  string
	Value json.RawMessage
	order int64
}

// TurnNote names the note that counts one turn which a child took elsewhere.
const TurnNote = "turn"

// AddNote attaches a note to the call whose Context ctx comes from, if there is one.
func AddNote(ctx context.Context, name string, value any) {
	n := nodeOf(ctx)
	if n == nil || n.recorded().isScope() {
		return
	}
	text, err := json.Marshal(value)
	if err != nil {
		_ = n.run.halt(err)
		return
	}
	_ = n.run.journal.append(record{Op: opNote, ID: n.recorded().id, Name: name, Value: n.seal(text)}) // a failure halts the run
}

// Notes returns, oldest first, the notes of a replayed or resumed call. Those of
// a replayed step are the notes of the calls in it.
func (c *Call) Notes() []Note {
	if !c.replay && (!c.resumed || c.node.isScope()) {
		return nil
	}
	var notes []Note
	c.node.run.mu.Lock()
	defer c.node.run.mu.Unlock()
	c.node.walk(func(n *node) bool {
		if !n.retired {
			notes = append(notes, n.notes...)
		}
		return true
	})
	for i := range notes {
		notes[i].Value = c.node.run.unseal(notes[i].Value)
	}
	slices.SortFunc(notes, func(a, b Note) int { return cmp.Compare(a.order, b.order) })
	return notes
}

// OnRestore has restore called, from Do and before it returns or starts work, with
// the notes of each call that is replayed or resumed, until off is called. Any goroutine.
func (r *Run) OnRestore(restore func(*Call, []Note)) (off func()) {
	r.restorers.Store(&restore, restore)
	return func() { r.restorers.Delete(&restore) }
}

func (c *Call) restoreNotes() {
	if notes := c.Notes(); len(notes) > 0 {
		for _, restore := range c.node.run.restorers.Range {
			restore.(func(*Call, []Note))(c, notes)
		}
	}
}
