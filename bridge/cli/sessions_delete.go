package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/sessions"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/internal/phrase"
)

func deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "delete ID...", Aliases: []string{"rm"}, Short: "Delete sessions for good, with their snapshots",
		Args:              needs(`the IDs of sessions, as "tenon sessions list" shows them`, true),
		ValidArgsFunction: completeSessions,
		Example: `  tenon sessions delete 3fa9
  tenon sessions delete 3fa9 b07c`,
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, prefixes []string) (failed error) {
			// All are found first, so that one mistyped ID deletes nothing.
			var chosen []core.Summary
			for _, prefix := range prefixes {
				id, err := findSession(app.Host, prefix, "")
				if err != nil {
					return err
				}
				s, err := app.Host.Archive().Read(id)
				if errors.Is(err, core.ErrUnknownSession) {
					return err
				}
				if found := (core.Summary{ID: id, Title: s.Title}); !slices.Contains(chosen, found) {
					chosen = append(chosen, found)
				}
			}
			table := sessions.NewTable(app, sessions.Limits{})
			for _, s := range chosen {
				if err := table.Delete(s.ID); err != nil {
					failed = errors.Join(failed, err)
				} else {
					fmt.Fprintln(cmd.OutOrStdout(), "Deleted", s.ID, cell(s.Title, 72))
				}
			}
			return failed
		}),
	}
}

func pruneCommand() *cobra.Command {
	var before moment
	var dryRun bool
	cmd := &cobra.Command{
		Use: "prune", Short: "Delete old sessions, and those that never had a prompt", Args: cobra.NoArgs,
		Long: "Delete the sessions that never had a prompt and are a day old, " +
			"and with --older-than all that were last used before then.\n" +
			"A session that is running is never deleted.",
		Example: `  tenon sessions prune --older-than 30d --dry-run
  tenon sessions prune --older-than 2026-01-31
  tenon sessions prune`,
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, _ []string) error {
			pruned, err := app.Host.Archive().Prune(before.Time, dryRun)
			rows := [][]string{{"ID", "AGE", "WORKSPACE", "TITLE"}}
			for _, s := range pruned {
				folder := shortFolder(s.Workspace, app.Settings.Home)
				rows = append(rows, []string{s.ID, age(s.Updated), folder, cmp.Or(s.Title, "(no prompt)")})
			}
			out, verb := cmd.OutOrStdout(), "Deleted"
			if len(pruned) > 0 {
				err = errors.Join(err, printTable(out, rows, "WORKSPACE"))
			}
			if dryRun {
				verb = "Would delete"
			}
			fmt.Fprintf(out, "%s %s.\n", verb, phrase.Count(len(pruned), "session"))
			if before.IsZero() {
				fmt.Fprintln(cmd.ErrOrStderr(),
					"Sessions that have had a prompt are kept; add --older-than, such as 30d, to prune those.")
			}
			return err
		}),
	}
	cmd.Flags().Var(&before, "older-than",
		"delete the sessions last used before `WHEN`: an age such as 12h, 30d or 2w, or a date")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list what would be deleted")
	return cmd
}
