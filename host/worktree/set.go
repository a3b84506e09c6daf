package worktree

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agoja/host/flow"
)

const treeNote = "worktree"

// A Set is the worktrees of one run. Its methods are safe from any goroutine.
type Set struct {
	home string

	mu    sync.Mutex
	trees map[string]Tree
}

// NewSet returns the set for run, which may be nil. Its worktrees live in the store's folder.
func NewSet(store flow.Store, run *flow.Run) *Set {
	s, name := &Set{trees: map[string]Tree{}}, randomName()
	if run != nil {
		name = run.ID()
		run.OnRestore(func(_ *flow.Call, notes []flow.Note) {
			for _, note := range notes {
				var tree Tree
				if note.Name == treeNote && json.Unmarshal(note.Value, &tree) == nil {
					s.keep(tree)
				}
			}
		})
	}
	s.home = filepath.Join(store.Dir, "worktrees", name)
	return s
}

func randomName() string { return strings.ToLower(rand.Text()[:10]) }

func (s *Set) keep(tree Tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trees[tree.Path] = tree
}

// Begin gives a worktree its place in the run, so it is called in the script's
// order. The function that it returns makes the worktree, or finds the recorded one.
func (s *Set) Begin(ctx context.Context, repo Repo, options Options) func() (Tree, error) {
	call := flow.Begin(ctx, flow.Checkout, struct {
		Options
		Dir string `json:"cwd"`
	}{options, repo.Dir})
	return func() (Tree, error) {
		tree, err := flow.Do(call, func() (Tree, error) {
			name := call.ID()
			if name == "" {
				name = randomName()
			}
			tree, err := repo.Add(ctx, s.home, name, options)
			if err == nil {
				s.keep(tree)
				flow.AddNote(call.Context(), treeNote, tree)
			}
			return tree, err
		})
		if err == nil && call.Replayed() {
			err = repo.Restore(ctx, tree)
		}
		return tree, err
	}
}

// Tidy removes the worktrees that hold nothing, and returns the rest.
func (s *Set) Tidy(ctx context.Context, repo Repo) (left []Tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(s.trees)) {
		if removed, _ := repo.Remove(ctx, s.trees[path]); !removed { // one that git will not remove is left too
			left = append(left, s.trees[path])
		}
	}
	return left
}
