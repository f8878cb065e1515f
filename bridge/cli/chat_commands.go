package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/bridge/cli/internal/chat"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// command carries out a line that is one of the chat's own commands, and reports whether it was.
func (c *lineChat) command(ctx context.Context, line string) bool {
	switch name, arg := chat.CutCommand(line); {
	case name == "/exit":
		c.left = true
	case name == "/help":
		for name, about := range chat.Commands(c.session) {
			c.line(fmt.Sprintf("%-10s %s", name, about))
		}
		c.line("Ctrl-C stops a turn, and Ctrl-D leaves.")
	case name == "/mode" && arg == "":
		for _, m := range settings.Modes() {
			c.line(fmt.Sprintf("%-10s %s", m.Name, m.About))
		}
	case name == "/mode":
		mode, err := permissions.ParseMode(arg)
		c.set(err, "Mode: "+arg, func(s *event.Settings) { s.Mode = mode })
	case name == "/model" && arg == "":
		c.line(strings.Join(c.app.Models.Choices(ctx, c.session.Status().Settings.Model), "\n"))
	case name == "/model":
		c.set(c.app.Models.Check(arg), "Model: "+arg, func(s *event.Settings) { s.Model = arg })
	default:
		return false
	}
	return true
}

func (c *lineChat) set(err error, done string, change func(*event.Settings)) {
	if err == nil {
		_, err = c.session.Set(change).Wait()
	}
	if err != nil {
		done = "Error: " + err.Error()
	}
	c.line(done)
}
