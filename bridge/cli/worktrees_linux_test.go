package cli_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/fake"
)

func TestANarrowWindowShowsAWorktreesWholeName(t *testing.T) {
	w, p := inRepository(t), newPTY(t)
	shellIn(w, "git worktree add -q -b side ../fix-the-login")
	window := &unix.Winsize{Row: 24, Col: 80}
	fake.Equal(t, "the error", unix.IoctlSetWinsize(int(p.inside.Fd()), unix.TIOCSWINSZ, window), nil)
	cmd := w.Command("worktrees", "list")
	cmd.Stdout = p.inside
	fake.Equal(t, "the error", cmd.Run(), nil)
	p.until("side")
	fake.Has(t, p.drawn, "\nfix-the-login ")
}
