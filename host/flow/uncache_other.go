//go:build !linux

package flow

import "os"

func uncache(*os.File, int64) {}
