// Package login is the terminal dialogue that chooses a provider and a model, stores
// the key, and shows how to add tenon to the editors at hand.
package login

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
)

// Command is "login" as an editor runs it, which needs no settings for editors.
func Command() *cobra.Command {
	return &cobra.Command{
		Use: "login", Short: "Choose a provider and a model, and store the key", Args: cobra.NoArgs,
		Example: "  tenon acp login",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := converse(cmd, (*dialogue).run)
			return err
		},
	}
}

// Wizard is "tenon login".
func Wizard() *cobra.Command {
	var only string
	var servers bool
	cmd := &cobra.Command{
		Use: "login", Short: "Set tenon up: a provider, its key, a model and your editor", Args: cobra.NoArgs,
		Long: "Choose a provider and a model, and see the settings to paste into the editors on this machine.\n" +
			"The key is tested with one short request before it is stored. Keys of other providers are kept,\n" +
			"and no settings file is changed. Your MCP servers from Claude Code and Codex are offered too.",
		Example: "  tenon login\n  tenon login --editor zed\n" +
			"  printf '%s\\n' anthropic \"$KEY\" claude-haiku-5-5 | tenon login",
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			if only != "" {
				return showEditor(cmd, only, self)
			}
			if servers {
				_, err := converse(cmd, (*dialogue).onlyServers)
				return err
			}
			s, err := converse(cmd, (*dialogue).wizard)
			if err == nil {
				fmt.Fprint(cmd.OutOrStdout(), program.Printable(nextSteps(s, self)))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&only, "editor", "",
		"only print the settings for the editor `NAME`: zed, jetbrains, vscode, neovim or emacs")
	cmd.Flags().BoolVar(&servers, "servers", false, "only offer your MCP servers from Claude Code and Codex")
	cmd.MarkFlagsMutuallyExclusive("editor", "servers")
	complete := cobra.FixedCompletions(editorNames(), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("editor", complete) // the flag is declared
	return cmd
}

// converse holds a dialogue on the terminal.
func converse(cmd *cobra.Command, run func(*dialogue, context.Context) error) (*settings.Settings, error) {
	s, err := settings.Load(settings.Flags{})
	if err != nil {
		return nil, err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	d := &dialogue{
		settings: s, models: assemble.NewModels(s), in: bufio.NewReaderSize(os.Stdin, maxAnswer), out: cmd.OutOrStdout(),
	}
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil {
		d.terminal = true
		defer term.Restore(int(os.Stdin.Fd()), state) //nolint:errcheck // in case of Ctrl-C while the echo is off
	}
	err = run(d, ctx)
	if err != nil {
		fmt.Fprintln(d.out)
	}
	if errors.Is(err, context.Canceled) {
		err = program.Interrupted("interrupted; nothing was stored")
	}
	return s, err
}

// Logout is "logout".
func Logout() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget the stored keys and model", Args: cobra.NoArgs,
		Long:    `Forget all that "tenon login" stored. Keys in the environment, the settings and the sessions stay.`,
		Example: "  tenon logout",
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A mistake in the settings must not keep a key on the disk.
			s, _, err := settings.Salvage(settings.Flags{})
			if err == nil {
				err = s.Credentials().Clear()
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "No key is stored now.")
			all, _ := s.Providers() // with no login there is no error
			for _, p := range all {
				if p.Key != "" {
					fmt.Fprintf(cmd.OutOrStdout(), "The key in %s still counts.\n", program.Printable(p.KeyVar))
				}
			}
			return nil
		},
	}
}
