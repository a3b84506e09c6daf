package transcript

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The files in a conversation's own folder.
const (
	titleSidecar   = "custom-title.json"
	archiveSidecar = "archived.json"
)

// List returns conversations, newest first. With a limit it reads only as many as it needs.
func (s *Store) List(ctx context.Context, filter Filter) ([]Info, error) {
	v, err := s.survey(filter, false)
	if err != nil {
		return nil, err
	}
	defer v.close()
	wanted := len(v.files)
	if filter.Limit > 0 {
		wanted = min(wanted, filter.Offset+filter.Limit)
	}
	infos, seen := make([]Info, 0, wanted), make(map[string]bool, wanted)
	for unread := v.files; len(unread) > 0 && len(infos) < wanted; {
		batch := unread[:min(len(unread), wanted-len(infos))]
		unread = unread[len(batch):]
		records, err := v.read(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if r.isConversation() && !seen[r.sessionID] && !r.isSuperseded() && (!filter.NoProgrammatic || !r.Programmatic) {
				seen[r.sessionID] = true
				s.remember(r.file)
				infos = append(infos, r.describe())
			}
		}
	}
	return Page(infos, filter.Offset, filter.Limit), nil
}

// Get describes one conversation.
func (s *Store) Get(ctx context.Context, id string) (Info, error) {
	f, err := s.find(id)
	if err != nil {
		return Info{}, err
	}
	// A small file is read sooner than its project's index is.
	x := &index{digests: map[string]*digest{}}
	if f.stamp.Size > 8<<20 {
		x = s.openIndex(f.folder)
	}
	d, err := x.digest(ctx, f)
	if err != nil {
		return Info{}, err
	}
	x.save()
	if !d.isConversation() {
		return Info{}, &NotFoundError{"conversation", id, s.projectsDir()}
	}
	return record{f, d, d.Cwd}.describe(), nil
}

func (r record) isSuperseded() bool {
	return isID(r.ContinuedIn) && exists(filepath.Join(filepath.Dir(r.path), r.ContinuedIn+extension))
}

func (r record) describe() Info {
	info := r.info(r.sessionID, r.sidecar(titleSidecar).Get("customTitle").Str)
	info.Path, info.FileSize, info.LastModified = r.path, r.stamp.Size, r.modified().UnixMilli()
	if mark := r.sidecar(archiveSidecar); mark.Get("archived").IsBool() {
		// A later prompt brings a conversation back.
		info.Archived = new(mark.Get("archived").Bool() && r.LastPromptAt <= mark.Get("at").Time().UnixMilli())
	}
	return info
}

func (f *file) sidecar(name string) gjson.Result {
	if !f.hasSidecars {
		return gjson.Result{}
	}
	return readSmallJSON(filepath.Join(f.sidecarDir(), name))
}

// readSmallJSON returns nothing for a file that is missing or is no small, regular one.
func readSmallJSON(path string) gjson.Result {
	if stamp, ok := stampOf(path); !ok || stamp.Size > 1<<20 {
		return gjson.Result{}
	}
	text, _ := os.ReadFile(path)
	return gjson.ParseBytes(text)
}

// A Project is a folder in which conversations were held.
type Project struct {
	Dir          string `json:"dir"`
	Sessions     int    `json:"sessions"`
	LastModified int64  `json:"lastModified"`
}

// Projects returns the projects in a history, the one used last first.
func Projects(ctx context.Context, history History) ([]Project, error) {
	infos, err := history.List(ctx, Filter{})
	projects, places := []Project{}, map[string]int{}
	for _, info := range infos {
		if _, known := places[info.Cwd]; !known {
			places[info.Cwd] = len(projects)
			projects = append(projects, Project{Dir: info.Cwd, LastModified: info.LastModified})
		}
		projects[places[info.Cwd]].Sessions++
	}
	return projects, err
}

// CompleteID returns the one id in a history that starts with prefix.
func CompleteID(ctx context.Context, history History, prefix string) (string, error) {
	if prefix = strings.ToLower(prefix); isID(prefix) {
		return prefix, nil
	}
	if prefix == "" || strings.Trim(prefix, "0123456789abcdef-") != "" {
		return "", fmt.Errorf("%.80q is not a conversation id or the start of one; `agoja sessions list` shows them", prefix)
	}
	ids, err := allIDs(ctx, history)
	if err != nil {
		return "", err
	}
	slices.Sort(ids)
	ids = slices.Compact(slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, prefix) }))
	switch len(ids) {
	case 0:
		return "", &NotFoundError{"conversation whose id starts with", prefix, "any project; `agoja sessions list --all` shows them"}
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%d conversations have an id that starts with %q, such as %s; give more of it", len(ids), prefix, strings.Join(ids[:2], " and "))
}

// allIDs reads no transcript of a Store.
func allIDs(ctx context.Context, history History) (ids []string, err error) {
	if s, ok := history.(*Store); ok {
		folders, err := s.folders()
		for _, folder := range folders {
			for _, f := range s.files(folder, false) {
				ids = append(ids, f.sessionID)
			}
		}
		return ids, err
	}
	infos, err := history.List(ctx, Filter{})
	for _, info := range infos {
		ids = append(ids, info.SessionID)
	}
	return ids, err
}
