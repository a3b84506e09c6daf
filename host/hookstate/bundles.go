package hookstate

import (
	"path/filepath"

	"agoja/host/bundle"
	"agoja/host/flow"
)

// LastGood returns the last version of a script, an absolute path or agoja:NAME, that loaded as a hook, or nil.
// It is fresh if nothing that it was built from has changed.
func LastGood(script string) (kept *bundle.Bundle, fresh bool) {
	cache, err := bundles()
	if err != nil {
		return nil, false
	}
	return cache.Get(script, "")
}

// KeepGood makes b the last good version of its script.
func KeepGood(b *bundle.Bundle) error {
	cache, err := bundles()
	if err != nil {
		return err
	}
	return cache.Keep(b)
}

// bundles is not in the user's cache folder, since a last good version cannot be built again.
func bundles() (bundle.Cache, error) {
	dir, err := flow.StateDir()
	return bundle.Cache{Dir: filepath.Join(dir, "bundles")}, err
}
