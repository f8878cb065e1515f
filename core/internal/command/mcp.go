package command

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
)

// describeTimeout is how long /mcp waits for servers that are starting.
const describeTimeout = 5 * time.Second

// servers is /mcp.
func servers(ctx context.Context, c call) machine.CommandDone {
	if c.Servers() == nil {
		return answer(nil, "This session has no MCP servers.")
	}
	if name, ok := strings.CutPrefix(c.arg, "login "); ok {
		return loginToServer(ctx, c, strings.TrimSpace(name))
	}
	return describeServers(ctx, c, c.arg, "")
}

// describeServers answers with the state of one server, or of all if the name is empty, after the words of lead.
func describeServers(ctx context.Context, c call, name, lead string) machine.CommandDone {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	described, err := c.Servers().Describe(ctx, name)
	if err != nil {
		return fail(err)
	}
	return answer(nil, "%s%s", lead, described)
}

// serverCalls returns the calls that fetch what a message wants of MCP servers: the prompt that it begins with,
// unless another command has that name, and the resources that it mentions.
func (s Session) serverCalls(parts []driver.Part, others []command) (calls []event.Call, err error) {
	if s.Servers() == nil {
		return nil, nil
	}
	var typed strings.Builder
	for _, part := range parts {
		typed.WriteString(cmp.Or(part.Path, part.URI, part.Text)) // what a mentioned file holds was not typed
	}
	line := s.Clean(strings.TrimSpace(typed.String()))
	if strings.HasPrefix(line, "/") {
		word := strings.Fields(line)[0]
		c, taken := find(others, word[1:])
		if c.run != nil && c.mode == "" {
			return nil, nil // it starts no turn
		}
		if !taken {
			calls, err = s.Servers().PromptCall(word[1:], line[len(word):])
		}
	}
	if err != nil {
		return nil, refusal("%s", s.Clean(err.Error()))
	}
	reads, err := s.Servers().MentionCalls(line)
	if err != nil {
		return nil, refusal("%s", s.Clean(err.Error()))
	}
	return append(calls, reads...), nil
}
