package effect

import (
	"context"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions"
)

const statusSource = "status"

// status tells the model its mode, and what its tools say of the workspace. That differs from one session to the next,
// so it is Nested: it never joins the system prompt, which a provider can then cache for all of a project's sessions.
// It is looked at anew only at a turn's start, in another mode, or after a summary has taken it away.
func (s *Session) status(ctx context.Context, env Env, tools []*tool.Tool, told string, mayBeStale bool) event.Context {
	mode := prompt.Mode(env.Policy)
	status := event.Context{Source: statusSource, Text: told, Nested: true}
	if toldMode, _, _ := strings.Cut(told, "\n"); toldMode == mode && !mayBeStale {
		return status
	}
	lines := []string{mode}
	for _, t := range tools {
		if t.Status == nil {
			continue
		}
		read := permissions.Action{Tool: t.Name, Risk: permissions.Read}
		if permissions.Decide(env.Policy, read).Verdict == permissions.Allow {
			lines = append(lines, t.Status(ctx, env.Workspace))
		}
	}
	status.Text = s.Clean(strings.TrimSpace(strings.Join(lines, "\n")))
	return status
}

// Warm starts the look at git's settings while the user is still typing, since a first request would wait for it.
// The workspace keeps the result.
func (s *Session) Warm() {
	env, err := s.Env()
	if err != nil {
		return // the first turn reports it
	}
	go func() { _, _ = env.Workspace.Jail.Resolve(".") }()
}

// commandFacts gives lines for the model on how commands run. There are none for an agent that runs no commands.
func commandFacts(env Env, tools []*tool.Tool) string {
	if tool.Find(tools, "run_command") == nil {
		return ""
	}
	facts := "\nShell: " + child.DescribeShell(env.Workspace.Environ()) + ", a new one for each command"
	sandbox := env.Workspace.Sandbox.Describe()
	if sandbox == "" {
		return facts + "\nThere is no sandbox, so a command runs only if the user or a rule of theirs approves it"
	}
	return facts + "\nA command that runs unasked is in a sandbox: " + sandbox
}
