// Package cli is the front end for a terminal, and the tenon program's command line.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/acp"
	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/bridge/mcp"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// Main runs the program tenon and returns its exit code.
func Main() int {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "tenon", Short: "A coding agent that never loses its place",
		Example: `  tenon login                      choose a model, and set up your editor
  tenon chat                       talk to the agent in this folder
  tenon chat --last                go back to where you were
  tenon run "what does main do?"   one turn, for a script
  tenon doctor                     find out what is wrong`,
	}
	if len(os.Args) > 1 && os.Args[1] == "acp" { // an editor is waiting, and the other commands are nothing to it
		putOffFirstCollection()
		root.AddCommand(acp.Command())
		return program.Run(root)
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Work:", []*cobra.Command{chatCommand(), runCommand()}},
		{"Look back:", sessionCommands()},
		{"Set up:", setupCommands()},
		{"Serve other programs:", []*cobra.Command{acp.Command(), mcp.Command(), serveCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	finish(root)
	return program.Run(root)
}

// putOffFirstCollection keeps the collector out of the start. What the linked packages
// allocate before main leaves the heap just short of the size that would set it off.
func putOffFirstCollection() {
	const roomy = 200
	if usual := debug.SetGCPercent(roomy); usual < 0 || usual > roomy {
		debug.SetGCPercent(usual)
	} else {
		runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, usual)
	}
}

// finish gives the commands below parent what they all have in common. Left to itself,
// cobra answers a wrong word below the top level with a page of help and exit code 0.
func finish(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Name() == "help" {
			cmd.Args = func(_ *cobra.Command, args []string) error { return noSuchCommand(parent.Find(args)) }
		} else if cmd.HasSubCommands() {
			cmd.Args = func(cmd *cobra.Command, args []string) error { return noSuchCommand(cmd, args, nil) }
		}
		if !cmd.Runnable() {
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		addCompletions(cmd)
		finish(cmd)
	}
}

// noSuchCommand refuses any word that is left after cmd, as cobra does at the top level.
func noSuchCommand(cmd *cobra.Command, left []string, err error) error {
	if err != nil || len(left) == 0 {
		return err
	}
	cmd.SuggestionsMinimumDistance = 2
	text := fmt.Sprintf("unknown command %q for %q", left[0], cmd.CommandPath())
	if near := cmd.SuggestionsFor(left[0]); len(near) > 0 {
		text += "\n\nDid you mean this?\n\t" + strings.Join(near, "\n\t")
	}
	return errors.New(text)
}

// opening is the flags that say which session a command works in.
type opening struct {
	settings.Flags
	resume string
	last   bool
}

func (o *opening) declare(cmd *cobra.Command) {
	o.AddAgent(cmd.Flags())
	cmd.Flags().StringVar(&o.resume, "resume", "", "go on in the session whose ID begins with `ID`")
	cmd.Flags().BoolVar(&o.last, "last", false, "go on in this folder's latest session")
	cmd.MarkFlagsMutuallyExclusive("resume", "last")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("resume") && o.resume == "" {
			return program.Misuse(`--resume is empty; give the ID of a session, as "tenon sessions list" shows it`)
		}
		return nil
	}
}

// open starts a session in the current folder, or opens the one that the flags name.
// The function that it returns closes the session, and leaves none behind that was never used.
func (o *opening) open(ctx context.Context, app *assemble.App) (session *core.Session, done func(), err error) {
	dir, err := os.Getwd()
	if err == nil && o.Model != "" {
		err = app.Models.Check(o.Model)
	}
	if err != nil {
		return nil, nil, err
	}
	tools, isNew := app.Tools(), o.resume == "" && !o.last
	if !isNew {
		if session, err = o.reopen(app, dir, core.Options{Tools: tools}); err != nil {
			return nil, nil, err
		}
		dir = session.Status().Workspace
	}
	project, err := app.Settings.For(dir)
	if err == nil && isNew {
		var s event.Settings
		if s, err = app.Starting(ctx, project); err == nil {
			session, err = app.Host.New(dir, s, core.Options{Tools: tools})
		}
	}
	if err != nil {
		return nil, nil, err
	}
	tools.Start(dir, app.Servers(project, nil))
	return session, func() {
		if session.Close(); isNew && session.Status().Title == "" {
			_ = app.Host.Delete(session.ID()) // it is in no list, so at worst it takes a little room
		}
	}, nil
}

// reopen keeps a session's own mode and model, unless a flag names another.
func (o *opening) reopen(app *assemble.App, dir string, opts core.Options) (*core.Session, error) {
	id, err := findSession(app.Host, o.resume, dir)
	if err != nil {
		return nil, err
	}
	session, err := app.Host.Open(id, opts)
	if err != nil || o.Mode == "" && o.Model == "" {
		return session, err
	}
	if _, err := session.Set(func(s *event.Settings) {
		s.Mode, s.Model = cmp.Or(permissions.Mode(o.Mode), s.Mode), cmp.Or(o.Model, s.Model)
	}).Wait(); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

// findSession completes the start of an ID. With none, it finds dir's latest session.
func findSession(host *core.Host, prefix, dir string) (string, error) {
	all, err := host.List()
	if err != nil {
		return "", err
	}
	var ids []string
	for _, s := range all {
		if prefix == "" && s.In(dir) {
			return s.ID, nil
		} else if prefix != "" && strings.HasPrefix(s.ID, prefix) {
			ids = append(ids, s.ID)
		}
	}
	switch {
	case prefix == "":
		return "", fmt.Errorf(`there is no session in %s yet; leave out --last, or see "tenon sessions list"`, dir)
	case len(ids) > 1:
		return "", fmt.Errorf("%d sessions begin with %q, such as %s and %s; give more of the ID", len(ids), prefix, ids[0], ids[1])
	case len(ids) == 1:
		return ids[0], nil
	}
	return prefix, nil // it may be a session with no prompt yet; if not, opening it says so
}
