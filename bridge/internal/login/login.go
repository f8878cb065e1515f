// Package login is the terminal dialogue that chooses a provider and stores its key.
package login

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/model"
)

const testPatience = 2 * time.Minute // a local server may have to load the model

// Command is "login".
func Command() *cobra.Command {
	return &cobra.Command{
		Use: "login", Short: "Choose a provider and store its key", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := settings.Load(settings.Flags{})
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			if state, err := term.GetState(int(os.Stdin.Fd())); err == nil {
				defer term.Restore(int(os.Stdin.Fd()), state) //nolint:errcheck // in case of Ctrl-C while the echo is off
			}
			done := make(chan error, 1)
			go func() { done <- dialogue{s, bufio.NewReader(os.Stdin), cmd.OutOrStdout()}.run(ctx) }()
			select {
			case err = <-done:
			case <-ctx.Done():
				err = program.Exit{Code: 130, Err: errors.New("interrupted; nothing was stored")}
			}
			return err
		},
	}
}

// Logout is "logout".
func Logout() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget the stored keys", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := settings.Load(settings.Flags{})
			if err == nil {
				err = s.Logout()
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "No key is stored now. Keys in the environment still count.")
			}
			return err
		},
	}
}

type dialogue struct {
	settings *settings.Settings
	in       *bufio.Reader
	out      io.Writer
}

func (d dialogue) run(ctx context.Context) error {
	all, err := d.settings.Providers()
	if err != nil {
		return err
	}
	for i, p := range all {
		fmt.Fprintf(d.out, "%d. %s\n", i+1, p.Title)
	}
	for {
		answer, err := d.ask("Provider: ", false)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(p settings.Provider) bool { return strings.EqualFold(p.Name, answer) })
		if n, err := strconv.Atoi(answer); err == nil {
			i = n - 1
		}
		if i < 0 || i >= len(all) {
			fmt.Fprintf(d.out, "Enter a number from 1 to %d.\n", len(all))
			continue
		}
		// An editor closes this terminal when the program ends, so a failure asks again.
		if err = d.signIn(ctx, all[i]); err == nil || errors.Is(err, errEnded) {
			return err
		}
		fmt.Fprintf(d.out, "That did not work, and nothing was stored: %s\n", program.Printable(d.settings.Secrets.Mask(err.Error())))
	}
}

func (d dialogue) signIn(ctx context.Context, p settings.Provider) (err error) {
	if p.KeyVar != "" {
		if p.Key, err = d.ask("Key (it is not shown): ", true); err != nil {
			return err
		}
		if d.settings.Secrets.Add(p.Key); !p.Ready() {
			return errors.New("the key is empty")
		}
	}
	name := p.Default
	if name == "" {
		ctx, cancel := context.WithTimeout(ctx, testPatience)
		defer cancel()
		listed, err := assemble.Client(p, model.Info{}).List(ctx)
		if err != nil {
			return err
		} else if len(listed) == 0 {
			return errors.New("the server has no model; give it one first")
		}
		name = listed[0].ID
	}
	answer, err := d.ask(fmt.Sprintf("Model [%s]: ", program.Printable(name)), false)
	if err != nil {
		return err
	}
	name = cmp.Or(answer, name)
	fmt.Fprintln(d.out, "Testing it with one short request…")
	ctx, cancel := context.WithTimeout(ctx, testPatience)
	defer cancel()
	req := model.Request{System: "Answer in one word.", Messages: []model.Message{{Role: model.User, Text: "Say OK."}}}
	for _, err = range assemble.Client(p, model.Info{ID: name}).Stream(ctx, req) {
		break // the first chunk shows that the key and the model work
	}
	if name = p.Name + "/" + name; err == nil {
		err = d.settings.SaveLogin(name, p)
	}
	if err == nil {
		fmt.Fprintf(d.out, "Signed in to %s.\n", program.Printable(name))
	}
	return err
}

var errEnded = errors.New("the input ended; nothing was stored")

func (d dialogue) ask(question string, hidden bool) (string, error) {
	fmt.Fprint(d.out, question)
	if fd := int(os.Stdin.Fd()); hidden && term.IsTerminal(fd) {
		key, err := term.ReadPassword(fd)
		if fmt.Fprintln(d.out); err != nil {
			return "", errEnded
		}
		return strings.TrimSpace(string(key)), nil
	}
	line, err := d.in.ReadSlice('\n')
	if err != nil && len(line) == 0 {
		return "", errEnded
	}
	return strings.TrimSpace(string(line)), nil
}
