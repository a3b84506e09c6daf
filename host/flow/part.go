package flow

import (
	"encoding/json"
	"fmt"
)

// AddPart stores a piece of a live call's outcome ahead of the rest, so that it need not wait in
// memory. It counts only if this doing of the call gets its outcome. A failure halts the run.
func (c *Call) AddPart(part json.RawMessage) {
	n := c.node
	text, err := encodeValue(part)
	if err != nil {
		_ = n.run.halt(fmt.Errorf("cannot record a part of a %s: %w", n.kind, err))
	} else if n.run.journal.append(record{Op: opPart, ID: n.id, Value: n.seal(text)}) == nil {
		n.run.journal.syncSoon()
	}
}

// Parts returns, after Do, what a replayed call had stored with AddPart.
func (c *Call) Parts() []json.RawMessage { return c.parts }

func (c *Call) readParts() error {
	run := c.node.run
	for _, at := range c.node.parts {
		part, err := run.journal.read(at)
		if err != nil {
			return err
		}
		c.parts = append(c.parts, run.unseal(part.Value))
	}
	return nil
}
