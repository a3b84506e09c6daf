package hookstate

import (
	"path/filepath"

	"agoja/host/bundle"
	"agoja/host/flow"
)

// LastGood returns the last version of a script, an absolute path or agoja:NAME, that loaded as a hook, or nil.
func LastGood(script string) *bundle.Bundle {
	cache, err := bundles()
	if err != nil {
		return nil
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
