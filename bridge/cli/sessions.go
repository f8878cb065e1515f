package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

func sessionCommands() []*cobra.Command { return []*cobra.Command{sessionsCommand()} }

func sessionsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sessions", Short: "List, fork and repair sessions", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(listCommand(), forkCommand(), repairCommand())
	return cmd
}

// withApp is the body of a subcommand. If that has an argument, it is a session's ID or the start of one.
func withApp(f func(cmd *cobra.Command, app *assemble.App, id string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		app, err := assemble.New(settings.Flags{}, cmd.CommandPath(), true)
		var id string
		if err == nil && len(args) > 0 && args[0] != "" {
			id, err = findSession(app.Host, args[0], "")
		}
		if err != nil {
			return err
		}
		return f(cmd, app, id)
	}
}

func listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the sessions, the latest first", Args: cobra.NoArgs,
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, _ string) error {
			all, err := app.Host.List()
			if err != nil {
				return err
			} else if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(all)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tUPDATED\tWORKSPACE\tTITLE")
			for _, s := range all {
				fmt.Fprintln(table, program.Printable(strings.Join([]string{s.ID, s.Updated.Format("2006-01-02 15:04"), s.Workspace, s.Title}, "\t")))
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func forkCommand() *cobra.Command {
	var turn int
	cmd := &cobra.Command{
		Use: "fork ID", Short: "Copy a session's conversation into a new one, and print its ID", Args: cobra.ExactArgs(1),
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, id string) error {
			if cmd.Flags().Changed("turn") && turn < 1 {
				return fmt.Errorf("--turn is %d; turns count from 1", turn)
			}
			fork, err := app.Host.Fork(id, turn)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), fork)
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&turn, "turn", 0, "keep turns 1 to `N` (default: all)")
	return cmd
}

func repairCommand() *cobra.Command {
	return &cobra.Command{
		Use: "repair ID", Short: "Recover what a damaged journal still holds, and keep the original", Args: cobra.ExactArgs(1),
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, id string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			// Only a journal that has lost its own settings gets these, and asks no server for them.
			fallback := event.Settings{Mode: permissions.ModeAsk, Model: settings.Offline}
			done, err := app.Host.Repair(id, dir, fallback)
			switch out := cmd.OutOrStdout(); {
			case err != nil:
				return err
			case done.Original == "":
				fmt.Fprintf(out, "Session %s is sound, and was left as it is.\n", id)
			default:
				if fmt.Fprintf(out, "Kept %d records.", done.Kept); len(done.Dropped) > 0 {
					fmt.Fprintf(out, " Lines dropped: %.200s.", strings.Trim(fmt.Sprint(done.Dropped), "[]"))
				}
				fmt.Fprintf(out, "\nThe original is %s\n", done.Original)
			}
			return nil
		}),
	}
}
