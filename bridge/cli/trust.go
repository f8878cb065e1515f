package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/sessions"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core"
)

const trusted = `Trusted, until the files change. "tenon trust --revoke" takes that back.`

func trustCommand() *cobra.Command {
	var revoke, show bool
	cmd := &cobra.Command{
		Use: "trust", Short: "Turn on this folder's own settings, servers and rules, until they change",
		Args: cobra.NoArgs,
		Long: "Until it is trusted, a project's own file can only tighten your settings. Trusted, " +
			"it can also allow calls, choose\n" +
			"the model, start MCP servers and run hooks, so read it first. " +
			"Its skills and sub-agents can then take the names of\n" +
			"your own and of tenon's, and the MCP servers and allow rules that it has for other agents are used.\n" +
			"Any change to a file ends the trust in it.",
		Example: "  tenon trust --show    see what it would turn on\n  tenon trust\n  tenon trust --revoke",
		RunE: inProject(&settings.Flags{}, func(h *here, cmd *cobra.Command, _ []string) error {
			if revoke {
				return distrust(h)
			}
			offer, err := h.Offer(h.dir)
			if err != nil {
				return err
			}
			h.line(offer.Text + "\n")
			if show {
				return nil
			}
			return trust(h, cmd, offer)
		}),
	}
	cmd.Flags().BoolVar(&show, "show", false, "only show what it would turn on")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	cmd.MarkFlagsMutuallyExclusive("show", "revoke")
	return cmd
}

// trust asks first where files count that the user may not have thought of, and someone is there to answer.
func trust(h *here, cmd *cobra.Command, offer *assemble.Offer) error {
	if offer.Waits && atTerminal() {
		answer, err := askLine(cmd, "Trust it? [y/N] ")
		if err != nil {
			return err
		}
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was trusted")
		}
	}
	if err := offer.Accept(); err != nil {
		return err
	}
	h.line(trusted)
	return nil
}

func distrust(h *here) error {
	if err := h.Settings.Choices().Distrust(h.dir); err != nil {
		return err
	}
	h.line(h.project.File + " can now only tighten the settings, and no skill or sub-agent here replaces another.")
	h.line("Other agents' allow rules are off. A session that is open ends the project's servers at its next step.")
	return nil
}

// offerTrust asks whether to turn on the settings, servers and rules of a chat's project, if any of that waits.
// The lines of a pipe are prompts, so none of them is taken for the answer.
func offerTrust(cmd *cobra.Command, app *assemble.App, table *sessions.Table, session *core.Session) error {
	if !atTerminal() || errors.Is(session.Elsewhere(), core.ErrBusy) {
		return nil
	}
	offer := app.Question(session.Status().Workspace)
	if offer == nil {
		return nil
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "This project has a set-up that is off. %s\n\n", offer.Text)
	answer, err := askLine(cmd, "Trust it? y: yes, n: no, Enter: not now: ")
	switch {
	case err != nil:
		return err
	case answer == "n" || answer == "no":
		return offer.Decline()
	case answer != "y" && answer != "yes":
		return nil
	}
	if err := offer.Accept(); err != nil {
		return err
	}
	fmt.Fprintln(out, strings.TrimSpace(trusted+" "+offer.Later()))
	return table.StartServers(session.ID())
}

// askLine reads one line of the terminal, in lower case. The read cannot be interrupted, so it is left behind at Ctrl-C.
func askLine(cmd *cobra.Command, prompt string) (string, error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	fmt.Fprint(cmd.OutOrStdout(), prompt)
	typed := make(chan string, 1)
	go func() {
		// A terminal gives a line at a time, so the buffer takes nothing from the chat. No line is no answer.
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		typed <- line
	}()
	select {
	case line := <-typed:
		return strings.ToLower(strings.TrimSpace(line)), nil
	case <-ctx.Done():
		return "", program.Interrupted("interrupted; nothing was trusted")
	}
}
