package command

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
)

// loginToServer is /mcp login. It takes no pasted answer, since what the user sends is kept in the journal.
func loginToServer(ctx context.Context, c call, name string) machine.CommandDone {
	err := c.Servers().Login(ctx, name, func(address string) {
		words := fmt.Sprintf("Open this address to sign in:\n\n<%s>\n\nIf the browser ends on a page that cannot be "+
			"loaded, cancel this, and run `tenon mcp login` with the server's name or URL in a terminal.", address)
		c.task.Post(event.Notice{Text: words, Unfinished: true})
	})
	if err != nil {
		return fail(err)
	}
	return describeServers(ctx, c, name, "You are signed in. ")
}
