package cli

import (
	"os"

	"golang.org/x/term"

	"github.com/tenon/tenon/bridge/internal/settings"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// atTerminal reports whether a person is there to see a question and type the answer.
func atTerminal() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }

// hasFullTerminal is false where the chat must make do with plain lines.
func hasFullTerminal() bool {
	return atTerminal() && !settings.DumbTerminal()
}
