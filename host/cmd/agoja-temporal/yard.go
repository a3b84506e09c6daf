package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"agoja/host/flow"
)

// A yard holds the folders of one worker's children. A lock beside it says that the worker is alive.
type yard struct {
	root, dir string
	lock      *flock.Flock
}

// openYard also clears away the yards of this machine's dead workers.
func openYard() (*yard, error) {
	state, err := flow.StateDir()
	if err != nil {
		return nil, err
	}
	root := filepath.Join(state, "worker")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make a folder for the children; set AGOJA_STATE_DIR to one that you can write: %w", err)
	}
	// The CLIs report real paths, and scripts compare those with their folder.
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), "yard-") {
			other := yardAt(root, entry.Name())
			if dead, _ := other.lock.TryLock(); dead {
				other.close()
			}
		}
	}
	own := yardAt(root, "yard-"+strings.ToLower(rand.Text()[:8]))
	if err := own.lock.Lock(); err != nil {
		return nil, err
	}
	return own, os.Mkdir(own.dir, 0o700)
}

func yardAt(root, name string) *yard {
	dir := filepath.Join(root, name)
	return &yard{root, dir, flock.New(dir+".lock", flock.SetPermissions(0o600))}
}

func (y *yard) newFolder() (string, error) { return os.MkdirTemp(y.dir, "") }

// keep moves a child's folder to where nothing removes it.
func (y *yard) keep(dir string) (string, error) {
	kept := filepath.Join(y.root, "kept-"+filepath.Base(dir))
	return kept, os.Rename(dir, kept)
}

func (y *yard) close() {
	// The next worker tries again on whatever stays.
	_ = os.RemoveAll(y.dir)
	_ = y.lock.Close()
	_ = os.Remove(y.lock.Path())
}
