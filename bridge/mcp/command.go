// Package mcp lends tenon's tools to MCP clients. It has no loop and no model:
// a call is prepared, judged by the gate with nobody to ask, and run.
package mcp

import (
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
)

// Main runs the program tenon-mcp and returns its exit code.
func Main() int {
	cmd := Command()
	cmd.Use = "tenon-mcp"
	return program.Run(cmd)
}

// Command is "tenon mcp".
func Command() *cobra.Command {
	var flags settings.Flags
	var roots []string
	cmd := &cobra.Command{
		Use: "mcp", Short: "Lend the read-only tools to an MCP client, over stdio", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, log, err := program.Start(flags)
			if err != nil {
				return err
			}
			server, err := newServer(s, log, roots)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			server.serve(ctx, cmd.InOrStdin(), cmd.OutOrStdout())
			return nil
		},
	}
	flags.AddLogging(cmd.Flags())
	cmd.Flags().StringArrayVar(&roots, "root", nil, "serve this `DIR` (repeatable; default: the current folder)")
	return cmd
}
