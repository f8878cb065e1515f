package chat

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

const (
	listPatience = 3 * time.Second
	listedModels = 20
)

// command is a slash command. Those with no run are the session's.
type command struct {
	name, about string
	run         func(m *model, arg string) tea.Cmd
}

func commands(s *core.Session) (all []command) {
	for _, c := range s.Commands() {
		all = append(all, command{name: "/" + c.Name, about: c.Description})
	}
	return append(all,
		command{"/mode", "List the modes, or change to one", (*model).setMode},
		command{"/model", "List the models, or change to one", (*model).setModel},
		command{"/help", "List the commands and keys", (*model).help},
		command{"/exit", "Leave; the session is kept", func(m *model, _ string) tea.Cmd { return m.leave() }},
	)
}

func (m *model) findCommand(name string) (command, bool) {
	for _, c := range slices.Backward(commands(m.Session)) { // the chat's own come before a skill of their name
		if c.name == name {
			return c, true
		}
	}
	return command{}, false
}

// Commands yields each command's name, and what it does.
func Commands(s *core.Session) iter.Seq2[string, string] {
	return func(yield func(name, about string) bool) {
		for _, c := range commands(s) {
			if !yield(c.name, c.about) {
				return
			}
		}
	}
}

// CutCommand splits a message that begins like a command. A path does not.
func CutCommand(text string) (name, arg string) {
	text = strings.TrimSpace(text)
	name = text[:strings.IndexFunc(text+" ", unicode.IsSpace)]
	if !strings.HasPrefix(name, "/") || strings.ContainsAny(name[1:], "/.") {
		return "", ""
	}
	return name, strings.TrimSpace(text[len(name):])
}

func (m *model) help(string) tea.Cmd {
	var entries []entry
	for _, c := range commands(m.Session) {
		entries = append(entries, entry{c.name, c.about})
	}
	m.table(entries)
	m.table([]entry{
		{"Enter", "Send; during a turn, steer it"},
		{"Alt-Enter", `New line; so do Ctrl-J, Shift-Enter, and \ before Enter`},
		{"Up, Down", "Recall earlier prompts"},
		{"Tab", "Complete a /command or an @path"},
		{"Shift-Tab", "Change the mode"},
		{"Ctrl-C", "Stop the turn, as Esc does; again to leave"},
		{"Ctrl-D", "Leave"},
	})
	return nil
}

func modes() (all []entry) {
	for _, m := range settings.Modes() {
		all = append(all, entry{m.Name, m.About})
	}
	return all
}

func (m *model) setMode(name string) tea.Cmd {
	if name == "" {
		m.table(modes())
		return nil
	}
	mode, err := permissions.ParseMode(name)
	return m.set(err, func(s *event.Settings) { s.Mode = mode })
}

// nextMode goes round plan, ask and auto-edit. Auto is left to /mode: the way from
// auto-edit to plan must not lead through it while a turn runs.
func (m *model) nextMode() tea.Cmd {
	round := []permissions.Mode{permissions.ModePlan, permissions.ModeAsk, permissions.ModeAutoEdit}
	return m.set(nil, func(s *event.Settings) { s.Mode = round[(slices.Index(round, s.Mode)+1)%len(round)] })
}

func (m *model) setModel(name string) tea.Cmd {
	if name == "" {
		return m.list(true)
	}
	return m.set(m.Models.Check(name), func(s *event.Settings) { s.Model = name })
}

func (m *model) set(refusal error, change func(*event.Settings)) tea.Cmd {
	if refusal != nil {
		m.fail(refusal.Error())
		return nil
	}
	return m.follow(m.Session.Set(change))
}

// listed is the models, for the user to read or else for completion.
type listed struct {
	models []string
	show   bool
}

func (m *model) list(show bool) tea.Cmd {
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(context.Background(), listPatience)
		defer cancel()
		return listed{m.Models.Choices(ctx, m.Session.Status().Settings.Model), show}
	}
}

func (m *model) offer(l listed) {
	if m.models = l.models; !l.show {
		m.suggest()
		return
	}
	names := l.models[:min(len(l.models), listedModels)]
	m.block(m.wrapped(plain, strings.Join(names, "\n")))
	if more := len(l.models) - len(names); more > 0 {
		m.add(m.style.Dim(fmt.Sprintf("… %d more", more)))
	}
	m.add(m.wrapped(m.style.Dim, "/model NAME changes it; Tab completes the name."))
}

// table prints names with what they mean beside them.
func (m *model) table(entries []entry) {
	const column = 11
	var lines []string
	for _, e := range entries {
		lines = append(lines, m.hanging(m.style.Bold(fmt.Sprintf("%-*s", column, e.name)), plain, e.about))
	}
	m.block(strings.Join(lines, "\n"))
}
