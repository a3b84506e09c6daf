package cli

import "github.com/spf13/cobra"

func hookCommands(*App) []*cobra.Command { return nil }
