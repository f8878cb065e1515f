package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/cli/internal/chat"
	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/detach"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/sessions"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/protocol/provider"
)

func chatCommand() *cobra.Command {
	o := sessionFlags{join: true}
	cmd := &cobra.Command{
		Use: "chat [PROMPT]", Short: "Talk to the agent in this folder",
		Long: "Talk to the agent in this folder. At a terminal, \"tenon\" alone does the same, and --resume with no ID\n" +
			"offers a list. /help lists the commands and keys.\n" +
			"From a pipe, each line is a prompt, or the answer to a question.",
		Example: `  tenon chat
  tenon chat "why does the build fail?"
  tenon chat --resume
  tenon chat --mode plan --model ollama/qwen3`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return inWorker(func(front *detach.Front) error { return runChat(cmd, &o, strings.Join(args, " "), front) })
		},
	}
	o.declare(cmd)
	return cmd
}

func runChat(cmd *cobra.Command, o *sessionFlags, prompt string, front *detach.Front) error {
	pick := o.resume == pickSession
	if pick && !hasFullTerminal() {
		return program.Misuse(`this terminal cannot draw a list; give --resume an ID, as "tenon sessions list" shows it`)
	}
	if pick {
		o.resume = "" // a new session stands behind the list, and is deleted if it stays unused
	}
	log := &chat.Log{Terminal: os.Stderr}
	stderr := io.Writer(os.Stderr)
	if isTerminal(os.Stderr) {
		stderr = log
	}
	s, logger, err := program.Start(o.Flags, stderr)
	if err != nil {
		return err
	}
	app, err := assemble.From(s, logger, "tenon chat", false)
	if err != nil {
		return err
	}
	table := sessions.NewTable(app, sessions.Limits{})
	defer table.CloseAll()
	handle, err := o.open(cmd.Context(), app, table)
	if err != nil {
		return err
	}
	session := handle.Session
	if err := offerTrust(cmd, app, table, session); err != nil {
		return err
	}
	window := newWindow(cmd.Context(), front, s.DetachesAtDisconnect())
	defer context.AfterFunc(window.process, table.CloseAll)()
	if hasFullTerminal() {
		closeSession := func() {
			if !window.keepsTurn() {
				table.CloseAll()
			}
		}
		shown := &chatSessions{flags: o, host: app.Host, table: table, current: handle}
		err = chat.Run(window.open, chat.Config{
			Sessions: shown, Prompt: prompt, Pick: pick, Close: closeSession, Detach: window.detach,
			Models: app.Models.Choices, Describe: app.Models.Describe,
			Parts: func(text, workspace string) []core.Part { return partsOf(text, workspace, s.Home) },
			Mask:  s.Secrets.Mask, Environ: app.Environ, Home: s.Home, DataDir: s.DataDir, Greeting: greeting,
			Color: !s.NoColor, Log: log,
		})
		session = shown.Current()
	} else {
		err = runLines(window, session, app, prompt, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	if window.keepsTurn() && table.HasTurn() {
		fmt.Fprintln(cmd.OutOrStdout(), "The turn goes on. To come back: tenon attach", session.ID())
		if err := front.Release(); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(window.process, os.Interrupt)
		defer stop()
		table.Finish(ctx)
		return nil
	}
	if session.Status().Title != "" {
		fmt.Fprintln(cmd.OutOrStdout(), "To come back: tenon chat --resume", session.ID())
	}
	return err
}

func greeting(session *core.Session) string {
	status := session.Status()
	text := fmt.Sprintf("tenon in %s, with %s, in %s mode. /help lists the commands.",
		status.Workspace, status.Settings.Model, status.Settings.Mode)
	if session.Elsewhere() != nil {
		text += "\nIts turn runs in another process. Ctrl-C stops that turn, and Ctrl-D leaves it running."
	}
	if status.Settings.Model == provider.Offline {
		text += "\n" + `"offline" is no language model: it matches plain requests such as "read notes.txt". ` +
			`To add a model, run "tenon login".`
	}
	return text
}
