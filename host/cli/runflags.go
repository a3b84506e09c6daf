package cli

import (
	"github.com/spf13/cobra"

	"agoja/host"
	"agoja/host/flow"
)

// addFlowFlags adds the flags of runs that survive, and returns what applies them.
func addFlowFlags(*cobra.Command) func(*host.Config) error {
	return func(config *host.Config) error {
		config.Flow = &flow.Config{}
		return nil
	}
}
