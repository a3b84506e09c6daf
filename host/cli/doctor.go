package cli

import "github.com/spf13/cobra"

func (app *App) doctorCommand() *cobra.Command { return &cobra.Command{Use: "doctor"} }
