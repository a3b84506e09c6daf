package transcript

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// Fork copies a conversation under a new id, with new ids for its messages too. Subagents' transcripts stay with the original.
func (s *Store) Fork(ctx context.Context, id string, options ForkOptions) (string, error) {
	info, err := s.Get(ctx, id)
	if err != nil {
		return "", err
	}
	source, err := os.Open(info.Path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	forkID := uuid.NewString()
	err = writeAtomically(filepath.Join(filepath.Dir(info.Path), forkID+extension), func(w io.Writer) error {
		return WriteFork(ctx, w, source, info, forkID, options)
	})
	if err != nil {
		return "", err
	}
	return forkID, nil
}

// WriteFork is Fork for a transcript that is not in a file. forkID is a UUID.
func WriteFork(ctx context.Context, w io.Writer, source io.ReaderAt, original Info, forkID string, options ForkOptions) error {
	title := cmp.Or(strings.TrimSpace(options.Title), cmp.Or(original.CustomTitle, original.FirstPrompt, "Forked session")+" (fork)")
	space, err := uuid.Parse(forkID)
	if err = errors.Join(err, checkLabel("title", options.Title)); err != nil {
		return err
	}
	t, err := readTree(ctx, source, false)
	if err != nil {
		return err
	}
	f := forker{tree: t, from: original.SessionID, to: space, dropped: map[string]string{}}
	kept, err := f.pick(options.UpTo)
	if err != nil {
		return err
	}
	var e entry
	err = eachLine(ctx, source, func(l line) error {
		if isRequestLog(l.text) || !e.parse(l.text) {
			return nil
		}
		p := t.placeOf(e.uuid)
		if e.isLinked() && (p == nowhere || !kept[p] || e.sidechain) || !e.isLinked() && !isInherited(e.kind) {
			return nil
		}
		parent, err := f.parentOf(&e, p)
		if err != nil {
			return err
		}
		text := f.rewrite(&e, l.text, parent, p != nowhere && p == f.bare)
		if !isValid(text) {
			f.dropped[strings.Clone(e.uuid)] = strings.Clone(parent)
			return nil
		}
		_, err = w.Write(append(text, '\n'))
		return err
	})
	if err != nil {
		return err
	}
	_, err = w.Write(label{Type: "custom-title", Title: &title, SessionID: forkID}.line())
	return err
}

// isInherited is whether an entry outside the tree says something about the
// messages, rather than about the original's title, cost or queue.
func isInherited(kind string) bool {
	return strings.HasPrefix(kind, "data-flow-") ||
		slices.Contains([]string{"content-replacement", "history-suppression", "atis-latch", "tools-used", "relocated", "derived-from"}, kind)
}

type forker struct {
	*tree
	from string
	to   uuid.UUID
	// bare is a compaction that the fork ends with, so the messages kept after its summary are left out.
	bare place
	// dropped maps each entry that is not valid JSON to its parent.
	dropped map[string]string
}

// pick says which nodes to copy: all of them, or those that led to a message.
func (f *forker) pick(upTo string) ([]bool, error) {
	kept := make([]bool, len(f.nodes))
	if f.bare = nowhere; upTo == "" {
		for i := range kept {
			kept[i] = true
		}
		return kept, nil
	}
	last, err := f.locate(upTo)
	if err != nil {
		return nil, err
	}
	f.compactions = slices.DeleteFunc(f.compactions, func(c compaction) bool {
		anchor, _ := f.keptBy(c)
		if anchor == last {
			f.bare = c.boundary
		}
		return anchor == last
	})
	f.cutAfter(last)
	for _, p := range f.withParallelCalls(f.withCompacted([]place{last})) {
		kept[p] = true
	}
	return kept, nil
}

// locate finds a message by the id that Messages gave it, which for a queued prompt is not its entry's.
func (f *forker) locate(id string) (place, error) {
	if p := f.placeOf(id); p != nowhere {
		return p, nil
	}
	for i := range f.nodes {
		if f.nodes[i].is(isQueued) {
			if e, text, err := f.entryAt(place(i)); err != nil || messageOf(&e, text).UUID == id {
				return place(i), err
			}
		}
	}
	return nowhere, &NotFoundError{"message", id, "conversation " + f.from}
}

// renamed derives a message's new id from its old one, so that no table of them is needed.
func (f *forker) renamed(id string) string {
	return `"` + uuid.NewHash(sha256.New(), f.to, []byte(id), 4).String() + `"`
}

// parentOf steps over damaged lines, so that the CLI can follow the fork to its start.
func (f *forker) parentOf(e *entry, p place) (string, error) {
	parent := e.parent
	if p != nowhere && f.nodes[p].is(isMended) {
		mended, _, err := f.entryAt(f.nodes[p].written)
		if err != nil {
			return "", err
		}
		parent = mended.uuid
	}
	return cmp.Or(f.dropped[parent], parent), nil
}

func (f *forker) rewrite(e *entry, text, parent string, bare bool) []byte {
	out := []byte{'{'}
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		raw := value.Raw
		switch key.Str {
		case "forkedFrom", "requestSessionId", "slug", "teamName", "agentName", "sessionKind":
			return true
		case "sessionId":
			raw = `"` + f.to.String() + `"`
		case "parentUuid":
			if parent != "" {
				raw = f.renamed(parent)
			}
		case "uuid", "logicalParentUuid", "sourceToolAssistantUUID":
			if value.Str != "" {
				raw = f.renamed(value.Str)
			}
		case "compactMetadata", "attachment":
			if raw = f.renameWithin(raw); bare {
				raw = `{"trigger":` + cmp.Or(value.Get("trigger").Raw, `"manual"`) + `,"preTokens":` + cmp.Or(value.Get("preTokens").Raw, "0") + `}`
			}
		}
		out = fmt.Appendf(out, "%s:%s,", key.Raw, raw)
		return true
	})
	if e.kind == "assistant" {
		out = fmt.Appendf(out, `"requestSessionId":%s,`, strconv.Quote(cmp.Or(e.paidBy, f.from)))
	}
	if e.isLinked() {
		out = fmt.Appendf(out, `"forkedFrom":{"sessionId":%q,"messageUuid":%q},`, f.from, e.uuid)
	}
	out[len(out)-1] = '}'
	return out
}

// renameWithin renames each JSON string that is, as a whole, the id of a node.
func (f *forker) renameWithin(json string) string {
	pieces := strings.Split(json, `"`)
	for i, piece := range pieces {
		if isID(piece) && f.placeOf(piece) != nowhere {
			pieces[i] = strings.Trim(f.renamed(piece), `"`)
		}
	}
	return strings.Join(pieces, `"`)
}
