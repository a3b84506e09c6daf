package flow

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// StateDir returns the user's private folder for agoja's records. It may not
// exist yet; whoever writes there makes it with mode 0700.
func StateDir() (string, error) {
	if dir := os.Getenv("AGOJA_STATE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "agoja"), nil
	}
	if dir := os.Getenv("LOCALAPPDATA"); dir != "" && runtime.GOOS == "windows" {
		return filepath.Join(dir, "agoja"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no folder for agoja's records: %w; set AGOJA_STATE_DIR", err)
	}
	return filepath.Join(home, ".local", "state", "agoja"), nil
}
