package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/history/v1"

	"agoja/bindings"
	"agoja/host/event"
	"agoja/host/flow"
)

// protocol changes with the meaning of any type in this file but edition, which must never change.
const protocol = 1

// The names that Temporal knows.
const (
	workflowType = "agoja-child"
	activityType = "agoja-run"
	reportSignal = "report"
	grantSignal  = "grant"
	// callerStopped is the reason of a cancellation that a resume undoes.
	callerStopped = "the caller has stopped"
)

const (
	// maxPacked leaves room below Temporal's limit of 2 MiB for one payload.
	maxPacked   = 2_000_000
	maxUnpacked = 64 << 20
)

// An edition says which callers and workers fit together.
type edition struct {
	// Version is for people. Only Interface must be equal.
	Version   string `json:"version"`
	Interface string `json:"interface"`
}

// newEdition covers the names that scripts can import, since a bundle relies on those of the agoja that made it.
func newEdition(version string) edition {
	exports := sha256.Sum256(fmt.Append(nil, bindings.Modules{}.Exports()))
	return edition{version, fmt.Sprintf("%d.%.4x", protocol, exports)}
}

func (e edition) String() string { return e.Version + " (interface " + e.Interface + ")" }

// A job is all that a worker is told of a child.
type job struct {
	Entry string `json:"entry"`
	// Scripts holds, by entry, the bundle of the child and of each that it may call in turn.
	Scripts map[string][]byte `json:"scripts"`
	Hooks   [][]byte          `json:"hooks,omitempty"`
	Args    json.RawMessage   `json:"args,omitzero"`
	Backend string            `json:"backend,omitzero"`
	Trust   bool              `json:"trust,omitzero"`
	// Mock holds the replies of a run under --mock, whose children must not reach a real model.
	Mock   []byte  `json:"mock,omitempty"`
	Source *source `json:"source,omitzero"`
	Share  share   `json:"share"`
}

// A source is the checkout that a child works in.
type source struct {
	Repo   string `json:"repo"`
	Commit string `json:"commit"`
	// Branch, if set, takes the changes in place of a patch.
	Branch string `json:"branch,omitzero"`
}

// usage is what has been spent.
type usage struct {
	USD    float64 `json:"usd,omitzero"`
	Tokens int64   `json:"tokens,omitzero"`
}

func (u usage) plus(more usage) usage { return usage{u.USD + more.USD, u.Tokens + more.Tokens} }

// A share is how much a child may spend in all, over its attempts, without its caller's word. Nil is no limit.
type share struct {
	USD    *float64 `json:"usd,omitzero"`
	Tokens *int64   `json:"tokens,omitzero"`
}

func (s share) limited() bool { return s != share{} }

func (s share) covers(spent usage) bool {
	return (s.USD == nil || spent.USD < *s.USD) && (s.Tokens == nil || spent.Tokens < *s.Tokens)
}

// A serial identifies a report. Number counts from 1 in each attempt at a child.
type serial struct {
	Attempt int32 `json:"attempt"`
	Number  int   `json:"number"`
}

// A report is what has happened on the worker since the last.
type report struct {
	serial
	Items []item `json:"items,omitempty"`
	Spent usage  `json:"spent,omitzero"`
	// Asks says that the child waits for a grant.
	Asks bool `json:"asks,omitzero"`
}

// An item has one of its fields set.
type item struct {
	Event  *event.Event `json:"event,omitzero"`
	Stdout []byte       `json:"stdout,omitempty"`
	Stderr []byte       `json:"stderr,omitempty"`
}

// A grant answers a report that asks whether the child may go on spending.
type grant struct {
	serial
	// Refusal names the budget that is used up.
	Refusal string `json:"refusal,omitzero"`
	Share   share  `json:"share"`
}

// An outcome is how a child has ended. A script's failure is one, and so is never retried.
type outcome struct {
	Value   json.RawMessage `json:"value,omitzero"`
	Failure *flow.Failure   `json:"failure,omitzero"`
	// OverBudget says that the failure came after a refusal to spend.
	OverBudget bool     `json:"overBudget,omitzero"`
	Changes    *changes `json:"changes,omitzero"`
}

// changes are what a child did to its checkout. Scripts see this form.
type changes struct {
	Base   string  `json:"base"`
	Patch  *string `json:"patch,omitzero"`
	Commit string  `json:"commit,omitzero"`
}

// pack compresses a message, or says why Temporal would refuse it.
func pack(message any) ([]byte, error) {
	text, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	if len(text) > maxUnpacked {
		return nil, fmt.Errorf("%d MB, past the limit of %d MB", len(text)>>20, maxUnpacked>>20)
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err = zip.Write(text)
	if err = errors.Join(err, zip.Close()); err == nil && packed.Len() > maxPacked {
		return nil, fmt.Errorf("%.1f MB when compressed, past Temporal's limit of 2 MB for a payload", float64(packed.Len())/1e6)
	}
	return packed.Bytes(), err
}

func unpack(packed []byte, message any) error {
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(zip, maxUnpacked)).Decode(message)
	}
	if err != nil {
		return fmt.Errorf("a message from Temporal is damaged: %w", err)
	}
	return nil
}

func unpackPayload(payloads *common.Payloads, message any) error {
	var packed []byte
	if all := payloads.GetPayloads(); len(all) > 0 {
		packed = all[0].GetData()
	}
	return unpack(packed, message)
}

// isSignal reports whether e is a readable signal of that name, and fills message from it.
func isSignal(e *history.HistoryEvent, name string, message any) bool {
	signal := e.GetWorkflowExecutionSignaledEventAttributes()
	return signal.GetSignalName() == name && unpackPayload(signal.GetInput(), message) == nil
}

// A ledger holds the number of the last report of each attempt.
type ledger map[int32]int

// next returns the report in e, unless there is none or it has come before.
func (l ledger) next(e *history.HistoryEvent) (r report, ok bool) {
	if !isSignal(e, reportSignal, &r) || r.Number <= l[r.Attempt] {
		return r, false
	}
	l[r.Attempt] = r.Number
	return r, true
}
