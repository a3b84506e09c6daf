package transcript

import "os"

// stampOf fails for anything but a regular file with something in it.
func stampOf(path string) (stamp, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}, false
	}
	modified := info.ModTime().UnixNano()
	return stamp{info.Size(), modified, modified}, info.Size() > 0
}

func isRunning(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Release() == nil
}
