package flow

import (
	"errors"
	"fmt"
	"slices"
)

// A tree is a journal, read.
type tree struct {
	// nodes is indexed by id; the first is the run itself.
	nodes    []*node
	attempts int
	settings Settings
	last     record // the end of the last attempt, if it had one
	// latest holds the calls and scopes that the last attempt began, in order.
	latest []*node
}

func newTree(run *Run) *tree {
	return &tree{nodes: []*node{{run: run, kind: kindRun, written: true, claimed: true}}}
}

func (t *tree) apply(r *record, at span) error {
	if t.attempts == 0 && r.Op != opAttempt {
		return errors.New("no attempt comes before it")
	}
	if r.Op == opBegin && r.ID == len(t.nodes) && r.Parent >= 0 && r.Parent < r.ID {
		t.adopt(r)
	}
	for _, id := range append(r.IDs, r.ID, r.Parent) {
		if id < 0 || id >= len(t.nodes) {
			return fmt.Errorf("it names call %d, which never began", id)
		}
	}
	n := t.nodes[r.ID]
	switch r.Op {
	case opAttempt:
		if r.Settings == nil {
			return errors.New("it has no settings")
		}
		t.markReactions()
		t.attempts++
		t.settings, t.last = *r.Settings, record{}
	case opBegin:
		if n.parent == nil {
			return errors.New("it names no call")
		}
		n.key, n.begun, n.parts, n.since, n.items = r.Key, at, nil, r.Since, r.Items
		n.outcome, n.retired, n.closedWell, n.concurrent = unfinished, false, false, r.Concurrent
		t.latest = append(t.latest, n)
		n.parent.overlapped = n.parent.overlapped || r.Concurrent
	case opPart:
		n.parts = append(n.parts, at)
	case opDone:
		n.ended, n.outcome = at, succeeded
		if r.Failure != nil {
			n.outcome = failed
		}
	case opMove:
		if n.kind != Step || t.nodes[r.Parent].kind != kindItem || n.holds(t.nodes[r.Parent]) {
			return errors.New("it moves what cannot be moved")
		}
		n.moveTo(t.nodes[r.Parent])
	case opClose:
		n.closedWell = r.Failure == nil
	case opPause:
		n.outcome = paused
	case opCaught:
		for _, id := range r.IDs {
			t.nodes[id].caught = true
		}
	case opRetire:
		for _, id := range r.IDs {
			t.nodes[id].retired = true
		}
	case opSpend:
		n.add(spending{r.CostUSD, r.Tokens})
	case opNote:
		n.notes = append(n.notes, Note{Name: r.Name, Value: slices.Clone(r.Value), order: at.offset})
	case opEnd:
		t.last = *r
	}
	return nil
}

// markReactions notes, once an attempt has been read, what it did for free beside a turn that has no outcome to replay.
func (t *tree) markReactions() {
	open := map[*node]bool{}
	for _, n := range t.latest {
		if n.kind == Turn && !n.replays() {
			open[n.parent] = true
		}
		n.reaction = open[n.parent] && n.concurrent && !n.paid() && !n.isScope()
	}
	t.latest = nil
}

func (t *tree) adopt(r *record) {
	n := &node{run: t.nodes[0].run, id: r.ID, kind: r.Kind, key: r.Key, name: r.Name}
	t.nodes = append(t.nodes, n)
	n.moveTo(t.nodes[r.Parent])
}

func (n *node) holds(inner *node) bool {
	for inner != nil && inner != n {
		inner = inner.parent
	}
	return inner == n
}

// moveTo makes a recorded node the last child of parent, in place of any call with its key.
func (n *node) moveTo(parent *node) {
	if old := n.parent; old != nil {
		delete(old.byKey, n.key)
		old.children = slices.Delete(old.children, n.index, n.index+1)
		for i, child := range old.children {
			child.index = i
		}
		old.next = min(old.next, n.index)
	}
	n.parent, n.path, n.index = parent, parent.pathTo(n.name), len(parent.children)
	parent.children = append(parent.children, n)
	if n.kind == kindFanout {
		parent.fanouts = append(parent.fanouts, n)
	}
	if parent.byKey == nil {
		parent.byKey = map[string]*node{}
	}
	if earlier := parent.byKey[n.key]; earlier != nil && !earlier.isScope() {
		earlier.retired = true
	}
	parent.byKey[n.key] = n
}
