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
}

func newTree(run *Run) *tree {
	return &tree{nodes: []*node{{run: run, kind: kindRun, written: true, claimed: true}}}
}

func (t *tree) apply(r *record, at span) error {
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
		t.attempts++
		t.settings, t.last = *r.Settings, record{}
	case opBegin:
		if n.parent == nil {
			return errors.New("it names no call")
		}
		n.key, n.begun, n.since, n.items = r.Key, at, r.Since, r.Items
		n.outcome, n.retired, n.closedWell = unfinished, false, false
		n.parent.overlapped = n.parent.overlapped || r.Concurrent
	case opDone:
		n.ended, n.outcome = at, succeeded
		if r.Failure != nil {
			n.outcome = failed
		}
	case opMove:
		if n.kind != Step || t.nodes[r.Parent].kind != kindItem {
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
		n.notes = append(n.notes, Note{Name: r.Name, Value: r.Value, order: at.offset})
	case opEnd:
		t.last = *r
	}
	return nil
}

func (t *tree) adopt(r *record) {
	n := &node{run: t.nodes[0].run, id: r.ID, kind: r.Kind, key: r.Key, name: r.Name}
	t.nodes = append(t.nodes, n)
	n.moveTo(t.nodes[r.Parent])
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
