package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/cli/internal/timeline"
	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
)

// stateUnreadable is that of a journal that is damaged, or is a newer tenon's.
const stateUnreadable = "unreadable"

type listed struct {
	core.Summary
	State   string      `json:"state"`
	Waiting bool        `json:"waiting,omitempty"` // for an answer; its State is still "running"
	Turns   int         `json:"turns"`
	Model   string      `json:"model"`
	Usage   event.Usage `json:"usage"`
}

func listCommand() *cobra.Command {
	var asJSON bool
	var scope scope
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the sessions, the latest first", Args: cobra.NoArgs,
		Example: `  tenon sessions list
  tenon sessions list --workspace . --since 7d
  tenon sessions list --json | jq -r '.[] | select(.state == "interrupted").id'`,
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, _ []string) error {
			if err := scope.resolve(app); err != nil {
				return err
			}
			all, err := app.Host.Archive().List()
			if err != nil {
				return err
			}
			all = slices.DeleteFunc(all, func(s core.Summary) bool {
				return s.Updated.Before(scope.since.Time) || scope.workspace != "" && !s.In(scope.workspace)
			})
			if scope.limit > 0 {
				all = all[:min(len(all), int(scope.limit))]
			}
			list := describe(app, all)
			if asJSON {
				return program.WriteJSON(cmd.OutOrStdout(), list)
			}
			if len(list) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), `No session was found. "tenon chat" starts one.`)
				return nil
			}
			return printSessions(cmd.OutOrStdout(), app.Settings.Home, list)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	scope.declare(cmd, "sessions", 0)
	return cmd
}

// describe reads the journals side by side.
func describe(app *assemble.App, all []core.Summary) []listed {
	list := make([]listed, len(all))
	workers := runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			for i := first; i < len(all); i += workers {
				s, err := app.Host.Archive().Read(all[i].ID)
				list[i] = listed{all[i], s.State, s.Waiting, s.Turns, s.Settings.Model, s.Spent}
				if err != nil {
					list[i].State = stateUnreadable
				}
				list[i].Title = cmp.Or(s.Title, all[i].Title)
			}
		})
	}
	wg.Wait()
	return list
}

func printSessions(out io.Writer, home string, list []listed) error {
	rows := [][]string{{"ID", "AGE", "STATE", "TURNS", "USAGE", "WORKSPACE", "TITLE"}}
	usage := timeline.Usage
	if isNarrow(out) {
		usage = timeline.BriefUsage
	}
	for _, s := range list {
		spent := cmp.Or(usage(s.Usage), "-")
		folder := shortFolder(s.Workspace, home)
		state := timeline.State(s.State, s.Waiting)
		rows = append(rows, []string{s.ID, age(s.Updated), state, fmt.Sprint(s.Turns), spent, folder, s.Title})
	}
	return printTable(out, rows, "WORKSPACE", "TURNS", "USAGE", "STATE")
}
