package mcpclient

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/markdown"
)

// maxNamed is how many tools or prompts of a server are named when all servers are described.
const maxNamed = 30

// Await implements tool.Servers.
func (s *Set) Await(ctx context.Context) { await(ctx, s.all()) }

func await(ctx context.Context, links []*link) {
	for _, l := range links {
		l.retryAfterLogin(ctx)
		_ = l.awaitAttempt(ctx) // a slow one goes on by itself
		l.refresh(ctx)
	}
}

// Describe implements tool.Servers. It waits for servers that are starting until ctx ends.
func (s *Set) Describe(ctx context.Context, name string) (string, error) {
	s.catchUp()
	if len(s.all()) == 0 {
		return "There are no MCP servers. Add one to the settings as `[mcp_servers.NAME]`. " +
			"A project's own wait for `tenon trust`.", nil
	}
	links, most := s.all(), maxNamed
	if name != "" {
		links = slices.DeleteFunc(slices.Clone(links), func(l *link) bool { return !l.isNamed(name) })
		most = maxListed
	}
	if len(links) == 0 {
		var names []string
		for _, l := range s.all() {
			names = append(names, l.Name)
		}
		return "", fmt.Errorf("there is no MCP server %.80q; there are %s", name, strings.Join(names, ", "))
	}
	await(ctx, links)
	var all []string
	for _, l := range links {
		all = append(all, l.describe(most))
	}
	return strings.Join(all, "\n\n"), nil
}

// describe names at most that many tools, and as many prompts.
func (l *link) describe(most int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	name := markdown.Code(l.Name)
	switch {
	case l.conn == nil && l.err != nil:
		return name + " cannot be used: " + markdown.Code(l.err.Error())
	case l.conn == nil:
		return name + " is starting."
	}

	lines := []string{name + " is connected."}
	tools := "- Tools: " + listNames(l.listed.names, most)
	if l.listed.unpicked > 0 {
		tools += fmt.Sprintf("; the settings leave out %d", l.listed.unpicked)
	}
	lines = append(lines, tools)
	var commands []string
	for _, p := range l.listed.prompts {
		commands = append(commands, strings.TrimSpace("/"+l.commandName(p)+" "+usage(p)))
	}
	if commands != nil {
		lines = append(lines, "- Prompts: "+listNames(commands, most))
	}
	if l.listed.resources {
		lines = append(lines, "- Resources: mention one as "+markdown.Code("@"+l.prefix+":URI"))
	}
	if l.listed.problem != "" {
		lines = append(lines, "- It "+markdown.Escape(l.listed.problem))
	}
	return strings.Join(lines, "\n")
}

// listNames lists the first of some names, and counts the rest.
func listNames(names []string, most int) string {
	if len(names) == 0 {
		return "none"
	}
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, markdown.Code(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more (add the server's name to the command to see all)", len(names)-most))
	}
	return strings.Join(shown, ", ")
}
