package cli

import "github.com/spf13/cobra"

func sessionsCommands(*App) []*cobra.Command { return nil }
