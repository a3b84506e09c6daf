package transcript

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// An InUseError says that a CLI has a conversation open.
type InUseError struct {
	ID  string
	PID int
}

func (e *InUseError) Error() string {
	return fmt.Sprintf("conversation %s is open in Claude Code (process %d), which would write part of it back; close it there first", e.ID, e.PID)
}

// Fields gives scripts a code to test for.
func (*InUseError) Fields() map[string]any { return map[string]any{"code": "in_use"} }

// Delete removes a conversation with its subagents and saved tool results. It
// waits a little for a CLI that has it open, since that may be just about to exit.
func (s *Store) Delete(ctx context.Context, id string) error {
	copies, err := s.copies(id)
	if err != nil {
		return err
	}
	if err := s.awaitClosed(ctx, id); err != nil {
		return err
	}
	for _, f := range copies {
		for _, agent := range s.olderSubagentFiles(ctx, f) {
			err = errors.Join(err, os.Remove(agent.path))
		}
		err = errors.Join(err, os.Remove(f.path), os.RemoveAll(f.sidecarDir()))
		x := s.openIndex(f.folder)
		x.forgetAllBut(s.files(f.folder, false), false)
		x.save()
	}
	return err
}

func (s *Store) awaitClosed(ctx context.Context, id string) error {
	const patience, pause = 5 * time.Second, 20 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		pid := s.openedBy(id)
		if pid == 0 {
			return nil
		}
		if waited >= patience {
			return &InUseError{id, pid}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// openedBy returns the process that has a conversation open, or 0. Each CLI keeps a note of itself while it runs.
func (s *Store) openedBy(id string) int {
	dir := filepath.Join(s.ConfigDir, "sessions")
	notes, _ := os.ReadDir(dir)
	for _, entry := range notes {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		note := readSmallJSON(filepath.Join(dir, entry.Name()))
		if pid := int(note.Get("pid").Int()); note.Get("sessionId").Str == id && pid > 0 && isRunning(pid) && startedAt(pid, note.Get("procStart").Str) {
			return pid
		}
	}
	return 0
}

// startedAt tells a CLI from a later process with the id of one that was killed. Only Linux can say no.
func startedAt(pid int, ticks string) bool {
	const startField = 19 // counted from the end of the command's name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	return ticks == "" || len(fields) <= startField || string(fields[startField]) == ticks
}
