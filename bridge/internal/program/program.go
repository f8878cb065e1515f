// Package program is what tenon's three mains share: signals, exit codes and the log.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tenon/tenon/internal/version"
	"github.com/tenon/tenon/permissions/sandbox"
)

// Exit is an error with the exit code that it calls for. With no Err, nothing is printed.
type Exit struct {
	Code int
	Err  error
}

func (e Exit) Error() string { return fmt.Sprint(e.Err) }

// Misuse is the error for a wrong command line.
func Misuse(format string, args ...any) error { return Exit{2, fmt.Errorf(format, args...)} }

// ExitInterrupted is the exit code after Ctrl-C, as a shell gives it.
const ExitInterrupted = 130

// Interrupted is the error of a command that was stopped before it was done.
func Interrupted(format string, args ...any) Exit {
	return Exit{ExitInterrupted, fmt.Errorf(format, args...)}
}

// Rereads is the annotation of a command that takes SIGHUP as a call to read its files again,
// unless its input is a terminal. It must have another way to learn that its user has gone.
const Rereads = "rereads"

// OnHangup calls reread at each SIGHUP, until ctx ends. It is for a command that is annotated with Rereads.
func OnHangup(ctx context.Context, reread func()) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	for {
		select {
		case <-hangups:
			reread()
		case <-ctx.Done():
			return
		}
	}
}

type pastHangupKey struct{}

// PastHangup takes a command's context, and returns one that SIGTERM ends and SIGHUP does not.
func PastHangup(ctx context.Context) context.Context {
	if past, ok := ctx.Value(pastHangupKey{}).(context.Context); ok {
		return past
	}
	return ctx
}

// Run runs a command line and returns its exit code. The command's context ends
// at SIGTERM and, but for Rereads, at SIGHUP.
func Run(cmd *cobra.Command) int {
	sandbox.Enable()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	untilHangup, release := signal.NotifyContext(context.WithValue(ctx, pastHangupKey{}, ctx), syscall.SIGHUP)
	defer release()
	// A broken stdout must be an error that we can wind down from. Ignoring the
	// signal would do that too, but child processes would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	cmd.Version = version.Number
	cmd.SilenceErrors = true
	cmd.SilenceUsage = true
	cmd.SetUsageFunc(plainSwitches(cmd.UsageFunc()))
	parsed := false // cobra has found the command, and taken its flags and arguments
	cmd.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if _, ok := cmd.Annotations[Rereads]; ok && !term.IsTerminal(int(os.Stdin.Fd())) {
			cmd.SetContext(ctx)
		}
		err := cmd.ValidateFlagGroups()
		parsed = err == nil
		return err
	}
	cmd, err := cmd.ExecuteContextC(untilHangup)
	if err == nil {
		return 0
	}
	if !parsed {
		err = Misuse("%s\nSee \"%s --help\".", strings.TrimSpace(err.Error()), cmd.CommandPath())
	}
	exit, ok := errors.AsType[Exit](err)
	if !ok {
		exit = Exit{1, err}
	}
	if exit.Err != nil {
		fmt.Fprintln(os.Stderr, "tenon:", Printable(exit.Err.Error()))
	}
	return exit.Code
}

// plainSwitches blanks the value that pflag shows after every switch, and keeps the columns.
func plainSwitches(usage func(*cobra.Command) error) func(*cobra.Command) error {
	const value = "[=true|false]"
	return func(cmd *cobra.Command) error {
		var text strings.Builder
		out := cmd.OutOrStderr()
		cmd.SetOut(&text)
		defer cmd.SetOut(out)
		if err := usage(cmd); err != nil {
			return err
		}
		_, err := fmt.Fprint(out, strings.ReplaceAll(text.String(), value, strings.Repeat(" ", len(value))))
		return err
	}
}
