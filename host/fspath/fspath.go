// Package fspath answers the questions about paths that path/filepath leaves open.
package fspath

import (
	"iter"
	"os"
	"path/filepath"
)

// Ancestors yields dir and each folder above it.
func Ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for folder := dir; yield(folder) && folder != filepath.Dir(folder); {
			folder = filepath.Dir(folder)
		}
	}
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
