package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agoja/host"
)

func developCommands(*App) []*cobra.Command { return nil }

// addWatchFlag adds --watch, and returns what picks the function that runs the script.
func addWatchFlag(*App, *cobra.Command) func() func(context.Context, host.Config) error {
	return func() func(context.Context, host.Config) error { return host.Run }
}
