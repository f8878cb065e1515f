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
	"unicode"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/version"
	"github.com/tenon/tenon/permissions/sandbox"
)

// Exit is an error with the exit code that it calls for. With no Err, nothing is printed.
type Exit struct {
	Code int
	Err  error
}

func (e Exit) Error() string { return fmt.Sprint(e.Err) }

// Run runs a command line and returns its exit code. The command's context ends
// at SIGTERM or SIGHUP.
func Run(cmd *cobra.Command) int {
	sandbox.Enable()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A broken stdout must be an error that we can wind down from. Ignoring the
	// signal would do that too, but child processes would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	cmd.Version, cmd.SilenceErrors, cmd.SilenceUsage = version.Number, true, true
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return Exit{2, fmt.Errorf(`%w; see "%s --help"`, err, cmd.CommandPath())}
	})
	err := cmd.ExecuteContext(ctx)
	if err == nil {
		return 0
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

// Printable makes text safe for a terminal. A control character, or one that
// reorders text, is shown as its escape: dropping it would hide part of a command.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
