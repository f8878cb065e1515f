package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/cli/internal/timeline"
	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/protocol/provider"
)

func sessionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "sessions", Short: "List, show, export, import and delete sessions",
		Long: "List, show, export, import and delete sessions. Any unique start of a session's ID will do.",
		Example: `  tenon sessions list
  tenon sessions show 3fa9
  tenon sessions export 3fa9 -o session.md`,
	}
	cmd.AddCommand(
		listCommand(), showCommand(), exportCommand(), importCommand(),
		forkCommand(), repairCommand(), deleteCommand(), pruneCommand(),
	)
	return cmd
}

const oneID = `one session's ID, as "tenon sessions list" shows it`

func showCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "show ID", Short: "Print what happened in a session, even one that is running",
		Args: needs(oneID, false), ValidArgsFunction: completeOneSession,
		Example: `  tenon sessions show 3fa9
  tenon sessions show 3fa9 --all | less`,
		RunE: withSession(func(cmd *cobra.Command, app *assemble.App, id string) error {
			stored, err := app.Host.Archive().Read(id)
			if stored.Seq == 0 {
				return err
			}
			if err != nil {
				stored.State = stateUnreadable
			}
			out := cmd.OutOrStdout()
			page := printer{bufio.NewWriter(out), out}
			timeline.Text(page, id, stored, all)
			return cmp.Or(err, page.out.Flush())
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "shorten nothing, and add the model's thoughts and instructions")
	return cmd
}

// printer makes each write safe for screen, if that is a terminal. Flushing out reports any failure.
type printer struct {
	out    *bufio.Writer
	screen io.Writer
}

func (p printer) Write(text []byte) (int, error) {
	_, err := p.out.WriteString(program.PrintableTo(p.screen, string(text)))
	return len(text), err
}

func forkCommand() *cobra.Command {
	var turn int
	cmd := &cobra.Command{
		Use: "fork ID", Short: "Copy a session's conversation into a new one, and print its ID",
		Args: needs(oneID, false), ValidArgsFunction: completeOneSession,
		Example: `  tenon sessions fork 3fa9
  tenon chat --resume "$(tenon sessions fork 3fa9 --turn 2)"`,
		RunE: withSession(func(cmd *cobra.Command, app *assemble.App, id string) error {
			if cmd.Flags().Changed("turn") && turn < 1 {
				return fmt.Errorf("--turn is %d; turns count from 1", turn)
			}
			fork, err := app.Host.Archive().Fork(id, turn)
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
		Use: "repair ID", Short: "Recover what a damaged journal still holds, and keep the original",
		Args: needs(oneID, false), ValidArgsFunction: completeOneSession,
		Example: "  tenon sessions repair 3fa9",
		RunE: withSession(func(cmd *cobra.Command, app *assemble.App, id string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			// Only a journal that has lost its own settings gets these, and asks no server for them.
			fallback := event.Settings{Mode: permissions.ModeAsk, Model: provider.Offline}
			done, err := app.Host.Archive().Repair(id, dir, fallback)
			switch out := cmd.OutOrStdout(); {
			case err != nil:
				return err
			case done.Original == "":
				fmt.Fprintf(out, "Session %s is sound, and was left as it is.\n", id)
			default:
				fmt.Fprintf(out, "Kept %d records.", done.Kept)
				if len(done.Dropped) > 0 {
					fmt.Fprintf(out, " Lines dropped: %.200s.", strings.Trim(fmt.Sprint(done.Dropped), "[]"))
				}
				fmt.Fprintf(out, "\nThe original is %s\n", done.Original)
			}
			return nil
		}),
	}
}
