package core

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/core/event"
)

// Command describes a slash command, which every front end has.
type Command struct {
	Name        string // without the slash
	Description string
	Hint        string // of what may follow it; empty if nothing may

	run func(s *Session, arg string) error
}

// Commands lists the slash commands.
func Commands() []Command {
	return []Command{
		{"continue", "Go on with a turn that was stopped or interrupted", "", (*Session).resume},
		{"undo", "Take back the last turn and its file changes", "skip: leave files that were changed since", (*Session).undo},
		{"redo", "Bring back the last turn that was undone", "skip: leave files that were changed since", (*Session).redo},
		{"compact", "Replace the conversation with a summary, to make room", "what the summary should keep", (*Session).compactNow},
		{"status", "Show the session, its model, mode and usage", "", (*Session).status},
	}
}

// command returns how to run the slash command that a prompt begins with, or nil.
// Other text after a slash, such as a path, is for the model. A lone word is taken
// for a slip: sent on, it would close the turn that "/contineu" was meant to go on with.
func (s *Session) command(parts []Part) (func() error, error) {
	line := strings.TrimSpace(parts[0].Text)
	if !strings.HasPrefix(line, "/") || parts[0].Path != "" || parts[0].URI != "" {
		return nil, nil
	}
	name := strings.Fields(line)[0]
	arg := strings.TrimSpace(line[len(name):])
	var names []string
	for _, c := range Commands() {
		if names = append(names, "/"+c.Name); "/"+c.Name != name {
			continue
		}
		return func() error {
			if err := s.feed(event.Command{Text: s.host.clean(line)}); err != nil {
				return err
			}
			if arg != "" && c.Hint == "" {
				return s.notify("Nothing may follow %s. Send it alone, or send your words without it.", name)
			}
			return c.run(s, arg)
		}, nil
	}
	if arg == "" && len(parts) == 1 && !strings.ContainsAny(name[1:], "/.") {
		return nil, fmt.Errorf("%w: there is no command %.80s; there are %s", ErrPrompt, name, strings.Join(names, ", "))
	}
	return nil, nil
}

func (s *Session) notify(format string, args ...any) error {
	return s.feed(event.Notice{Text: s.host.clean(fmt.Sprintf(format, args...))})
}

func (s *Session) resume(string) error {
	if !s.state.CanContinue() {
		return s.notify("There is nothing to continue: no turn was stopped short.")
	}
	g, err := s.ground()
	if err != nil {
		return err
	}
	return s.feed(event.Continue{Steps: g.MaxSteps})
}

func (s *Session) status(string) error {
	st := s.Status()
	lines := []string{
		"Session: `" + s.ID() + "`",
		"Workspace: `" + strings.Join(append([]string{st.Workspace}, st.Settings.Dirs...), "`, `") + "`",
		"Model: `" + st.Settings.Model + "`",
		"Mode: " + string(st.Settings.Mode),
		fmt.Sprintf("Turns: %d", st.Turns),
	}
	if st.Settings.Effort != "" {
		lines[2] += ", " + st.Settings.Effort + " effort"
	}
	if st.CanContinue {
		lines[4] += "; the last stopped short, and /continue goes on with it"
	}
	if used := st.Context.Input + st.Context.Output; used > 0 {
		context := fmt.Sprintf("Context: %d", used)
		if st.Context.Window > 0 {
			context += fmt.Sprintf(" of %d", st.Context.Window)
		}
		spent := fmt.Sprintf("Spent: %d tokens in, %d out", st.Spent.Input, st.Spent.Output)
		if st.Spent.CacheRead > 0 {
			spent += fmt.Sprintf(" (%d in were cached)", st.Spent.CacheRead)
		}
		if st.Spent.Cost > 0 {
			spent += fmt.Sprintf(", $%.4f", st.Spent.Cost)
		} else {
			spent += "; the price is unknown, or nothing"
		}
		lines = append(lines, context+" tokens", spent)
	}
	return s.notify("- %s", strings.Join(lines, "\n- "))
}
