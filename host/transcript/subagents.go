package transcript

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const metadataExtension = ".meta.json"

// A Subagent is a conversation that another one delegated to.
type Subagent struct {
	AgentID     string `json:"agentId"`
	AgentType   string `json:"agentType,omitzero"`
	Description string `json:"description,omitzero"`
	// ToolUseID is the call that started it.
	ToolUseID     string `json:"toolUseId,omitzero"`
	ParentAgentID string `json:"parentAgentId,omitzero"`
	Path          string `json:"path"`
}

// agentID returns the id in the name of a subagent's transcript, or "".
func agentID(name string) string {
	stem, isTranscript := strings.CutSuffix(name, extension)
	if id, isAgent := strings.CutPrefix(stem, "agent-"); isAgent && isTranscript {
		return id
	}
	return ""
}

func (s *Store) subagentFiles(folder, id string) []*file {
	var files []*file
	dir := filepath.Join(s.projectsDir(), folder)
	_ = filepath.WalkDir(filepath.Join(dir, id, "subagents"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			s.skipped(context.Background(), err)
		} else if agent := agentID(entry.Name()); agent != "" {
			files = s.appendFile(files, file{folder: folder, name: path[len(dir)+1:], sessionID: id, agentID: agent})
		}
		return nil
	})
	return files
}

// Subagents returns the subagents of a conversation.
func (s *Store) Subagents(ctx context.Context, id string) ([]Subagent, error) {
	f, err := s.find(id)
	if err != nil {
		return nil, err
	}
	return s.subagentsOf(ctx, f), nil
}

func (s *Store) subagentsOf(ctx context.Context, conversation *file) []Subagent {
	agents := []Subagent{}
	for _, f := range append(s.subagentFiles(conversation.folder, conversation.sessionID), s.olderSubagentFiles(ctx, conversation)...) {
		metadata := readSmallJSON(f.sidecarDir() + metadataExtension)
		agents = append(agents, Subagent{
			AgentID: f.agentID, Path: f.path, AgentType: metadata.Get("agentType").Str, Description: metadata.Get("description").Str,
			ToolUseID: metadata.Get("toolUseId").Str, ParentAgentID: metadata.Get("parentAgentId").Str,
		})
	}
	return agents
}

// olderSubagentFiles returns those that older CLIs put beside the conversations.
func (s *Store) olderSubagentFiles(ctx context.Context, conversation *file) []*file {
	var files []*file
	names, _ := os.ReadDir(filepath.Dir(conversation.path))
	for _, entry := range names {
		if agent := agentID(entry.Name()); agent != "" {
			files = s.appendFile(files, file{folder: conversation.folder, name: entry.Name(), agentID: agent})
		}
	}
	if len(files) == 0 {
		return nil
	}
	x := s.openIndex(conversation.folder)
	defer x.save()
	return slices.DeleteFunc(files, func(f *file) bool {
		d, err := x.digest(ctx, f)
		return err != nil || d.SessionID != conversation.sessionID
	})
}

func (s *Store) subagent(ctx context.Context, conversation *file, id string) (Subagent, error) {
	for _, agent := range s.subagentsOf(ctx, conversation) {
		if agent.AgentID == id {
			return agent, nil
		}
	}
	return Subagent{}, &NotFoundError{"subagent", id, "conversation " + conversation.sessionID}
}
