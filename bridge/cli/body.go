package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/bridge/internal/workspace"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

// A command's body gets the assembled program from withApp, or from inProject with this folder's settings too.

// here is a command's view of the current folder.
type here struct {
	*assemble.App
	screen
	dir     string
	project *settings.Project
}

// runFunc is the body of a cobra command.
type runFunc = func(*cobra.Command, []string) error

func inProject(flags *settings.Flags, f func(h *here, cmd *cobra.Command, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) (err error) {
		h := &here{screen: screen{out: cmd.OutOrStdout()}}
		h.App, err = assemble.New(*flags, cmd.CommandPath(), false)
		if err != nil {
			return err
		}
		h.dir, err = os.Getwd()
		if err != nil {
			return err
		}
		h.project, err = h.Settings.For(h.dir)
		if err != nil {
			return err
		}
		return f(h, cmd, args)
	}
}

func (h *here) workspace() (*tool.Workspace, permissions.Policy, error) {
	return workspace.New(h.project, h.Settings.Folders(h.dir), h.Settings.Secrets, h.Environ)
}

// withApp is the body of a command that has no flags for the settings, and asks nothing.
func withApp(f func(cmd *cobra.Command, app *assemble.App, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		app, err := assemble.New(settings.Flags{}, cmd.CommandPath(), true)
		if err != nil {
			return err
		}
		return f(cmd, app, args)
	}
}

// withSession is withApp for a command whose one argument is a session's ID, or the start of one.
func withSession(f func(cmd *cobra.Command, app *assemble.App, id string) error) runFunc {
	return withApp(func(cmd *cobra.Command, app *assemble.App, args []string) error {
		id, err := findSession(app.Host, args[0], "")
		if err != nil {
			return err
		}
		return f(cmd, app, id)
	})
}

// needs checks that a command has one argument, or with many at least one.
func needs(what string, many bool) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > 1 && !many || slices.Contains(args, "") {
			return fmt.Errorf("give %s", what)
		}
		return nil
	}
}
