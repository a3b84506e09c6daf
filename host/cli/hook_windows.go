package cli

import "os"

// reserveStdout returns the only way left to standard output. Whatever else is written there goes to standard error.
func reserveStdout() (*os.File, error) {
	reserved := os.Stdout
	os.Stdout = os.Stderr
	return reserved, nil
}
