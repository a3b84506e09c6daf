package cli

import "github.com/spf13/cobra"

func runsCommands(*App) []*cobra.Command { return nil }
