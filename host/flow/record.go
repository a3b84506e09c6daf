package flow

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"agoja/host/event"
)

// formatVersion is the journal format that this build writes, and the newest that it reads.
const formatVersion = 1

// The operations that a record can hold.
const (
	opAttempt = "attempt" // a process took up the run: Version, Settings
	opBegin   = "begin"   // a call or scope, again if it goes on later: ID, Parent, Kind, Key, Name, Request, ...
	opDone    = "done"    // ID, Value, Failure
	opClose   = "close"   // the scope ID ended, with Failure if it failed; replay has no use for it
	opPause   = "pause"   // ID stopped at a budget, and goes on in a later attempt
	opCaught  = "caught"  // the script worked past the failures IDs
	opRetire  = "retire"  // IDs never replay again
	opMove    = "move"    // the step ID now belongs to Parent
	opReplay  = "replay"  // ID was replayed
	opSpend   = "spend"   // ID, CostUSD, Tokens
	opNote    = "note"    // ID, Name, Value
	opEvent   = "event"   // Event
	opEnd     = "end"     // of the attempt: Status, Failure; ID is the question that it waits on
)

// A record is one line of a journal.
type record struct {
	Op       string    `json:"op"`
	Time     time.Time `json:"time,omitzero"`
	Version  int       `json:"version,omitzero"`
	Settings *Settings `json:"settings,omitzero"`
	Status   Status    `json:"status,omitzero"`

	ID     int    `json:"id,omitzero"`
	IDs    []int  `json:"ids,omitzero"`
	Parent int    `json:"parent,omitzero"`
	Kind   string `json:"kind,omitzero"`
	Key    string `json:"key,omitzero"`
	Name   string `json:"name,omitzero"`
	// Since is the attempt whose older records the call overtakes when it finishes.
	Since int `json:"since,omitzero"`
	// Concurrent says that something else was running in the parent scope.
	Concurrent bool `json:"concurrent,omitzero"`
	// Items holds the keys of a fan-out's items.
	Items   []string        `json:"items,omitzero"`
	Request json.RawMessage `json:"request,omitzero"`
	Value   json.RawMessage `json:"value,omitzero"`
	Failure *Failure        `json:"failure,omitzero"`
	CostUSD float64         `json:"costUsd,omitzero"`
	Tokens  int64           `json:"tokens,omitzero"`
	Event   *event.Event    `json:"event,omitzero"`
}

// A Failure is an error as the journal keeps it, and what a replay fails with.
type Failure struct {
	Message    string         `json:"message"`
	Properties map[string]any `json:"fields,omitzero"`
}

func (f *Failure) Error() string { return f.Message }

// Fields returns what the original error's method of that name did.
func (f *Failure) Fields() map[string]any { return f.Properties }

type fielded interface {
	error
	Fields() map[string]any
}

func failureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	failure := &Failure{Message: err.Error()}
	if source, ok := errors.AsType[fielded](err); ok {
		failure.Properties = source.Fields()
	}
	return failure
}

// A line is a JSON object that opens with a checksum of the rest of it and of all
// lines before it, so a changed, lost or moved line shows.
const (
	sumFormat = `{"sum":"%08x",`
	sumLength = len(`{"sum":"00000000",`)
)

// seal turns a record's JSON into the line that follows one with checksum previous.
func seal(object []byte, previous uint32) (line []byte, sum uint32) {
	sum = crc32.Update(previous, crc32.IEEETable, object[1:])
	line = fmt.Appendf(make([]byte, 0, sumLength+len(object)), sumFormat, sum)
	return append(append(line, object[1:]...), '\n'), sum
}

// A span is where a line lies in its journal.
type span struct {
	offset int64
	length int
}

// A tail is the end of the sound part of a journal.
type tail struct {
	size int64
	sum  uint32
}

// errStopScan ends a scan early.
var errStopScan = errors.New("stop")

// scan checks every record, and visits those with the operation only, or all for "".
// It leaves out a torn last record; any other fault is an error.
func scan(file io.Reader, only string, visit func(*record, span) error) (tail, error) {
	var end tail
	lines, wanted := bufio.NewReaderSize(file, 64<<10), []byte(`"op":"`+only)
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return end, nil
		} else if err != nil {
			return end, err
		}
		body := line[min(sumLength, len(line)-1) : len(line)-1]
		sum := crc32.Update(end.sum, crc32.IEEETable, body)
		sound := bytes.HasPrefix(line, fmt.Appendf(nil, sumFormat, sum))
		if _, err := lines.Peek(1); !sound && err != nil && !json.Valid(line) {
			return end, nil
		}
		if !sound || bytes.HasPrefix(body, wanted) {
			var r record
			err := json.Unmarshal(line, &r)
			if r.Version > formatVersion {
				return end, fmt.Errorf("it has format %d and this agoja reads up to %d; upgrade agoja", r.Version, formatVersion)
			} else if err != nil || !sound || number == 1 && r.Settings == nil {
				return end, fmt.Errorf("line %d is damaged", number)
			}
			if err := visit(&r, span{end.size, len(line)}); errors.Is(err, errStopScan) {
				return end, nil
			} else if err != nil {
				return end, fmt.Errorf("line %d is damaged: %w", number, err)
			}
		}
		end = tail{end.size + int64(len(line)), sum}
	}
}
