// Command agoja runs JavaScript and TypeScript against the Claude Code and Codex CLIs.
package main

import (
	"os"

	"agoja/host/cli"
)

func main() { os.Exit(cli.Main(cli.NewApp())) }
